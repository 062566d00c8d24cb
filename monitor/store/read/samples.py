"""An even, repeatable sample of stored posts, at a cost that does not grow with their number.

The totals tell in which minute the n-th post lies, so the sample is a set of short runs of posts
that start at evenly spaced ranks.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, starmap
from math import ceil
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, Row, and_, bindparam, func, select

from monitor.store.database import Database
from monitor.store.read.queries import (
    ONE_SERIES,
    Filter,
    Rows,
    conditions,
    read_series,
    scan,
    with_phrases,
)
from monitor.store.read.sums import cover_filter, from_millis
from monitor.store.schema import SPANS, UNDATED, counted, results, totals
from monitor.times import to_text

RUN = 20  # posts, at least
RUNS = 400  # at most
SHUFFLE = 65_521  # a prime; ids are scattered below it, to thin out a crowded minute evenly
UNDATED_REACH = 500_000  # of posts with no time, the sample sees this many of the first


class StoredPost(Struct, gc=False):
    id: int
    keyword: str
    source: str
    post_id: str
    created_at: str | None
    author: str | None
    handle: str | None
    hidden: int
    language: str
    url: str | None
    text: str
    sentiment: str
    score: float


class Sample(NamedTuple):
    """Only what counting needs, column by column. `read_posts` has the rest."""

    ids: list[int]
    texts: list[str]
    sentiments: list[str]
    weight: float  # how many posts each stands for: 1 if these are all
    keywords: frozenset[str]

    def pick(self, size: int) -> list[int]:
        """Some ids, chosen by a hash so that a few new posts change few of them."""
        lots = np.array(self.ids, np.uint64) * 2_654_435_761 % 2**32
        return [self.ids[place] for place in lots.argsort()[:size].tolist()]


class _Period(NamedTuple):
    keyword: str
    source: str
    span: int
    start: int
    stored: int


_COUNTED = ("id", "text", "sentiment")
_IDENTITY = ("source", "post_id", "fingerprint")
_PERIODS = (
    select(totals.c.start, func.sum(totals.c.stored))
    .filter_by(span=bindparam("span"), **ONE_SERIES)
    .where(totals.c.start.between(bindparam("first"), bindparam("last")), totals.c.stored > 0)
    .group_by(totals.c.start)
    .order_by(totals.c.start)
)


def read_sample(database: Database, wanted: Filter, size: int, whole: int = 0) -> Sample:
    """Of about `size` stored posts, those that count, fit and have their text, each post once.

    If the range has no more than `size` or `whole` stored posts, it takes them all.
    """
    series, wanted = read_series(database, wanted), replace(wanted, counted=True)
    with database.reading() as connection:
        periods = [
            period
            for keyword, source in series
            for span, start, end in cover_filter(wanted, grain=60_000)
            for period in _periods(connection, keyword, source, span, start // 1000, end // 1000)
        ]
    keywords = frozenset(period.keyword for period in periods)
    columns = _COUNTED + _IDENTITY * (len(keywords) > 1)
    if (stored := sum(period.stored for period in periods)) <= max(size, whole):
        pages, weight = scan(database, wanted, *columns), 1.0
    else:
        drawn = _draw(database, wanted, columns, periods, size)
        pages = iter([with_phrases([row for row in drawn if row[-1]], wanted, 1)])
        weight = stored / max(len(drawn), 1)
    kept = (row[: len(columns)] for row in chain.from_iterable(pages) if row[1] is not None)
    rows = list({row[3:]: row for row in kept}.values() if len(keywords) > 1 else kept)
    ids, texts, sentiments = (list(map(itemgetter(place), rows)) for place in range(3))
    return Sample(ids, texts, sentiments, weight, keywords)


def read_posts(database: Database, ids: Sequence[int]) -> list[StoredPost]:
    """Those that still have their text, in order of arrival."""
    query = select(*results.c[StoredPost.__struct_fields__]).order_by(results.c.id)
    rows = database.read(query.where(results.c.id.in_(ids), results.c.text.is_not(None)))
    return list(starmap(StoredPost, rows))


def _draw(
    database: Database,
    wanted: Filter,
    columns: tuple[str, ...],
    periods: Sequence[_Period],
    size: int,
) -> Rows:
    """Each row ends with whether it fits the filter."""
    time = results.c.created_at
    posts = (
        select(*results.c[columns], and_(*conditions(database, wanted)))
        .filter_by(**ONE_SERIES)
        .where(counted(results), results.c.id * 40_493 % SHUFFLE < bindparam("below"))
        .order_by(time, results.c.id)
        .limit(bindparam("count"))
    )
    undated = posts.where(time.is_(None))
    dated = posts.where(time >= bindparam("since"), time < to_text(wanted.end))
    stored, run = sum(period.stored for period in periods), max(RUN, size // RUNS)
    runs = ceil(size / run)
    ranks = [(stored * (2 * number + 1) // runs - run) // 2 for number in range(runs)]
    found: dict[int, Row[*tuple[Any, ...]]] = {}
    with database.reading() as connection:
        for period, hits in Counter(_locate(connection, periods, ranks)).items():
            # Reads on from the period's start, of the posts whose scattered id is `below`.
            bounds = {
                "since": to_text(max(from_millis(period.start * 1000), wanted.start)),
                "count": hits * run,
                "below": ceil(SHUFFLE * hits * run / min(period.stored, UNDATED_REACH)),
            }
            query = undated if period.span == UNDATED else dated
            rows = connection.execute(query, period._asdict() | bounds).all()
            found.update((row[0], row) for row in rows)
    return list(found.values())


def _periods(
    connection: Connection, keyword: str, source: str, span: int, start: int, end: int
) -> list[_Period]:
    values = {"keyword": keyword, "source": source, "span": span, "first": start, "last": end - 1}
    rows = connection.execute(_PERIODS, values).all()
    return [_Period(keyword, source, span, start, int(stored)) for start, stored in rows]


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
