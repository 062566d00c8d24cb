"""Mastodon statuses, as the stream and the timelines give them."""

from contextlib import suppress
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from monitor.formats.markup import visible_text
from monitor.formats.parsing import (
    Json,
    Malformed,
    ShortId,
    checked_id,
    parse,
    read_time,
    with_reach,
)
from monitor.records import Deletion, Event, Post
from monitor.times import EPOCH, MILLISECOND

SOURCE = "mastodon"


class Account(Struct, gc=False):
    acct: str | None = None
    followers_count: Any = None


class Boosted(Struct, kw_only=True, gc=False):
    content: str
    spoiler_text: str | None = None
    language: str | None = None
    url: str | None = None


class Status(Boosted, kw_only=True, gc=False):
    uri: Annotated[str, Meta(min_length=1)]
    account: Account
    id: ShortId | Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None
    created_at: str | None = None
    edited_at: str | None = None
    reblog: Boosted | None = None
    favourites_count: Any = None
    reblogs_count: Any = None
    in_reply_to_id: Any = None


class Item(Struct):
    event: Event
    local_id: str | None  # the status's id on the server that sent it


class _LocalId(Struct):
    id: ShortId | int


def decode(record: Json, server: str | None = None) -> Item:
    """With the server's name, a later deletion from that server will find the post."""
    local_id = None
    with suppress(Malformed):  # parsed apart, as a bad status has an id too
        local_id = str(parse(_LocalId, record).id)
    try:
        post = to_post(parse(Status, record))
    except Malformed as error:
        return Item(error.skipped(), local_id)
    if server and local_id:
        post.alias = _alias(server, local_id)
    return Item(post, local_id)


def decode_page(body: Json, server: str | None = None) -> list[Item]:
    """Raises Malformed unless the body is a JSON array."""
    return [decode(record, server) for record in parse(list[Raw], body)]


def deletion(server: str, local_id: str) -> Deletion:
    return Deletion(SOURCE, _alias(server, local_id))


def to_post(status: Status) -> Post:
    shown = status.reblog or status
    text = visible_text(shown.content)
    if shown.spoiler_text:
        text = f"{shown.spoiler_text}\n\n{text}" if text else shown.spoiler_text
    link = status.url or shown.url or (status.uri if status.uri.startswith("http") else None)
    edited_at = read_time(status.edited_at)
    version = max(1, (edited_at - EPOCH) // MILLISECOND) if edited_at else 0
    created_at = read_time(status.created_at)
    author = status.account.acct
    post = Post(
        SOURCE, checked_id(status.uri), text, created_at, author, shown.language, link, version
    )
    counts = status.favourites_count, status.reblogs_count, status.account.followers_count
    return with_reach(post, *counts, status.reblog, status.in_reply_to_id)


def _alias(server: str, local_id: str) -> str:
    return f"{server} {local_id[:100]}"
