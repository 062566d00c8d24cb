"""X's posts in older shapes: API v1.1, an account's archive, and snscrape."""

from __future__ import annotations

from typing import Any

from msgspec import Struct, field

from monitor.formats import x
from monitor.formats.parsing import NOT_A_POST, Malformed, ShortId, checked_id, with_reach
from monitor.records import Deletion, Event, Post


class User(Struct, gc=False):
    screen_name: str | None = None
    username: str | None = None
    id_str: str | None = None
    followers_count: Any = None
    followersCount: Any = None


class Wording(Struct, kw_only=True, gc=False):
    text: str | None = None
    full_text: str | None = None
    extended_tweet: Wording | None = None

    def whole(self) -> str | None:
        extended = self.extended_tweet.full_text if self.extended_tweet else None
        return extended or self.full_text or self.text


class History(Struct, gc=False):
    edit_tweet_ids: tuple[ShortId, ...] = ()


class EditInfo(Struct, gc=False, rename="camel"):
    """An archive names an edit's first version under `edit`."""

    edit: EditInfo | None = None
    initial_tweet_id: str | None = None


class Status(Wording, kw_only=True, gc=False):
    id_str: ShortId
    created_at: str | int | None = None
    user: User | None = None
    lang: str | None = None
    retweeted_status: Wording | None = None
    edit_history: History | None = None
    edit_info: EditInfo | None = None
    favorite_count: Any = None
    retweet_count: Any = None
    in_reply_to_status_id_str: Any = None

    def __post_init__(self) -> None:
        if self.whole() is None or (self.user is None and self.full_text is None):
            raise ValueError("a status needs a text and a user")

    def first_id(self) -> str:
        if self.edit_history and self.edit_history.edit_tweet_ids:
            return self.edit_history.edit_tweet_ids[0]
        edit = self.edit_info.edit if self.edit_info else None
        return (edit.initial_tweet_id if edit else None) or self.id_str


class ArchiveEntry(Struct, gc=False):
    tweet: Status


class DeletedStatus(Struct, gc=False):
    id_str: ShortId


class Deleted(Struct, gc=False):
    status: DeletedStatus


class DeleteNotice(Struct, gc=False):
    delete: Deleted


class ScrapedWording(Struct, kw_only=True, gc=False):
    raw_content: str | None = field(default=None, name="rawContent")
    content: str | None = None


class Scraped(ScrapedWording, kw_only=True, gc=False):
    kind: str = field(name="_type")
    id: int | str | None = None
    date: str | int | None = None
    user: User | None = None
    lang: str | None = None
    original: ScrapedWording | None = field(default=None, name="retweetedTweet")
    likeCount: Any = None
    retweetCount: Any = None
    inReplyToTweetId: Any = None

    def __post_init__(self) -> None:
        if not self.kind.startswith("snscrape.modules.twitter."):
            raise ValueError("not from snscrape's Twitter module")


def from_status(status: Status) -> Post:
    text = (status.retweeted_status or status).whole() or status.whole() or ""
    user = status.user or User()
    author = user.screen_name or user.id_str
    post = x.build_post(
        status.id_str, status.first_id(), text, status.created_at, author, status.lang
    )
    counts = status.favorite_count, status.retweet_count, user.followers_count
    repost = status.retweeted_status or text.startswith("RT @")  # an archive tells it no other way
    return with_reach(post, *counts, repost, status.in_reply_to_status_id_str)


def from_archive(entry: ArchiveEntry) -> Post:
    return from_status(entry.tweet)


def from_delete_notice(notice: DeleteNotice) -> Deletion:
    return Deletion(x.SOURCE, notice.delete.status.id_str)


def from_scraped(item: Scraped) -> Event:
    if not item.kind.endswith(".Tweet"):
        return NOT_A_POST
    wording = item.original or item
    text = wording.raw_content or wording.content or item.raw_content or item.content
    if not item.id or text is None:
        raise Malformed("a tweet needs an id and a text")
    user, post_id = item.user or User(), checked_id(str(item.id))
    post = x.build_post(post_id, post_id, text, item.date, user.username, item.lang)
    counts = item.likeCount, item.retweetCount, user.followersCount
    return with_reach(post, *counts, item.original, item.inReplyToTweetId)
