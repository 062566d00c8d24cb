"""Turns JSON records of any supported format into events, with no format named.

A record's events depend on that record alone. Records mostly come in runs of one format, so the
last format found is tried first, through a decoder that refuses whatever belongs to another.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from monitor.formats import x
from monitor.formats.catalogue import FORMATS, SCALAR, exclusive_record, plain_guards
from monitor.formats.fields import Columns, Fields, Place, list_names, normalise
from monitor.formats.parsing import (
    FAILURES,
    NOT_A_POST,
    Malformed,
    NotUtf8,
    Origin,
    decoder_for,
    parse,
    unescape,
)
from monitor.formats.plain import Plain
from monitor.formats.survey import holds_times, is_time_name, take_time
from monitor.records import Event, Outcome, Post, Skipped

Record = bytes | Raw | Malformed  # the last stands for one that could not be cut out

# Keys that hold records, or one record, inside an object that is no post itself.
_REPLY_LISTS = ("statuses", "posts", "tweets", "results", "items", "records", "data")
LISTS = (*_REPLY_LISTS, "comments", "messages", "orderedItems", "feed", "reviews", "hits")
_WRAPPERS = {*LISTS, "thread", "parent", "post", "tweet", "replies", "chats", "list", "children"}
# Beside one of these lists, a key of this name is a word on the whole, and not a post.
OUTRANKED = {"message": _REPLY_LISTS, "title": LISTS}
_NOTICES = frozenset(
    {"errors", "meta", "limit", "warning", "disconnect", "scrub_geo", "notFound", "blocked"}
)
_DEEPEST = 100  # objects inside one another, as in a thread of replies
_PADDING = b" \t\r\n,\xef\xbb\xbf"  # with the byte-order marks of files that were joined
_UNUSABLE_KEY = re.compile(r'["\\\x00-\x1f]')  # msgspec takes none of these in a field's name


class _Shortcut(Struct):
    record: type[Struct]
    convert: Callable[[Any], Event] | Plain

    def take(self, records: Iterator[Any], first: int, origin: Origin) -> list[Event]:
        """An event for each record from the index `first` on, until one is refused."""
        run: list[Any] = []
        parsed = map(decoder_for(self.record).decode, records)
        with suppress(TypeError, *FAILURES):  # `extend` keeps what came before the failure
            run.extend(parsed if isinstance(self.convert, Plain) else map(self.convert, parsed))
        if run and isinstance(self.convert, Plain):
            return self.convert.to_events(run, origin, first)
        return run


class Decoder:
    def __init__(self, fields: Fields | None = None, depth: int = 0) -> None:
        self._fields, self._depth = fields or Fields(), depth
        self._formats = () if self._fields.text_field else FORMATS
        self._shortcut: _Shortcut | None = None
        self._plain = lru_cache(256)(self._build_plain)
        self._inner = lru_cache(8)(partial(Decoder, depth=depth + 1))

    def decode_all(self, records: Sequence[Record], origin: Origin) -> list[Event]:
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
            while index < len(records) and _is_blank(records[index]):
                index += 1
                next(remaining, None)
            if index < len(records):
                try:
                    events += self._identify(records[index], index, origin)
                except Malformed as error:
                    events.append(origin.reject(index, error))
                origin.count += 1
            index += 1
        return events

    def _identify(self, record: Record, index: int, origin: Origin) -> list[Event]:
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

        def value_at(place: Place) -> object:
            return place.follow(parse(Any, values[keys[place.index]]))

        export = _columns(keys).known_as(lambda place: value_at(place) is not None)
        if found := self._plain(keys, export, x_like):
            columns = found[0].columns
            text = columns.places["text"][0]
            rivals = map(values.get, OUTRANKED.get(columns.name_of("text"), ()))
            is_wrapper = keys[text.index] in _WRAPPERS and opens(values[keys[text.index]], b"{")
            in_list = text.path and isinstance(value_at(text), list)
            if not (in_list or (is_wrapper and not text.path) or any(map(opens, rivals))):
                if "time" not in columns.places and self._fields.time_field is None:
                    others = (pair for pair in enumerate(keys) if pair[0] != text.index)
                    times = tuple(n for n, key in others if _is_time(key, values[key]))
                    nulls = tuple(key for key in keys if bytes(values[key]) == b"null")
                    found = self._plain(keys, export, x_like, times, nulls) or found
                plain, any_of_them, unclaimed = found
                self._shortcut = _Shortcut(unclaimed, plain)
                return plain.to_events([parse(any_of_them, record)], origin, index)
        if self._formats and opens(values.get("data")) and x.is_page(values):
            return [
                origin.reject(index, Malformed(event.problem))
                if isinstance(event, Skipped) and event.outcome is Outcome.MALFORMED
                else event
                for event in x.events(parse(x.Page, record))
            ]
        if wrappers := [key for key in keys if self._may_hold_posts(key, values[key])]:
            prefix = f"{origin.id_prefix}{origin.count + 1:010}."
            inside = replace(origin, id_prefix=prefix, count=0)
            inside.reject = lambda _, error: origin.reject(index, error)
            events = [e for key in wrappers for e in self._unwrap(key, values[key], inside)]
            return events or ([] if self._depth else [NOT_A_POST])
        if "data" not in values and not _NOTICES.isdisjoint(values):
            return [NOT_A_POST]
        wanted = repr(self._fields.text_field) if self._fields.text_field else "text"
        raise refusal or Malformed(
            f"no {wanted} field among {list_names(keys)}: name the right one with --text-field"
        )

    def _build_plain(
        self,
        keys: tuple[str, ...],
        export: str,
        x_like: bool,
        times: tuple[int, ...] = (),
        nulls: tuple[str, ...] = (),
    ) -> tuple[Plain, type[Struct], type[Struct]] | None:
        """For plain records with these keys: any of them, and those that no platform claims."""
        columns = Columns(keys, nested=True).assign(self._fields, export)
        if "text" not in columns.places:
            return None
        if times:
            take_time("JSON", columns, times)
        columns.links_are_ids = "time" in columns.places  # replies may share a link and a text
        guards = plain_guards(self._formats, set(keys), x_like)
        if "time" not in columns.places:  # a later record may have one there
            guards |= dict.fromkeys(filter(is_time_name, nulls))
        guards |= dict.fromkeys(OUTRANKED.get(columns.name_of("text"), ()), SCALAR)
        if columns.name_of("text") in _WRAPPERS and not columns.places["text"][0].path:
            guards[keys[columns.places["text"][0].index]] = SCALAR
        plain = Plain(columns)
        return plain, plain.object_type({}), plain.object_type(guards)

    def _may_hold_posts(self, key: str, value: Raw) -> bool:
        """The field that the user names is looked for in any list or object."""
        if not (opens(value) or opens(value, b"{")):
            return False
        head, _, rest = (self._fields.text_field or "").partition(".")
        if head and rest and normalise(head) == normalise(key):
            return True
        return key in _WRAPPERS or bool(head and f'"{head}"'.encode() in bytes(value))

    def _unwrap(self, key: str, value: Raw, inside: Origin) -> list[Event]:
        if self._depth >= _DEEPEST:
            raise Malformed(f"records are nested more than {_DEEPEST} deep")
        paths = {role: name.partition(".") for role, name in self._fields.named().items()}
        within = {
            f"{role}_field": rest
            for role, (head, _, rest) in paths.items()
            if rest and normalise(head) == normalise(key)
        }
        records = parse(list[Raw], value) if opens(value) else [value]
        events = self._inner(replace(self._fields, **within)).decode_all(records, inside)
        for post in events if key == "data" and opens(value) else ():
            if isinstance(post, Post):
                post.misfiled = unescape(post.former[0] if post.former else post.text)
        return events


@lru_cache(256)
def _columns(keys: tuple[str, ...]) -> Columns:
    return Columns(keys, nested=True)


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


def opens(value: Raw | None, bracket: bytes = b"[") -> bool:
    return value is not None and memoryview(value)[:1] == bracket


def _is_time(key: str, value: Raw) -> bool:
    with suppress(Malformed):
        return len(value) < 100 and holds_times(key, [parse(Any, value)])
    return False
