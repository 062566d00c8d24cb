"""Bluesky's Jetstream, in both of its wire formats."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from msgspec import Raw, Struct, field

from monitor.formats.parsing import (
    NEWEST_VERSION,
    NOT_A_POST,
    Json,
    Malformed,
    checked_id,
    one_language,
    parse,
    read_time,
)
from monitor.records import AccountDeletion, Deletion, Event, Post
from monitor.times import EPOCH

SOURCE = "bluesky"
POSTS = "app.bsky.feed.post"
_MICROSECOND = timedelta(microseconds=1)
_REVISION = re.compile("[2-7a-j][2-7a-z]{0,12}")
_TO_BASE_32 = str.maketrans("234567abcdefghijklmnopqrstuvwxyz", "0123456789abcdefghijklmnopqrstuv")
# A resync or an import sends old posts as new ones, and a host that lags stamps them late.
_FAR_OLDER = timedelta(minutes=10)
_OLDEST = datetime(2000, 1, 1, tzinfo=UTC)  # an earlier `createdAt` is some program's zero
# The time comes before the record or last of all, so it survives a record that will not parse.
_TIME = re.compile(rb'"time_us"\s*:\s*(\d{1,18})\b|"time"\s*:\s*"([\w:.+-]{20,40})"')


class Record(Struct, gc=False):
    """Any app may write anything here, so the types are checked only for posts."""

    text: Any = None
    langs: Any = None
    created_at: Any = field(default=None, name="createdAt")
    reply: Raw = Raw()


class Commit(Struct, gc=False):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    rev: str = ""
    record: Record | None = None


class Account(Struct, gc=False):
    active: bool = False
    status: str | None = None


class EventV1(Struct, gc=False):
    did: str
    time_us: int
    kind: str
    commit: Commit | None = None
    account: Account | None = None


class Payload(Commit, gc=False):
    kind: str = field(default="", name="$type")
    did: str = ""
    time: datetime | None = None
    account: Account | None = None
    name: str = ""
    message: str | None = None


class EventV2(Struct, gc=False):
    kind: Literal["message", "error"] = field(name="$type")
    payload: Payload | None = None
    error: str = ""
    message: str | None = None


class Notice(Struct, frozen=True):
    """A word from the server. After a fatal one it closes the connection."""

    fatal: bool
    name: str
    message: str


class Frame(Struct):
    event: Event
    time_us: int | None = None
    notice: Notice | None = None
    written: datetime | None = None  # a new post's time by its author's clock


class _Version(Struct):
    kind: str | None = field(default=None, name="$type")


def decode(frame: Json) -> Frame:
    """Reads a live frame of either format. A bad one still moves the cursor, if it has a time."""
    try:
        if parse(_Version, frame).kind is None:
            old = parse(EventV1, frame)
            return Frame(from_v1(old), old.time_us, None, _written(old.commit))
        new = parse(EventV2, frame)
        time_us = _microseconds(new.payload.time) if new.payload else None
        return Frame(from_v2(new), time_us, _notice(new), _written(new.payload))
    except Malformed as error:
        return Frame(error.skipped(), _salvage_time(frame))


def from_v1(event: EventV1) -> Event:
    if event.commit is None:
        return _from_account(event.did, event.account)
    if event.commit.collection != POSTS:
        return NOT_A_POST
    try:
        moment = EPOCH + _MICROSECOND * event.time_us
    except OverflowError:
        raise Malformed("time_us is out of range") from None
    return _from_commit(event.did, event.commit, moment)


def from_v2(event: EventV2) -> Event:
    if (payload := event.payload) is None:
        return NOT_A_POST
    if payload.collection != POSTS:
        return _from_account(payload.did, payload.account)
    return _from_commit(payload.did, payload, read_time(payload.time))


def _from_account(did: str, account: Account | None) -> Event:
    if did and account and account.status == "deleted" and not account.active:
        return AccountDeletion(SOURCE, checked_id(f"at://{did}/"))
    return NOT_A_POST


def _from_commit(did: str, commit: Commit, moment: datetime | None) -> Event:
    if not (did and commit.rkey):
        raise Malformed("a commit needs a did and an rkey")
    uri = checked_id(f"at://{did}/{POSTS}/{commit.rkey}")
    if commit.operation == "delete":
        return Deletion(SOURCE, uri)
    record = commit.record
    if record is None or type(record.text) is not str:
        raise Malformed("the post's text is missing or is not a string")
    link = f"https://bsky.app/profile/{did}/post/{commit.rkey}"
    version = _version(commit.rev, moment) if commit.operation == "update" else 0
    written = _created_at(record)
    if written and not (moment and moment - written < _FAR_OLDER):
        moment = written
    post = Post(SOURCE, uri, record.text, moment, did, one_language(record.langs), link, version)
    post.reply = len(record.reply) > len("null")
    return post


def _written(commit: Commit | None) -> datetime | None:
    if commit and commit.record and commit.operation == "create":
        return _created_at(commit.record)
    return None


def _created_at(record: Record) -> datetime | None:
    """None unless it is a believable ISO time with a zone."""
    try:
        written = datetime.fromisoformat(record.created_at)
        return written.astimezone(UTC) if written > _OLDEST else None
    except (TypeError, ValueError, OverflowError):
        return None


def _version(revision: str, moment: datetime | None) -> int:
    """A revision is a base-32 number: a time in microseconds, then ten more bits."""
    if _REVISION.fullmatch(revision):
        number = int(revision.translate(_TO_BASE_32).ljust(13, "0"), 32)
    else:
        number = (_microseconds(moment) or 0) << 10
    return max(1, min(number, NEWEST_VERSION))


def _notice(event: EventV2) -> Notice | None:
    if event.kind == "error":
        return Notice(True, event.error, event.message or "")
    if event.payload and event.payload.kind.endswith("#info"):
        return Notice(False, event.payload.name, event.payload.message or "")
    return None


def _microseconds(time: object) -> int | None:
    moment = read_time(time)
    return (moment - EPOCH) // _MICROSECOND if moment else None


def _salvage_time(frame: Json) -> int | None:
    encoded = frame.encode(errors="replace") if isinstance(frame, str) else bytes(frame)
    last_field = encoded[-100:].rpartition(b",")[2]
    if not (found := _TIME.search(encoded.partition(b'"record"')[0]) or _TIME.search(last_field)):
        return None
    try:
        return int(found[1]) if found[1] else _microseconds(found[2].decode())
    except Malformed:
        return None
