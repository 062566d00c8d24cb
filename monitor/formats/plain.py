"""Plain records: rows of a table, or JSON objects in no platform's format."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct
from xxhash import xxh3_64_hexdigest

from monitor.formats.dates import DateOrder, read_time
from monitor.formats.fields import (
    EXPORT_NAMES,
    USUAL_NAMES,
    Fields,
    Place,
    is_export,
    locate,
    normalise,
)
from monitor.formats.parsing import NOT_A_POST, Malformed, checked_id, one_language
from monitor.records import PLAIN_SOURCE, Event, Post

_PLATFORMS = {name: name for name in ("x", "bluesky", "mastodon", "reddit")} | {"twitter": "x"}
_PLATFORM_ID = re.compile(r"[1-9]\d{9,}$|at://|https?://|tag:|t[13]_")
_CLOCK = re.compile(r"\s*\d\d?:")
_MIDNIGHT = re.compile(r"[T ]0?0:00(?::00(?:\.0+)?)?$")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+")
_NO_VALUE = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan", "null", "NULL", "None"})
_HANDLE_KEYS = ("username", "screen_name", "handle", "acct", "name", "id")


def row_type(keys: Sequence[str], fields: Fields, time_type: type = str) -> type[Struct]:
    """A struct that takes a table's cells in order, and has an attribute for each role."""
    names, attributes = _roles(keys, locate(keys, fields))
    return msgspec.defstruct(
        "Row",
        [(name, time_type if name == "time" else str) for name in names],
        namespace=attributes,
        array_like=True,
        forbid_unknown_fields=True,
        gc=False,
    )


def object_type(keys: Sequence[str], fields: Fields, types: Mapping[str, Any]) -> type[Struct]:
    """The same for JSON objects with these keys, some of which may hold only the given types.

    It refuses an object whose roles lie elsewhere: one with a new key, or without a decisive one.
    """
    places = locate(keys, fields)
    used = {found[0].index for found in places.values()}
    decisive = {places["text"][0].index}
    decisive |= {found[0].index for found in places.values() if len(found) > 1}
    if is_export(keys):
        decisive |= {index for index, key in enumerate(keys) if normalise(key) in EXPORT_NAMES}
    if "clock" in places:
        decisive.add(places["time"][0].index)
    names, attributes = _roles(keys, places)
    return msgspec.defstruct(
        "Row",
        [
            (
                name,
                types.get(key, Any if index in used else Raw),
                msgspec.NODEFAULT if index in decisive else None,
            )
            for index, (name, key) in enumerate(zip(names, keys, strict=True))
        ],
        namespace=attributes,
        rename=dict(zip(names, keys, strict=True)),
        kw_only=True,
        forbid_unknown_fields=True,
        gc=False,
    )


def to_events(
    rows: Iterable[Any], id_prefix: str, number: int, order: DateOrder | None
) -> Iterator[Event]:
    """One event a row. A row with no id of its own gets the prefix and its number."""
    from_iso = datetime.fromisoformat
    for row in rows:
        number += 1
        text, post_id, moment, author, lang = row.text, row.id, row.time, row.author, row.lang
        if type(text) is not str or not text or text.isspace():
            yield _without_text(text)
            continue
        # Each call is left out for the usual value, as together they cost more than the parsing.
        if type(post_id) is not str or not post_id.isdigit() or len(post_id) > 100:
            post_id = (None if post_id is None else _exact_id(post_id)) or (
                id_prefix + str(number).zfill(10)
            )
        if moment is not None and (type(moment) is not datetime or moment.tzinfo is not UTC):
            try:
                usual = from_iso(moment) if type(moment) is str else None
            except ValueError:
                usual = None
            moment = usual if usual and usual.tzinfo is UTC else read_time(moment, order)
        if author is not None and (type(author) is not str or not author):
            author = _author(author)
        if lang is not None and lang != "en":
            lang = _language(lang)
        post = Post(PLAIN_SOURCE, post_id, text, moment, author, lang)
        yield _with_origin(post, row) if row.has_origin else post


def _with_origin(post: Post, row: Any) -> Post:
    """Adds the link and the platform."""
    if type(url := row.url) is str and url:
        post.url = url
    if row.source is not None:
        post.source = _source(row.source, row.exported)
        # On a platform the id alone identifies a post, and the next file may count from 1 too.
        if not (post.source == PLAIN_SOURCE or row.exported or _PLATFORM_ID.match(post.post_id)):
            content = xxh3_64_hexdigest(f"{post.created_at} {post.text}".encode())
            post.post_id = checked_id(f"{post.post_id}~{content}")
    return post


def _roles(
    keys: Sequence[str], places: Mapping[str, list[Place]]
) -> tuple[list[str], dict[str, object]]:
    """A name for each field, which is its role if it has one, and attributes for other roles."""
    names = [f"key{index}" for index in range(len(keys))]
    getters = {role: _getter(names, found[0]) for role, found in places.items()}
    combined: dict[str, Callable[[Struct], object]] = {}
    if "clock" in places:
        combined["time"] = lambda row: _join(getters["time"](row), getters["clock"](row))
    if "short_text" in places:
        combined["text"] = lambda row: getters["text"](row) or getters["short_text"](row)
    for role, (place, *_) in places.items():
        if not place.path and role not in combined:
            names[place.index] = role
    attributes: dict[str, object] = {
        role: property(combined.get(role) or getters[role]) if role in places else None
        for role in USUAL_NAMES
        if role not in names
    }
    has_origin = "url" in places or "source" in places
    return names, attributes | {"exported": is_export(keys), "has_origin": has_origin}


def _getter(names: Sequence[str], place: Place) -> Callable[[Struct], object]:
    def get(row: Struct) -> object:
        value = getattr(row, names[place.index])
        for key in place.path:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    return get


def _join(date: object, clock: object) -> object:
    """Some exports give the date and the time of day a column each."""
    if not isinstance(date, str) or ":" in (day := _MIDNIGHT.sub("", date)):
        return date
    if _CLOCK.match(written := str(clock)):
        return f"{day} {written}" if day.strip() else None
    is_whole_time = ":" in written or (len(written) >= 10 and written[:10].isdigit())
    return clock if is_whole_time else date


def _without_text(text: object) -> Event:
    if text is None or isinstance(text, str):
        return NOT_A_POST
    if isinstance(text, dict):
        raise Malformed(
            "the text is an object: name the key inside it, like --text-field post.text, "
            "or from pandas save with orient='records'"
        )
    raise Malformed(f"the text is not a string: {str(text)[:40]}")


def _exact_id(value: object) -> str | None:
    """None for an id that is missing, or that was rounded and so may be other posts' too."""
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


def _language(value: object) -> str | None:
    if isinstance(value, list):
        return one_language([tag for tag in value if isinstance(tag, str)])
    return value.strip() if isinstance(value, str) and value.strip() not in _NO_VALUE else None


def _source(value: object, exported: bool) -> str:
    """Outside our own exports, a column of that name more often holds `Twitter for iPhone`."""
    name = str(value).strip().lower()
    return (
        name
        if exported and name.isalpha() and len(name) < 20
        else _PLATFORMS.get(name, PLAIN_SOURCE)
    )
