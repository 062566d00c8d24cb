"""X API v2: stream lines, search pages, and posts flattened as twarc2 does it."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from msgspec import Raw, Struct, field

from monitor.formats import parsing
from monitor.formats.parsing import (
    NEWEST_VERSION,
    NOT_A_POST,
    Json,
    Malformed,
    ShortId,
    read_time,
    unescape,
    with_reach,
)
from monitor.records import Event, Post
from monitor.times import EPOCH, MILLISECOND

SOURCE = "x"
LINK = "https://x.com/i/status/"
_ID_EPOCH_MS = 1_288_834_974_657
_X_META = re.compile(rb'"(result_count|newest_id|total_tweet_count)"')
_FIRST_TIMED_ID = 10**14  # ids were a plain count until November 2010
MARKS = (  # keys that no plain record has
    *("edit_history_tweet_ids", "referenced_tweets", "note_tweet"),
    *("edit_history_post_ids", "referenced_posts", "note_post"),
)
_marks_of = attrgetter(*MARKS)


class Metrics(Struct, gc=False):
    like_count: Any = None
    retweet_count: Any = None
    repost_count: Any = None
    followers_count: Any = None


class User(Struct, gc=False):
    id: str | None = None
    username: str | None = None
    public_metrics: Metrics | None = None


_NO_METRICS, _NOBODY = Metrics(), User()


class Note(Struct, gc=False):
    text: str | None = None


class Reference(Struct, gc=False):
    """Flattening adds the text of the post that it points to."""

    type: str | None = None
    id: str | None = None
    text: str | None = None
    note_tweet: Note | None = None
    note_post: Note | None = None


class Tweet(Struct, gc=False):
    """X is renaming `tweet` to `post` in its field names, so both spellings are read."""

    id: ShortId
    text: str
    created_at: datetime | None = None
    author_id: str | None = None
    lang: str | None = None
    edit_history_tweet_ids: tuple[ShortId, ...] | None = None
    edit_history_post_ids: tuple[ShortId, ...] | None = None
    note_tweet: Note | None = None
    note_post: Note | None = None
    referenced_tweets: tuple[Reference, ...] | None = None
    referenced_posts: tuple[Reference, ...] | None = None
    public_metrics: Metrics | None = None


class FlatTweet(Tweet, gc=False):
    """A post outside any reply. Plain records have an id and a text too, so it takes more."""

    author: User | None = None
    twarc: Raw = field(default=Raw(), name="__twarc")

    def __post_init__(self) -> None:
        marked = self.twarc or any(_marks_of(self))
        if not (marked or (self.author_id and (self.author or time_of(self.id)))):
            raise ValueError("nothing marks it as a post from X")


class Includes(Struct, gc=False):
    tweets: tuple[Reference, ...] = ()
    posts: tuple[Reference, ...] = ()
    users: tuple[User, ...] = ()


class Rule(Struct, gc=False):
    id: str


class Meta(Struct, gc=False):
    next_token: str | None = None


class Line(Struct, gc=False):
    """As much of a stream line as a replay needs."""

    data: Tweet
    includes: Includes | None = None


class Page(Struct, gc=False):
    """Its posts are parsed one by one, so that a bad one costs only itself."""

    data: Tweet | list[Raw] | None = None
    includes: Includes | None = None


class Message(Page, gc=False):
    """Anything that the stream or a search sends."""

    matching_rules: list[Rule] = []
    errors: list[dict[str, Any]] = []
    meta: Meta | None = None

    @property
    def tweets(self) -> list[Tweet]:
        """The well-formed posts in `data`."""
        if isinstance(self.data, Tweet):
            return [self.data]
        return [item for item in map(_parse_item, self.data or ()) if isinstance(item, Tweet)]


def parse(line: Json) -> Message:
    """Raises Malformed."""
    return parsing.parse(Message, line)


def events(message: Page) -> list[Event]:
    """One event for each item of `data`, or one for a message that has none."""
    if not message.data:
        return [NOT_A_POST]
    items = [message.data] if isinstance(message.data, Tweet) else map(_parse_item, message.data)
    users, originals = _index(message.includes)
    found: list[Event] = []
    for item in items:
        try:
            found.append(_to_post(item, users, originals) if isinstance(item, Tweet) else item)
        except Malformed as error:
            found.append(error.skipped())
    return found


def is_page(reply: dict[str, Raw]) -> bool:
    """Other programs wrap their records in `data` too, and add a `meta` of their own."""
    if "includes" in reply or "__twarc" in reply or _X_META.search(reply.get("meta", b"")):
        return True
    first = parsing.parse(list[Raw], reply["data"])[:1]
    return all(isinstance(t, Tweet) and time_of(t.id) for t in map(_parse_item, first))


def from_line(line: Line) -> Post:
    """Most posts need nothing looked up or converted, which would double their cost."""
    tweet = line.data
    text, moment = tweet.text, tweet.created_at
    history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids
    if (
        not (line.includes or tweet.referenced_tweets or tweet.referenced_posts)
        and not (tweet.note_tweet or tweet.note_post or tweet.public_metrics)
        and (not history or history[0] == tweet.id)
        and moment is not None
        and moment.tzinfo is UTC
    ):
        text = unescape(text) if "&" in text else text
        return Post(SOURCE, tweet.id, text, moment, tweet.author_id, tweet.lang, LINK + tweet.id)
    return _to_post(tweet, *_index(line.includes))


def from_flat(tweet: FlatTweet) -> Post:
    return _to_post(tweet, {tweet.author_id: tweet.author} if tweet.author else {}, {})


def build_post(
    own_id: str,
    first_id: str,
    escaped_text: str,
    time: object,
    author: str | None,
    lang: str | None,
) -> Post:
    """An edit has an id of its own, and is filed under the first id of its history."""
    created_at = read_time(time) or time_of(own_id)
    post = Post(SOURCE, first_id, unescape(escaped_text), created_at, author, lang, LINK + own_id)
    if own_id != first_id:
        post.version, post.alias = _number(own_id) or 1, own_id
    return post


def time_of(post_id: str) -> datetime | None:
    """When X issued this id."""
    if (number := _number(post_id)) < _FIRST_TIMED_ID:
        return None
    return EPOCH + MILLISECOND * ((number >> 22) + _ID_EPOCH_MS)


def _number(post_id: str) -> int:
    return min(int(post_id), NEWEST_VERSION) if post_id.isdecimal() and len(post_id) < 20 else 0


def _parse_item(item: Raw) -> Tweet | Event:
    try:
        return parsing.parse(Tweet, item)
    except Malformed as error:
        with suppress(Malformed):
            if "text" not in parsing.parse(dict[str, Raw], item):  # pages also list users or counts
                return NOT_A_POST
        return error.skipped()


Users = dict[str | None, User]
Originals = dict[str | None, Reference]


def _index(includes: Includes | None) -> tuple[Users, Originals]:
    if includes is None:
        return {}, {}
    users = {user.id: user for user in includes.users}
    return users, {original.id: original for original in includes.tweets + includes.posts}


def _to_post(tweet: Tweet, users: Users, originals: Originals) -> Post:
    text, repost, reply = _whole_text(tweet), False, False
    for reference in tweet.referenced_tweets or tweet.referenced_posts or ():
        reply |= reference.type == "replied_to"
        if reference.type in ("retweeted", "reposted"):
            text, repost = _whole_text(originals.get(reference.id, reference)) or text, True
    history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids or (tweet.id,)
    user = users.get(tweet.author_id) or _NOBODY
    author = user.username or tweet.author_id
    post = build_post(tweet.id, history[0], text, tweet.created_at, author, tweet.lang)
    own, fans = tweet.public_metrics or _NO_METRICS, user.public_metrics or _NO_METRICS
    shares = own.repost_count if own.retweet_count is None else own.retweet_count
    return with_reach(post, own.like_count, shares, fans.followers_count, repost, reply)


def _whole_text(tweet: Tweet | Reference) -> str:
    note = tweet.note_tweet or tweet.note_post
    return (note.text if note else None) or tweet.text or ""
