"""Turns JSON records of any supported format into events, with no format named.

A record's events depend on that record alone. Records mostly come in runs of one format, so the
last format found is tried first, through a decoder that refuses whatever belongs to another.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, Protocol

import msgspec
from msgspec import Raw, Struct

from monitor.formats import plain, x
from monitor.formats.catalogue import (
    FORMATS,
    SCALAR,
    decoder_for,
    exclusive_decoder_for,
    plain_guards,
)
from monitor.formats.fields import Fields, list_names, locate, normalise
from monitor.formats.parsing import FAILURES, NOT_A_POST, Malformed, NotUtf8, parse
from monitor.records import Event, Outcome, Skipped

__all__ = ["Decoder", "Fields", "Origin", "open_object"]

Record = bytes | Raw | Malformed  # the last stands for one that could not be cut out

_OBJECT = msgspec.json.Decoder(dict[str, Raw])
_ITEMS = msgspec.json.Decoder(list[Raw])
_PAGE = msgspec.json.Decoder(x.Page)
_TWEET = msgspec.json.Decoder(x.Tweet)
_WRAPPERS = ("statuses", "posts", "tweets", "comments", "results", "items", "records", "data")
# Beside a list under one of these, `message` is an API's word on its reply, and not a post.
_REPLY_LISTS = tuple(key for key in _WRAPPERS if key != "comments")
_NOTICES = frozenset({"errors", "meta", "limit", "warning", "disconnect", "scrub_geo"})
_PADDING = b" \t\r\n,\xef\xbb\xbf"  # with the byte-order marks of files that were joined
_UNUSABLE_KEY = re.compile(r'["\\\x00-\x1f]')  # msgspec takes none of these in a field's name


class Origin(Protocol):
    """Where records come from."""

    id_prefix: str  # for plain records with no id, before their number
    count: int  # records so far, blank ones aside

    def reject(self, index: int, error: Malformed) -> Skipped:
        """The event for the malformed record at this index."""


class _Alone(Struct):
    id_prefix: str
    count: int = 0

    def reject(self, index: int, error: Malformed) -> Skipped:
        return error.skipped()


class _Shortcut(Struct):
    decode: Callable[[Any], Any]
    convert: Callable[[Iterable[Any]], Iterator[Event]] | None  # None for plain records


class Decoder:
    def __init__(self, fields: Fields | None = None) -> None:
        self._fields = fields or Fields()
        self._formats = () if self._fields.text_field else FORMATS
        self._shortcut = _Shortcut(_refuse, None)
        self._object_decoder = lru_cache(256)(self._build_object_decoder)

    def decode(self, record: bytes, fallback_id: str = "") -> list[Event]:
        """One record's events. A plain record with no id gets one made from `fallback_id`."""
        return self.decode_all([record], _Alone(f"{fallback_id}-")) or [NOT_A_POST]

    def decode_all(self, records: Sequence[Record], origin: Origin) -> list[Event]:
        """One event for each record, or for each post of a page. Blank records give none."""
        events: list[Event] = []
        remaining, index = iter(records), 0
        while index < len(records):
            before = len(events)
            with suppress(TypeError, *FAILURES):  # `extend` keeps what came before the failure
                events.extend(self._convert(self._shortcut, remaining, origin))
            index += len(events) - before
            origin.count += len(events) - before
            if index < len(records) and not _is_blank(record := records[index]):
                try:
                    if isinstance(record, Malformed):
                        raise record
                    events += self._identify(bytes(record), index, origin)
                except Malformed as error:
                    events.append(origin.reject(index, error))
                origin.count += 1
            index += 1
        return events

    def _convert(
        self, shortcut: _Shortcut, records: Iterable[Record], origin: Origin
    ) -> Iterator[Event]:
        parsed = map(shortcut.decode, records)
        if shortcut.convert:
            return shortcut.convert(parsed)
        return plain.to_events(parsed, origin.id_prefix, origin.count, self._fields.date_order)

    def _identify(
        self, record: bytes, index: int, origin: Origin, page: bool = True
    ) -> list[Event]:
        record, values = open_object(record)
        refusal = None
        for form in self._formats:
            if values.keys().isdisjoint(form.clues):
                continue
            try:
                parsed = parse(decoder_for(form), record)
            except NotUtf8:
                raise
            except Malformed as error:
                refusal = refusal or error
            else:
                self._shortcut = _Shortcut(exclusive_decoder_for(form).decode, form.convert)
                return list(form.convert([parsed]))

        keys = tuple(values)
        if any(map(_UNUSABLE_KEY.search, keys)):
            keys = tuple(key for key in keys if not _UNUSABLE_KEY.search(key))
            record = msgspec.json.encode({key: values[key] for key in keys})
        x_like = "author_id" in values and bytes(values["author_id"]).startswith(b'"')
        decoders = self._object_decoder(keys, x_like)
        if decoders and not (
            any(map(_is_list, map(values.get, _REPLY_LISTS))) and self._is_message(keys)
        ):
            row, self._shortcut = parse(decoders[0], record), _Shortcut(decoders[1].decode, None)
            order = self._fields.date_order
            return list(plain.to_events([row], origin.id_prefix, origin.count, order))
        if page and (events := self._unwrap(record, values, index, origin)) is not None:
            return events or [NOT_A_POST]
        if "data" not in values and not _NOTICES.isdisjoint(values):
            return [NOT_A_POST]
        wanted = repr(self._fields.text_field) if self._fields.text_field else "text"
        raise refusal or Malformed(
            f"no {wanted} field among {list_names(keys)}: name the right one with --text-field"
        )

    def _build_object_decoder(
        self, keys: tuple[str, ...], x_like: bool
    ) -> tuple[msgspec.json.Decoder[Any], msgspec.json.Decoder[Any]] | None:
        """For plain records with these keys: any of them, and those that no platform claims."""
        if "text" not in locate(keys, self._fields):
            return None
        guards = plain_guards(self._formats, keys, x_like)
        if self._is_message(keys):
            guards |= dict.fromkeys(_REPLY_LISTS, SCALAR)
        return (
            msgspec.json.Decoder(plain.object_type(keys, self._fields, {})),
            msgspec.json.Decoder(plain.object_type(keys, self._fields, guards)),
        )

    def _is_message(self, keys: tuple[str, ...]) -> bool:
        """Whether nothing but the name `message` marks the record as a post."""
        text_key = keys[locate(keys, self._fields)["text"][0].index]
        return normalise(text_key) == "message" and not self._fields.text_field

    def _unwrap(
        self, record: bytes, values: dict[str, Raw], index: int, origin: Origin
    ) -> list[Event] | None:
        """The events of a page from X, or of any list of records inside an object."""
        key = next((key for key in _WRAPPERS if _is_list(values.get(key))), None)
        if key is None:
            return None
        if key == "data" and self._formats and _from_x(values):
            events = x.events(parse(_PAGE, record))
        else:
            events = []
            items = _Alone(f"{origin.id_prefix}{origin.count + 1:010}.")
            for items.count, item in enumerate(parse(_ITEMS, values[key])):
                try:
                    events += self._identify(bytes(item), index, items, page=False)
                except Malformed as error:
                    events.append(origin.reject(index, error))
            return events
        return [
            origin.reject(index, Malformed(event.problem))
            if isinstance(event, Skipped) and event.outcome is Outcome.MALFORMED
            else event
            for event in events
        ]


def open_object(record: bytes) -> tuple[bytes, dict[str, Raw]]:
    """The record as strict JSON, and its values by key. Raises Malformed."""
    record = record.strip(_PADDING)
    try:
        return record, parse(_OBJECT, record)
    except Malformed:
        if b"NaN" in record or b"Infinity" in record:  # as Python writes a missing number
            with suppress(*FAILURES):
                record = msgspec.json.encode(json.loads(record))
                return record, _OBJECT.decode(record)
        raise


def _is_blank(record: Record) -> bool:
    return isinstance(record, bytes) and not record.strip(_PADDING)


def _refuse(_record: Record) -> None:
    raise Malformed("no format has been found yet")


def _is_list(value: Raw | None) -> bool:
    return value is not None and memoryview(value)[0] == ord("[")


def _from_x(page: dict[str, Raw]) -> bool:
    """Other programs wrap their records in `data` too."""
    if not page.keys().isdisjoint(("includes", "meta", "__twarc")):
        return True
    first = parse(_ITEMS, page["data"])[:1]
    try:
        return all(parse(_TWEET, item).id.isdigit() for item in first)
    except Malformed:
        return False
