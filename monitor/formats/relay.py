"""What the relay publishes: one JSON object a message, led by its kind and the format's version.

{"monitor_relay":"deletion/1","source":"bluesky","post_id":"at://did:plc:a/..."}
"""

import re
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import astuple

from monitor.errors import MonitorError
from monitor.formats.parsing import NEWEST_VERSION, Malformed, ShortId, checked_id, parse, read_time
from monitor.records import AccountDeletion, Deletion, Event, Post

PREFIX = b'{"monitor_relay":'
_LATER_VERSION = re.compile(re.escape(PREFIX) + rb'"\w+/([2-9]|[1-9]\d+)"')

Id = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Publishable = Post | Deletion | AccountDeletion


class _Record(Struct, tag_field="monitor_relay", omit_defaults=True, gc=False):
    source: ShortId


class _Post(_Record, tag="post/1", gc=False):
    post_id: Id
    text: str
    created_at: datetime | None = None
    author: str | None = None
    lang: str | None = None
    url: str | None = None
    version: Annotated[int, Meta(ge=0, le=NEWEST_VERSION)] = 0
    alias: Id | None = None
    likes: Count | None = None
    reposts: Count | None = None
    followers: Count | None = None
    repost: bool = False
    reply: bool = False
    handle: str | None = None
    hidden: bool = False


class _Deletion(_Record, tag="deletion/1", gc=False):
    post_id: Id


class _AccountDeletion(_Record, tag="account_deletion/1", gc=False):
    prefix: Id


class Missed(_Record, tag="gap/1", gc=False):
    """A gap. Workers may watch other words than the relay, so it names those it leaves out."""

    start: datetime
    end: datetime
    cause: str
    spared: tuple[str, ...] = ()


_RECORDS: dict[type, type[_Record]] = {
    Post: _Post,
    Deletion: _Deletion,
    AccountDeletion: _AccountDeletion,
}
_ANY_RECORD: Any = _Post | _Deletion | _AccountDeletion | Missed


def encode(item: Publishable | Missed) -> bytes:
    kind = _RECORDS.get(type(item), Missed)
    return msgspec.json.encode(kind(*astuple(item)[: len(kind.__struct_fields__)]))


def key_of(item: Publishable | Missed) -> str:
    """The same for everything that concerns one post, so that it keeps its order."""
    if isinstance(item, Missed):
        return item.source
    if isinstance(item, AccountDeletion):
        return item.prefix
    if item.source == "bluesky":  # by account, which may be deleted as a whole
        return item.post_id[: item.post_id.find("/", len("at://")) + 1]
    if item.source == "mastodon" and isinstance(item, Post):  # a deletion knows only the alias
        return item.alias or item.post_id
    return item.post_id  # on X the first version's id, whereas the alias is each edit's own


def decode(message: bytes) -> Event | Missed:
    """Raises Malformed, or MonitorError for a later version, which must not be skipped."""
    try:
        record = parse(_ANY_RECORD, message)
    except Malformed:
        if _LATER_VERSION.match(message):
            raise MonitorError(
                "the topic holds records from a newer relay: upgrade this worker"
            ) from None
        raise
    if isinstance(record, _Post):
        post = Post(*astuple(record))
        checked_id(post.post_id)
        post.alias = post.alias and checked_id(post.alias)
        post.created_at = read_time(post.created_at)
        return post
    if isinstance(record, _Deletion):
        return Deletion(record.source, checked_id(record.post_id))
    if isinstance(record, _AccountDeletion):
        return AccountDeletion(record.source, checked_id(record.prefix))
    start, end = read_time(record.start), read_time(record.end)
    if not (start and end and start <= end):
        raise Malformed("the gap ends before it starts")
    return Missed(record.source, start, end, record.cause, record.spared)
