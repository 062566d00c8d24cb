"""An even, repeatable sample of stored posts, at a cost that does not grow with their number.

The totals tell in which minute the n-th post lies, so the sample is a set of short runs of posts
that start at evenly spaced ranks.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from msgspec import Struct
from sqlalchemy import Connection, Integer, bindparam, func, select

from monitor.store.database import Database
from monitor.store.read.queries import ONE_SERIES, Filter, read_series
from monitor.store.read.sums import cover_filter, from_millis
from monitor.store.schema import SPANS, UNDATED, results, totals
from monitor.times import to_text

RUN = 20  # posts
SHUFFLE = 65_521  # a prime; ids are scattered below it, to thin out a crowded minute evenly
UNDATED_REACH = 500_000  # of posts with no time, the sample sees this many of the first


class StoredPost(Struct, gc=False):
    id: int
    keyword: str
    source: str
    created_at: str | None
    author: str | None
    url: str | None
    text: str
    sentiment: str
    score: float


class _Period(NamedTuple):
    keyword: str
    source: str
    span: int
    start: int
    stored: int


_PERIODS = (
    select(*totals.c[_Period._fields[:-1]], func.sum(totals.c.stored).cast(Integer))
    .group_by(*totals.c[_Period._fields[:-1]])
    .filter_by(span=bindparam("span"), **ONE_SERIES)
    .where(totals.c.start.between(bindparam("first"), bindparam("last")), totals.c.stored > 0)
    .order_by(totals.c.start)
)
_POSTS = (
    select(*results.c[StoredPost.__struct_fields__])
    .filter_by(**ONE_SERIES)
    .where(results.c.id * 40_493 % SHUFFLE < bindparam("below"))
    .order_by(results.c.created_at, results.c.id)
    .limit(bindparam("count"))
)
_UNDATED = _POSTS.where(results.c.created_at.is_(None))
_DATED = _POSTS.where(
    results.c.created_at >= bindparam("since"), results.c.created_at < bindparam("until")
)


def read_sample(database: Database, wanted: Filter, size: int) -> list[StoredPost]:
    """About `size` posts that have their text, or all if there are no more, in order of arrival."""
    found: dict[int, StoredPost] = {}
    series = read_series(database, wanted)
    with database.reading() as connection:
        periods = [
            period
            for keyword, source in series
            for span, start, end in cover_filter(wanted, grain=60_000)
            for period in _periods(connection, keyword, source, span, start // 1000, end // 1000)
        ]

        def read(period: _Period, count: int, below: int) -> None:
            """Reads on from the period's start, of the posts whose scattered id is `below`."""
            since = to_text(max(from_millis(period.start * 1000), wanted.start))
            bounds = {"since": since, "until": to_text(wanted.end), "count": count, "below": below}
            query = _UNDATED if period.span == UNDATED else _DATED
            rows = connection.execute(query, period._asdict() | bounds).all()
            found.update((row[0], StoredPost(*row)) for row in rows if row.text is not None)

        stored = sum(period.stored for period in periods)
        if stored <= size:
            firsts = {(p.keyword, p.source, p.span == UNDATED): p for p in reversed(periods)}
            for period in firsts.values():
                read(period, size, SHUFFLE)
        else:
            runs = ceil(size / RUN)
            ranks = [(stored * (2 * run + 1) // runs - RUN) // 2 for run in range(runs)]
            for period, hits in Counter(_locate(connection, periods, ranks)).items():
                count = hits * RUN
                read(period, count, ceil(SHUFFLE * count / min(period.stored, UNDATED_REACH)))
    return [found[key] for key in sorted(found)]


def _periods(
    connection: Connection, keyword: str, source: str, span: int, start: int, end: int
) -> list[_Period]:
    values = {"keyword": keyword, "source": source, "span": span, "first": start, "last": end - 1}
    return list(map(_Period._make, connection.execute(_PERIODS, values).all()))


def _locate(
    connection: Connection, periods: Sequence[_Period], ranks: Sequence[int]
) -> Iterator[_Period]:
    """The shortest period that holds the post of each rank. The ranks rise, from 0."""
    waiting, passed = list(reversed(ranks)), 0
    for period in periods:
        inside = []
        while waiting and waiting[-1] < passed + period.stored:
            inside.append(waiting.pop() - passed)
        passed += period.stored
        if inside and period.span > SPANS[0]:
            keyword, source, span, start, _ = period
            shorter = SPANS[SPANS.index(span) - 1]
            parts = _periods(connection, keyword, source, shorter, start, start + span)
            yield from _locate(connection, parts, inside)
        else:
            yield from [period] * len(inside)
