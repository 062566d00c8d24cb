"""X's posts in older shapes: API v1.1, an account's archive, and snscrape."""

from __future__ import annotations

from msgspec import Struct, field

from monitor.formats import x
from monitor.formats.parsing import NOT_A_POST, Malformed, ShortId, checked_id
from monitor.records import Deletion, Event, Post


class User(Struct, gc=False):
    screen_name: str | None = None
    username: str | None = None
    id_str: str | None = None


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

    def __post_init__(self) -> None:
        if not self.kind.startswith("snscrape.modules.twitter."):
            raise ValueError("not from snscrape's Twitter module")


def from_status(status: Status) -> Post:
    text = (status.retweeted_status or status).whole() or status.whole() or ""
    author = (status.user.screen_name or status.user.id_str) if status.user else None
    return x.build_post(
        status.id_str, status.first_id(), text, status.created_at, author, status.lang
    )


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
    author = item.user.username if item.user else None
    post_id = checked_id(str(item.id))
    return x.build_post(post_id, post_id, text, item.date, author, item.lang)
