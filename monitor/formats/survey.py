"""Finds the text and the time by what a table's first rows hold, where no name tells."""

import logging
import re
from collections.abc import Sequence

from monitor.errors import MonitorError
from monitor.formats.fields import USUAL_NAMES, Columns, Fields, Place, list_names, normalise
from monitor.times import is_missing, looks_like_time

_TIME_NAME = re.compile("date|time|created|publish|posted|utc|epoch|when|^ts$|at$")
_NOT_WHEN_POSTED = re.compile("user|author|account|join|birth|dob|scrap|collect|retriev|crawl")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[AP]M)?$", re.I)
_LABEL = re.compile(r"[!-~]+")
_COLUMNS_SHOWN = 40

log = logging.getLogger(__name__)


def survey(name: str, columns: Columns, fields: Fields, rows: Sequence[list[str]]) -> None:
    """Takes a column that alone can fill a role, and fails where several could."""
    keys, places = columns.keys, columns.places
    samples = [[row[n] for row in rows if not is_missing(row[n])] for n in range(len(keys))]
    times = [n for n, key in enumerate(keys) if holds_times(key, samples[n])]
    taken = {place.index for found in places.values() for place in found}.union(times)
    prose = [n for n, values in enumerate(samples) if n not in taken and _is_prose(values)]
    if "text" in places and not (fields.text_field or columns.export.startswith("monitor")):
        _pass_over_label(columns, samples, prose)
    if fields.guess and not fields.text_field and len(prose) == 1 and keys[0] != "1":
        if columns.name_of("text") in USUAL_NAMES["title"]:
            places["title"] = places.pop("text")
        places.setdefault("text", [Place(prose[0])])
    needed = {"text": "text", "time": "time" if fields.time_format and not times else ""}
    for role, field in (needed | fields.named()).items():
        if field and role not in places:
            raise NoPosts(
                f"{name} has no {field} column among {_show(keys, samples, range(len(keys)))}: "
                f"give the name or the number of the right one to --{role}-field"
            )
    dated = "time" in places and samples[places["time"][0].index]
    if fields.time_field is None and not dated and times:
        if len(likely := _when_posted(columns, times)) > 1:
            raise MonitorError(
                f"{name} has times in {_show(keys, samples, likely)}: "
                "say when a post was made with --time-field, by name or number ('' for none)"
            )
        take_time(name, columns, times)
        clocks = [n for n, cells in enumerate(samples) if cells and all(map(_CLOCK.match, cells))]
        if likely and len(clocks) == 1:
            places["clock"] = [Place(clocks[0])]
    if fields.time_field is None and "time" not in places and (parts := _date_parts(keys)):
        cure = "join them in one column named date, like 2026-03-31"
        log.warning("%s: posts are undated, as the date is split over %s: %s", name, parts, cure)
    links = [row[places["url"][0].index] for row in rows] if "url" in places else []
    pairs = {(link, row[places["text"][0].index]) for link, row in zip(links, rows, strict=False)}
    linked = [link for link, _ in pairs if link]
    columns.links_are_ids = len(set(linked)) == len(linked)  # else they lead to a thread or a page


def _date_parts(keys: Sequence[str]) -> str:
    parts = [key for key in keys if re.search("year|month|day", normalise(key))]
    return list_names(parts) if len(parts) > 2 else ""


def _pass_over_label(columns: Columns, samples: Sequence[list[str]], prose: Sequence[int]) -> None:
    """A column named `comment` may hold a count, and one named `content` the word `photo`."""
    cells = samples[columns.places["text"][0].index]
    named = [n for n in prose if normalise(columns.keys[n]) in USUAL_NAMES["text"]]
    if named and cells and all(map(_LABEL.fullmatch, cells)):
        columns.places["text"] = [Place(named[0])]
    elif prose and cells and all(map(str.isdigit, cells)):
        del columns.places["text"]


class NoPosts(MonitorError):
    """The file is not a feed, or nothing in it is a post."""


def is_time_name(key: str) -> bool:
    return bool(_TIME_NAME.search(normalise(key)))


def holds_times(key: str, values: Sequence[object]) -> bool:
    """A bare number may as well be an id, so it takes a name too."""
    return bool(values) and all(looks_like_time(v, is_time_name(key)) for v in values[:20])


def take_time(name: str, columns: Columns, found: Sequence[int]) -> None:
    if len(likely := _when_posted(columns, found)) == 1:
        columns.places["time"] = [Place(likely[0])]
    else:
        keys = list_names([columns.keys[index] for index in found])
        log.warning("%s: posts are undated, though %s may serve as --time-field", name, keys)


def _when_posted(columns: Columns, found: Sequence[int]) -> list[int]:
    return [index for index in found if not _NOT_WHEN_POSTED.search(columns.keys[index].lower())]


def describe(columns: Columns) -> str:
    def source_of(*roles: str) -> str:
        indexes = [columns.places[role][0].index for role in roles if role in columns.places]
        return " and ".join(repr(columns.keys[index][:40]) for index in indexes)

    link = source_of("url") if columns.links_are_ids else ""
    return (
        f"text from {source_of('title', 'text')}, "
        f"time from {source_of('time', 'clock') or 'nowhere'}, "
        f"id from {source_of('id') or link or 'the content'}, "
        f"author from {source_of('author') or 'nowhere'}"
    )


def _is_prose(values: Sequence[str]) -> bool:
    """Most are several words long, and differ from the others."""
    return 2 * len({value for value in values if value.strip().count(" ") > 1}) > len(values)


def _show(keys: Sequence[str], samples: Sequence[list[str]], indexes: Sequence[int]) -> str:
    shown = [
        f"{n + 1} {keys[n][:30]!r}".removesuffix(f" '{n + 1}'")
        + f" ({''.join(samples[n][:1])[:30]})"
        for n in indexes[:_COLUMNS_SHOWN]
    ]
    return ", ".join(shown) + " and more" * (len(indexes) > _COLUMNS_SHOWN)
