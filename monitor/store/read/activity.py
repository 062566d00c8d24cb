"""Posts minute by minute, as arrays. Times are in Unix minutes, and each range excludes its end."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, Text, bindparam, case, cast, func, select

from monitor.store.database import Database
from monitor.store.read.queries import FIRST, ONE_SERIES, Filter, read_series
from monitor.store.read.sums import from_millis, to_millis
from monitor.store.schema import counted, results, totals, unsure, watches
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
    """One item for each period that has a post, in order."""

    minutes: Integers  # at which they start
    posts: Integers
    negative: Integers

    def split(self, minutes: Sequence[int]) -> list["Activity"]:
        """Into the parts before, between and after those minutes. A part may be empty."""
        places = self.minutes.searchsorted(minutes)
        return list(map(Activity, *(np.split(column, places) for column in self)))


def to_minute(moment: datetime) -> int:
    return to_millis(moment) // 60_000


def from_minute(minute: int) -> datetime:
    return from_millis(max(int(minute) * 60_000, to_millis(FIRST)))


def _listed(time: ColumnElement[Any], *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    """Each column as one string, which NumPy reads many times faster than Python reads rows."""
    lists = select(*(func.aggregate_strings(cast(column, Text), ",") for column in columns))
    within = time >= bindparam("start"), time < bindparam("end")
    return lists.select_from(time.table).filter_by(**ONE_SERIES).where(*within)


_POSTS = totals.c.negative + totals.c.neutral + totals.c.positive
_PERIODS = _listed(totals.c.start, totals.c.start, _POSTS, totals.c.negative).where(
    totals.c.span == bindparam("span"), _POSTS > 0
)
_AUTHORS = [
    _listed(
        post.created_at,
        func.substr(post.created_at, 15, 2),
        func.coalesce(post.author_hash, -1),
        case((post.sentiment == "negative", 1), else_=0),
    ).where(counted(post.created_at.table), whole)
    for post, whole in ((results.c, results.c.text.is_not(None)), (unsure.c, unsure.c.pruned == 0))
]
_MEASURES = (
    select(totals.c.language, func.min(totals.c.start), func.max(totals.c.start))
    .filter_by(span=60, **ONE_SERIES)
    .where(totals.c.start >= bindparam("start"), totals.c.start < bindparam("end"), _POSTS > 0)
    .group_by(totals.c.language, totals.c.model, totals.c.watch)
)


def read_activity(connection: Connection, stretch: Stretch, span: int = 60) -> Activity:
    """By the minute, or by another span of the totals."""
    seconds = {"start": stretch.start * 60, "end": stretch.end * 60, "span": span}
    starts, posts, negative = _read(connection, _PERIODS, stretch._asdict() | seconds)
    starts, period = np.unique(starts, return_inverse=True)  # each kind of post has its own row
    posts, negative = (np.bincount(period, each).astype(np.int64) for each in (posts, negative))
    return Activity(starts // 60, posts, negative)


def read_breaks(connection: Connection, stretch: Stretch) -> list[int]:
    """The minutes at which the model or the watch changed, so that no past compares, in order."""
    breaks = set(read_redefinitions(connection, stretch.keyword))
    for starts, ends in (zip(*each, strict=True) for each in _read_spans(connection, stretch)):
        breaks.update(sorted(starts)[1:], sorted(ends)[:-1])
    return sorted(minute for minute in breaks if stretch.start < minute < stretch.end)


def is_mixed(connection: Connection, stretch: Stretch) -> bool:
    """Whether the posts of some language were scored by two models, or under two watches."""
    return any(len(spans) > 1 for spans in _read_spans(connection, stretch))


def _read_spans(connection: Connection, stretch: Stretch) -> list[list[tuple[int, int]]]:
    """When each model and watch was in use, by language, as each may have its own model."""
    seconds = {"start": stretch.start * 60, "end": stretch.end * 60}
    spans = defaultdict[str, list[tuple[int, int]]](list)
    for language, first, last in connection.execute(_MEASURES, stretch._asdict() | seconds):
        spans[language].append((first // 60, last // 60 + 1))
    return list(spans.values())


def read_redefinitions(connection: Connection, keyword: str) -> list[int]:
    query = select(watches.c.since).filter_by(keyword=keyword).order_by(watches.c.since).offset(1)
    return [to_minute(datetime.fromisoformat(since)) for since in connection.scalars(query)]


def read_authors(connection: Connection, stretch: Stretch) -> Integers:
    """Three rows: each post's minute, its author (-1 if unknown), and 1 if it is negative.

    The posts are in order. The stretch lies within one hour. Pruned posts are left out, as nobody
    can tell any more whether one account wrote them all.
    """
    times = {"start": to_text(from_minute(stretch.start)), "end": to_text(from_minute(stretch.end))}
    posts = np.hstack([_read(connection, query, stretch._asdict() | times) for query in _AUTHORS])
    posts[0] += stretch.start // 60 * 60
    return posts[:, posts[0].argsort(kind="stable")]


def has_pruned(database: Database, wanted: Filter) -> bool:
    """Whether `read_authors` leaves out a stored post of this range."""
    time = results.c.created_at
    within = time >= to_text(wanted.start), time < to_text(wanted.end)
    oldest = select(results.c.text).where(*within).order_by(time).limit(1)  # they go by their age
    series = (oldest.filter_by(keyword=k, source=s) for k, s in read_series(database, wanted))
    return any(text is None for query in series for (text,) in database.read(query))


def _read(
    connection: Connection, query: Select[*tuple[Any, ...]], values: dict[str, Any]
) -> list[Integers]:
    columns = connection.execute(query, values).one()
    return [np.fromstring(column or "", np.int64, sep=",") for column in columns]
