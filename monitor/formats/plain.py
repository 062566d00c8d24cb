"""Plain records: rows of a table, or JSON objects in no platform's format."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Raw, Struct

from monitor.formats import identity, x
from monitor.formats.fields import EXPORTS, Columns, Place
from monitor.formats.markup import as_typed, visible_text
from monitor.formats.parsing import (
    NOT_A_POST,
    Malformed,
    Origin,
    one_language,
    read_count,
    read_time,
    with_title,
)
from monitor.records import PLAIN_SOURCE, Event, Post
from monitor.times import is_missing, parse_utc_times

_PLATFORMS = {name: name for name in ("x", "bluesky", "mastodon", "reddit")} | {"twitter": "x"}
_BLUESKY_URI = re.compile(r"at://([^/]+)/app\.bsky\.feed\.post/([^/]+)")
_ACTOR = re.compile(r"https://([^/]+)/users/([^/]+)$")
_CLOCK = re.compile(r"\s*\d\d?:")
_MIDNIGHT = re.compile(r"[T ]0?0:00(?::00(?:\.0+)?)?$")
_LANGUAGES = re.compile(r"\b(?!c\(|character\()[^\W\d][^\s\[\]{}()'\",;|]*")
_HANDLE_KEYS = ("username", "screen_name", "handle", "acct", "name", "id")
_NO = frozenset({"false", "0", "0.0", "no", "n", "f", "[]", "{}"})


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
    """Reads records with these columns: `Rows`, or structs of `object_type`.

    It works a column at a time, so that one of usual values costs no call for each.
    """

    def __init__(self, columns: Columns) -> None:
        self.columns, self._ours = columns, columns.export.startswith("monitor")
        export = EXPORTS.get(columns.export, {})
        self._source, self._markup = export.get("platform", PLAIN_SOURCE), export.get("markup")
        # 0.1.0 took the display name for the author.
        self._handles = "screenname" in columns.name_of("author") and columns.find("user_name")

    def object_type(self, types: Mapping[str, Any]) -> type[Struct]:
        """For JSON objects, some of whose keys may hold only the given types.

        It refuses an object whose roles lie elsewhere: one with a new key, or no decisive one.
        """
        used = {place.index for found in self.columns.places.values() for place in found}
        members = []
        for index, key in enumerate(self.columns.keys):
            kind = types.get(key, Any if index in used else Raw)
            default = msgspec.NODEFAULT if index in self.columns.decisive else None
            members.append((f"key{index}", kind, msgspec.field(default=default, name=key)))
        return msgspec.defstruct("Row", members, kw_only=True, forbid_unknown_fields=True, gc=False)

    def to_events(self, rows: Sequence[Any], origin: Origin, first: int) -> list[Event]:
        """One event for each of the origin's records, from the index `first` on."""
        columns = {role: _column(rows, *found) for role, found in self.columns.places.items()}
        bodies = columns["text"]
        if titles := columns.get("title"):
            replies = map(_flag, columns.get("parent") or repeat(None))
            own = (None if reply else title for title, reply in zip(titles, replies, strict=False))
            columns["text"] = list(map(with_title, own, bodies))
        if clocks := columns.get("clock"):
            columns["time"] = list(map(_join, columns["time"], clocks))
        faults = dict(rows.broken) if isinstance(rows, Rows) else {}

        def read(role: str, convert: Callable[[Any], Any], if_usual: Any = None) -> Any:
            if role not in columns:
                return [None] * len(rows)
            with suppress(TypeError, ValueError):
                if if_usual and (usual := if_usual(columns[role])):
                    return usual
            return _gather(map(convert, columns[role]), len(rows), faults)

        html = self._markup == "html"
        texts = read("text", _visible) if html else read("text", _text, _if_filled)
        ids = read("id", identity.exact_id, _if_digits)
        all_named = all(ids)
        if_iso = None if origin.times.pattern else parse_utc_times
        times = read("time", partial(read_time, times=origin.times), if_iso)
        authors, links = read("author", _author, _if_filled), read("url", _link, _if_filled)
        langs = read("lang", _language, lambda tags: tags.count("en") == len(tags) and tags)
        sources = _per_value(self._platform, columns.get("source")) or repeat(self._source)
        events: list[Any] = list(map(Post, sources, ids, texts, times, authors, langs, links))
        for role in _EXTRAS.keys() & columns.keys():
            for post, value in zip(events, _per_value(_EXTRAS[role], columns[role]), strict=True):
                setattr(post, role, value)
        for post, body in zip(events, bodies if titles or self._handles else (), strict=False):
            post.former = (body, post.created_at) if body and isinstance(body, str) else None
        if not (origin.copies or all_named):
            for number, post in enumerate(events, origin.count + 1):
                post.post_id = post.post_id or f"{origin.id_prefix}{number:010}"
        posts = [post for n, post in enumerate(events) if n not in faults] if faults else events
        if not self._ours:
            self._finish(posts, "source" in columns, "at://" in "".join(filter(None, ids)))
        if origin.copies and not all_named:
            for post in posts if "url" in columns and self.columns.links_are_ids else ():
                if not post.post_id:
                    identity.name_by_link(post)
            if nameless := [post for post in posts if not post.post_id]:
                identity.name_by_content(nameless, origin.copies)
        for n, fault in sorted(faults.items()):
            events[n] = NOT_A_POST if type(fault) is _NoText else origin.reject(first + n, fault)
        return events

    def _finish(self, posts: list[Post], sourced: bool, uris: bool) -> None:
        """What follows from a post's platform, and from how its text was saved."""
        for post in posts if sourced or uris or self._source != PLAIN_SOURCE else ():
            if uris and (uri := _BLUESKY_URI.fullmatch(post.post_id or "")):
                post.source, post.former = "bluesky", (post.text, post.created_at)
                post.url = post.url or "https://bsky.app/profile/{}/post/{}".format(*uri.groups())
            elif self._source == "mastodon":
                post.author = post.author and _ACTOR.sub(r"\2@\1", post.author)
            elif self._source == x.SOURCE:
                post.url = x.LINK + str(post.post_id)
            elif post.source != PLAIN_SOURCE and not post.post_id:
                post.former = post.former or (post.text, post.created_at)
            identity.qualify(post)
        for post in [  # one quick pass finds the few that need a closer look
            p
            for p in posts
            if ";" in (t := p.text) or "<" in t or "\\" in t or p.repost or t[0] == "R"
        ]:
            if not self._markup and post.source != "bluesky":
                typed = as_typed(post.text, in_table=not self.columns.nested)
                if typed and typed != post.text:
                    post.former, post.text = post.former or (post.text, post.created_at), typed
            if post.repost or post.text.startswith("RT @"):
                post.repost, post.likes, post.reposts = True, None, None  # those are the original's

    def _platform(self, source: object) -> str:
        """Outside our own exports, a column of that name more often holds `Twitter for iPhone`."""
        name = "" if source is None else str(source).strip().lower()
        ours = self._ours and name.isalpha() and len(name) < 20
        return name if ours else _PLATFORMS.get(name, self._source)


def _column(rows: Sequence[Any], place: Place, *others: Place) -> list[Any]:
    values: list[Any]
    if isinstance(rows, Rows):
        values = rows.cells[place.index :: rows.width]
    else:
        values = list(map(attrgetter(f"key{place.index}"), rows))
    values = list(map(place.follow, values)) if place.path else values
    if others and not all(values):
        return [a or b for a, b in zip(values, _column(rows, *others), strict=True)]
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


def _per_value(convert: Callable[[Any], Any], values: list[Any] | None) -> list[Any]:
    """For a column of few distinct values."""
    try:
        return list(map({value: convert(value) for value in set(values or ())}.get, values or ()))
    except TypeError:  # lists and objects
        return list(map(convert, values or ()))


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
    """Telegram gives a styled text as a list of pieces, and Instagram a caption as an object."""
    if isinstance(listed := [text] if isinstance(text, dict) else text, list):
        pieces: list[Any] = [p.get("text") if isinstance(p, dict) else p for p in listed]
        text = "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else text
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


def _visible(html: object) -> str:
    return _text(visible_text(_text(html)))


def _author(value: object) -> str | None:
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, _HANDLE_KEYS)), None)
    return str(value) if value != "" and type(value) in (str, int) else None


def _link(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def _language(value: object) -> str | None:
    """A table spells a list of them as `['en', 'de']`, `en,de`, `{en,de}`, or `c("en")`."""
    if isinstance(value, str):
        value = [] if is_missing(value) else _LANGUAGES.findall(value)
    return one_language(list(value) if isinstance(value, dict) else value)


def _flag(value: object) -> bool:
    """It is said outright, or by the id of the other post."""
    return not (value is None or is_missing(str(value)) or str(value).strip().lower() in _NO)


_EXTRAS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("likes", "reposts", "followers"), read_count),
    **dict.fromkeys(("repost", "reply"), _flag),
    "handle": _author,
    "hidden": lambda labels: "!no-unauthenticated" in str(labels),
}
