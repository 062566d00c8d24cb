"""Posts minute by minute, as arrays. Times are in Unix minutes, and each range excludes its end."""

from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, Text, bindparam, case, cast, func, select

from monitor.store.read.queries import FIRST
from monitor.store.read.sums import from_millis, to_millis
from monitor.store.schema.posts import results, totals, unsure
from monitor.times import to_text

Integers = NDArray[np.int64]


class Stretch(NamedTuple):
    """Some time of one keyword on one source."""

    keyword: str
    source: str
    start: int
    end: int

    def during(self, start: int, end: int) -> "Stretch":
        return Stretch(self.keyword, self.source, int(start), int(end))


class Activity(NamedTuple):
    """One item for each minute that has a post, in order."""

    minutes: Integers
    posts: Integers
    negative: Integers


def to_minute(moment: datetime) -> int:
    return to_millis(moment) // 60_000


def from_minute(minute: int) -> datetime:
    return from_millis(max(int(minute) * 60_000, to_millis(FIRST)))


def _listed(*columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    """Each column as one string, which NumPy reads many times faster than Python reads rows."""
    return select(*(func.aggregate_strings(cast(column, Text), ",") for column in columns))


_POSTS = totals.c.negative + totals.c.neutral + totals.c.positive
_IN_STRETCH = (
    totals.c.keyword == bindparam("keyword"),
    totals.c.source == bindparam("source"),
    totals.c.start >= bindparam("start"),
    totals.c.start < bindparam("end"),
)
_BUSY_HOURS = _listed(totals.c.start).where(
    totals.c.span == 3600, *_IN_STRETCH, bindparam("least") <= _POSTS
)
_MINUTES = _listed(totals.c.start, _POSTS, totals.c.negative).where(
    totals.c.span == 60, *_IN_STRETCH
)
_NEWEST = select(func.max(totals.c.start)).where(totals.c.span == 60, *_IN_STRETCH)
_AUTHORS = [
    _listed(
        func.substr(post.created_at, 15, 2),
        func.coalesce(post.author_hash, -1),
        case((post.sentiment == "negative", 1), else_=0),
    ).where(
        post.keyword == bindparam("keyword"),
        post.source == bindparam("source"),
        post.created_at >= bindparam("start"),
        post.created_at < bindparam("end"),
    )
    for post in (results.c, unsure.c)
]


def read_busy_hours(connection: Connection, stretch: Stretch, least: int) -> Integers:
    """The starts of the hours that have at least this many posts, in order."""
    [starts] = _read(connection, _BUSY_HOURS, _in_seconds(stretch) | {"least": least})
    return np.sort(starts) // 60


def read_activity(connection: Connection, stretch: Stretch) -> Activity:
    starts, posts, negative = _read(connection, _MINUTES, _in_seconds(stretch))
    order = starts.argsort(kind="stable")
    return Activity(starts[order] // 60, posts[order], negative[order])


def read_newest_minute(connection: Connection, stretch: Stretch) -> int | None:
    start = connection.scalar(_NEWEST, _in_seconds(stretch))
    return None if start is None else start // 60


def read_authors(connection: Connection, stretch: Stretch) -> Integers:
    """Three rows: each post's minute, its author (-1 if unknown), and 1 if it is negative.

    The stretch lies within one hour.
    """
    times = {"start": to_text(from_minute(stretch.start)), "end": to_text(from_minute(stretch.end))}
    posts = np.hstack([_read(connection, query, stretch._asdict() | times) for query in _AUTHORS])
    posts[0] += stretch.start // 60 * 60
    return posts


def _in_seconds(stretch: Stretch) -> dict[str, Any]:
    return stretch._asdict() | {"start": stretch.start * 60, "end": stretch.end * 60}


def _read(
    connection: Connection, query: Select[*tuple[Any, ...]], values: dict[str, Any]
) -> list[Integers]:
    columns = connection.execute(query, values).one()
    return [np.fromstring(column or "", np.int64, sep=",") for column in columns]
