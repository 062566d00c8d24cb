"""Turns JSON records of any supported format into events, with no format named.

A record's events depend on that record alone. Records mostly come in runs of one format, so the
last format found is tried first, through a decoder that refuses whatever belongs to another.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw, Struct

from monitor.formats import x
from monitor.formats.catalogue import FORMATS, SCALAR, exclusive_record, plain_guards
from monitor.formats.fields import Fields, list_names, locate, normalise
from monitor.formats.parsing import FAILURES, NOT_A_POST, Malformed, NotUtf8, Origin, parse
from monitor.formats.plain import Plain
from monitor.records import Event, Outcome, Skipped

Record = bytes | Raw | Malformed  # the last stands for one that could not be cut out

_WRAPPERS = ("statuses", "posts", "tweets", "comments", "results", "items", "records", "data")
# Beside a list under one of these, `message` is an API's word on its reply, and not a post.
_REPLY_LISTS = tuple(key for key in _WRAPPERS if key != "comments")
_NOTICES = frozenset({"errors", "meta", "limit", "warning", "disconnect", "scrub_geo"})
_PADDING = b" \t\r\n,\xef\xbb\xbf"  # with the byte-order marks of files that were joined
_UNUSABLE_KEY = re.compile(r'["\\\x00-\x1f]')  # msgspec takes none of these in a field's name


class _Shortcut(Struct):
    record: type[Struct]
    convert: Callable[[Any], Event] | Plain

    def take(self, records: Iterator[Any], first: int, origin: Origin) -> list[Event]:
        """An event for each record from the index `first` on, until one is refused."""
        run: list[Any] = []
        parsed = map(msgspec.json.Decoder(self.record).decode, records)
        with suppress(TypeError, *FAILURES):  # `extend` keeps what came before the failure
            run.extend(parsed if isinstance(self.convert, Plain) else map(self.convert, parsed))
        if run and isinstance(self.convert, Plain):
            return self.convert.to_events(run, origin, first)
        return run


class Decoder:
    def __init__(self, fields: Fields | None = None) -> None:
        self._fields = fields or Fields()
        self._formats = () if self._fields.text_field else FORMATS
        self._shortcut: _Shortcut | None = None
        self._plain = lru_cache(256)(self._build_plain)

    def decode_all(
        self, records: Sequence[Record], origin: Origin, pages: bool = True
    ) -> list[Event]:
        """One event for each record, or for each post of a page. Blank records give none."""
        events: list[Event] = []
        remaining, index = iter(records), 0
        while index < len(records):
            if self._shortcut:
                run = self._shortcut.take(remaining, index, origin)
                events += run
                index += len(run)
                origin.count += len(run)
            else:
                next(remaining)
            if index < len(records) and not _is_blank(record := records[index]):
                try:
                    events += self._identify(record, index, origin, pages)
                except Malformed as error:
                    events.append(origin.reject(index, error))
                origin.count += 1
            index += 1
        return events

    def _identify(self, record: Record, index: int, origin: Origin, pages: bool) -> list[Event]:
        if isinstance(record, Malformed):
            raise record
        record, values = open_object(bytes(record))
        refusal = None
        for form in self._formats:
            if values.keys().isdisjoint(form.clues):
                continue
            try:
                parsed = parse(form.record, record)
            except NotUtf8:
                raise
            except Malformed as error:
                refusal = refusal or error
            else:
                self._shortcut = _Shortcut(exclusive_record(form), form.convert)
                return [form.convert(parsed)]

        keys = tuple(values)
        if any(map(_UNUSABLE_KEY.search, keys)):
            keys = tuple(key for key in keys if not _UNUSABLE_KEY.search(key))
            record = msgspec.json.encode({key: values[key] for key in keys})
        x_like = "author_id" in values and bytes(values["author_id"]).startswith(b'"')
        found = self._plain(keys, x_like)
        if found and not (
            any(map(_is_list, map(values.get, _REPLY_LISTS))) and self._is_message(keys)
        ):
            plain, any_of_them, unclaimed = found
            self._shortcut = _Shortcut(unclaimed, plain)
            return plain.to_events([parse(any_of_them, record)], origin, index)
        if pages and (events := self._unwrap(record, values, index, origin)) is not None:
            return events or [NOT_A_POST]
        if "data" not in values and not _NOTICES.isdisjoint(values):
            return [NOT_A_POST]
        wanted = repr(self._fields.text_field) if self._fields.text_field else "text"
        raise refusal or Malformed(
            f"no {wanted} field among {list_names(keys)}: name the right one with --text-field"
        )

    def _build_plain(
        self, keys: tuple[str, ...], x_like: bool
    ) -> tuple[Plain, type[Struct], type[Struct]] | None:
        """For plain records with these keys: any of them, and those that no platform claims."""
        if "text" not in locate(keys, self._fields):
            return None
        guards = plain_guards(self._formats, set(keys), x_like)
        if self._is_message(keys):
            guards |= dict.fromkeys(_REPLY_LISTS, SCALAR)
        plain = Plain(keys, self._fields)
        return plain, plain.object_type({}), plain.object_type(guards)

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
        if not (key == "data" and self._formats and _from_x(values)):
            prefix = f"{origin.id_prefix}{origin.count + 1:010}."
            inside = Origin(prefix, lambda _, error: origin.reject(index, error))
            return self.decode_all(parse(list[Raw], values[key]), inside, pages=False)
        return [
            origin.reject(index, Malformed(event.problem))
            if isinstance(event, Skipped) and event.outcome is Outcome.MALFORMED
            else event
            for event in x.events(parse(x.Page, record))
        ]


def open_object(record: bytes) -> tuple[bytes, dict[str, Raw]]:
    """The record as strict JSON, and its values by key. Raises Malformed."""
    record = record.strip(_PADDING)
    try:
        return record, parse(dict[str, Raw], record)
    except Malformed:
        if b"NaN" in record or b"Infinity" in record:  # as Python writes a missing number
            with suppress(*FAILURES):
                record = msgspec.json.encode(json.loads(record))
                return record, parse(dict[str, Raw], record)
        raise


def _is_blank(record: Record) -> bool:
    return isinstance(record, bytes) and not record.strip(_PADDING)


def _is_list(value: Raw | None) -> bool:
    return value is not None and memoryview(value)[0] == ord("[")


def _from_x(page: dict[str, Raw]) -> bool:
    """Other programs wrap their records in `data` too."""
    if not page.keys().isdisjoint(("includes", "meta", "__twarc")):
        return True
    first = parse(list[Raw], page["data"])[:1]
    try:
        return all(parse(x.Tweet, item).id.isdigit() for item in first)
    except Malformed:
        return False
