"""Plain records: rows of a table, or JSON objects in no platform's format."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Raw, Struct
from xxhash import xxh3_64_hexdigest

from monitor.formats.fields import EXPORT_NAMES, Fields, Place, is_export, locate, normalise
from monitor.formats.parsing import (
    NOT_A_POST,
    Malformed,
    Origin,
    checked_id,
    one_language,
    read_time,
)
from monitor.records import PLAIN_SOURCE, Event, Post
from monitor.times import parse_utc_times

_PLATFORMS = {name: name for name in ("x", "bluesky", "mastodon", "reddit")} | {"twitter": "x"}
_PLATFORM_ID = re.compile(r"[1-9]\d{9,}$|at://|https?://|tag:|t[13]_")
_CLOCK = re.compile(r"\s*\d\d?:")
_MIDNIGHT = re.compile(r"[T ]0?0:00(?::00(?:\.0+)?)?$")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+")
_NO_VALUE = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None"})
_HANDLE_KEYS = ("username", "screen_name", "handle", "acct", "name", "id")


class _NoText(Malformed):
    """Nothing is wrong with the record, but it is not a post."""


@dataclass
class Rows(Sequence[Any]):
    """A table's cells, row after row, so that a column is one slice. A broken row's are empty."""

    width: int
    cells: list[str]
    broken: dict[int, Malformed]

    def __len__(self) -> int:
        return len(self.cells) // self.width

    def __getitem__(self, index: Any) -> Any:
        start = range(0, len(self.cells), self.width)[index]
        return self.broken.get(index) or self.cells[start : start + self.width]


class Plain:
    """Reads records with these keys: `Rows`, or structs of `object_type`.

    It works a column at a time, so that one of usual values costs no call for each.
    """

    def __init__(self, keys: Sequence[str], fields: Fields) -> None:
        self._keys, self._order = keys, fields.date_order
        self._places, self._exported = locate(keys, fields), is_export(keys)

    def object_type(self, types: Mapping[str, Any]) -> type[Struct]:
        """For JSON objects, some of whose keys may hold only the given types.

        It refuses an object whose roles lie elsewhere: one with a new key, or no decisive one.
        """
        keys, places = self._keys, self._places
        used = {found[0].index for found in places.values()}
        decisive = {places["text"][0].index}
        decisive |= {found[0].index for found in places.values() if len(found) > 1}
        if self._exported:
            decisive |= {index for index, key in enumerate(keys) if normalise(key) in EXPORT_NAMES}
        if "clock" in places:
            decisive.add(places["time"][0].index)
        members = []
        for index, key in enumerate(keys):
            kind = types.get(key, Any if index in used else Raw)
            default = msgspec.NODEFAULT if index in decisive else None
            members.append((f"key{index}", kind, msgspec.field(default=default, name=key)))
        return msgspec.defstruct("Row", members, kw_only=True, forbid_unknown_fields=True, gc=False)

    def to_events(self, rows: Sequence[Any], origin: Origin, first: int) -> list[Event]:
        """One event for each of the origin's records, from the index `first` on."""
        columns = {role: _column(rows, found[0]) for role, found in self._places.items()}
        if short := columns.get("short_text"):
            columns["text"] = [a or b for a, b in zip(columns["text"], short, strict=True)]
        if clocks := columns.get("clock"):
            columns["time"] = list(map(_join, columns["time"], clocks))
        faults = dict(rows.broken) if isinstance(rows, Rows) else {}

        def read(role: str, convert: Callable[[Any], Any], if_usual: Callable[..., Any]) -> Any:
            if role not in columns:
                return [None] * len(rows)
            with suppress(TypeError, ValueError):
                if usual := if_usual(columns[role]):
                    return usual
            return _gather(map(convert, columns[role]), len(rows), faults)

        texts, ids = read("text", _text, _if_filled), read("id", _exact_id, _if_digits)
        if not all(ids):
            prefix, numbered = origin.id_prefix, enumerate(ids, origin.count + 1)
            ids = [own or prefix + str(number).zfill(10) for number, own in numbered]
        times = read("time", lambda value: read_time(value, self._order), parse_utc_times)
        authors, links = read("author", _author, _if_filled), read("url", _link, _if_filled)
        langs = read("lang", _language, lambda tags: tags.count("en") == len(tags) and tags)
        posts = map(Post, repeat(PLAIN_SOURCE), ids, texts, times, authors, langs, links)
        if sources := columns.get("source"):
            posts = map(self._on_platform, posts, sources)
        events = _gather(posts, len(rows), faults)
        for n, fault in sorted(faults.items()):
            events[n] = NOT_A_POST if type(fault) is _NoText else origin.reject(first + n, fault)
        return events

    def _on_platform(self, post: Post, source: object) -> Post:
        """Outside our own exports, a column of that name more often holds `Twitter for iPhone`."""
        name = "" if source is None else str(source).strip().lower()
        ours = self._exported and name.isalpha() and len(name) < 20
        post.source = name if ours else _PLATFORMS.get(name, PLAIN_SOURCE)
        # On a platform the id alone identifies a post, and the next file may count from 1 too.
        if not (post.source == PLAIN_SOURCE or self._exported or _PLATFORM_ID.match(post.post_id)):
            content = xxh3_64_hexdigest(f"{post.created_at} {post.text}".encode())
            post.post_id = checked_id(f"{post.post_id}~{content}")
        return post


def _column(rows: Sequence[Any], place: Place) -> list[Any]:
    values: list[Any]
    if isinstance(rows, Rows):
        values = rows.cells[place.index :: rows.width]
    else:
        values = list(map(attrgetter(f"key{place.index}"), rows))
    for key in place.path:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return values


def _gather(values: Iterator[Any], size: int, faults: dict[int, Malformed]) -> list[Any]:
    """A value that fails is None, and each row's first fault is noted."""
    gathered: list[Any] = []
    while len(gathered) < size:
        try:
            gathered.extend(values)
        except Malformed as error:
            faults.setdefault(len(gathered), error)
            gathered.append(None)
    return gathered


def _if_filled(values: list[str]) -> list[str] | None:
    return values if all(map(str.strip, values)) else None


def _if_digits(ids: list[str]) -> list[str] | None:
    return ids if "".join(ids).isdigit() and all(ids) and max(map(len, ids)) <= 100 else None


def _join(date: object, clock: object) -> object:
    """Some exports give the date and the time of day a column each."""
    if not isinstance(date, str) or ":" in (day := _MIDNIGHT.sub("", date)):
        return date
    if _CLOCK.match(written := str(clock)):
        return f"{day} {written}" if day.strip() else None
    is_whole_time = ":" in written or (len(written) >= 10 and written[:10].isdigit())
    return clock if is_whole_time else date


def _text(text: object) -> str:
    if isinstance(text, str) and text.strip():
        return text
    if text is None or isinstance(text, str):
        raise _NoText
    if isinstance(text, dict):
        raise Malformed(
            "the text is an object: name the key inside it, like --text-field post.text, "
            "or from pandas save with orient='records'"
        )
    raise Malformed(f"the text is not a string: {str(text)[:40]}")


def _exact_id(value: object) -> str | None:
    """None for an id that is missing, or that was rounded and so may be other posts' too."""
    if value is None:
        return None
    if isinstance(value, str):
        value = value.strip()
        if value.endswith(".0") and value[:-2].isdigit():  # a column that passed through floats
            return value[:-2] if len(value) < 18 else None
        return None if value in _NO_VALUE or _ROUNDED.fullmatch(value) else checked_id(value)
    if isinstance(value, float):
        return str(value).removesuffix(".0") if abs(value) < 2**53 else None
    if type(value) is int:
        return checked_id(str(value))
    raise Malformed(f"the id is neither a string nor a number: {str(value)[:40]}")


def _author(value: object) -> str | None:
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, _HANDLE_KEYS)), None)
    return str(value) if value != "" and type(value) in (str, int) else None


def _link(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def _language(value: object) -> str | None:
    if isinstance(value, str):
        return None if (tag := value.strip()) in _NO_VALUE else tag
    return one_language(value)
