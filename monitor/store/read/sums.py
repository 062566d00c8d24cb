"""Adds up posts between any two instants, from the coarsest totals that fit."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from operator import add
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select, text

from monitor.records import LABELS
from monitor.store.database import Database
from monitor.store.read.queries import LAST, ONE_SERIES, Filter, read_series
from monitor.store.schema import SPANS, UNDATED, results, totals, unsure
from monitor.times import EPOCH, MILLISECOND, to_text

RAGGED = -1  # the span of a piece shorter than a minute, which only the posts themselves can sum


class Sums(NamedTuple):
    """As the columns of `totals`."""

    negative: int = 0
    neutral: int = 0
    positive: int = 0
    stored: int = 0

    @property
    def posts(self) -> int:
        return self.negative + self.neutral + self.positive


class Piece(NamedTuple):
    """A run of whole periods of one span, in Unix milliseconds."""

    span: int
    start: int
    end: int


def to_millis(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


def from_millis(millis: int) -> datetime:
    return EPOCH + min(millis * MILLISECOND, LAST - EPOCH)


def cover(start: int, end: int, spans: Sequence[int] = SPANS) -> Iterator[Piece]:
    """The fewest pieces that make up the range, in order."""
    if start >= end:
        return
    if not spans:
        yield Piece(RAGGED, start, end)
        return
    size = spans[-1] * 1000
    first, last = -(-start // size) * size, end // size * size
    if first >= last:
        yield from cover(start, end, spans[:-1])
        return
    yield from cover(start, first, spans[:-1])
    yield Piece(spans[-1], first, last)
    yield from cover(last, end, spans[:-1])


def cover_filter(wanted: Filter, grain: int = 1) -> Iterator[Piece]:
    """Its times, widened to whole `grain`s. Posts with no time count unless it has a time."""
    start, end = to_millis(wanted.start), to_millis(wanted.end)
    yield from cover(start // grain * grain, -(-end // grain) * grain)
    if not wanted.since and not wanted.until:
        yield Piece(UNDATED, 0, 1000)


def read_extent(database: Database, wanted: Filter) -> tuple[datetime, datetime] | None:
    """From the first minute that has a post to the end of the last, within the filter's times."""
    times = [time for extent in read_extents(database, wanted).values() for time in extent]
    return (min(times), max(times)) if times else None


def read_extents(database: Database, wanted: Filter) -> dict[tuple[str, str], list[datetime]]:
    """The same for each keyword and source."""
    start = totals.c.start
    since, until = to_millis(wanted.start) // 1000, (to_millis(wanted.end) - 1) // 1000
    minutes = select(start).filter_by(span=SPANS[0], **ONE_SERIES)
    minutes = minutes.where(start > since - SPANS[0], start <= until)
    ends = select(*(minutes.order_by(o).limit(1).scalar_subquery() for o in (start, start.desc())))
    series, found = read_series(database, wanted), {}
    with database.reading() as connection:
        for keyword, source in series:
            first, last = connection.execute(ends, {"keyword": keyword, "source": source}).one()
            if first is not None:
                found[keyword, source] = [from_millis(s * 1000) for s in (first, last + SPANS[0])]
    return found


def read_sums(database: Database, wanted: Filter) -> dict[str, Sums]:
    """For each keyword with posts."""
    found = _add_up(database, wanted, [(0, piece) for piece in cover_filter(wanted)])
    return {keyword: sums for (keyword, _), sums in found.items()}


def read_period_sums(
    database: Database, wanted: Filter, edges: Sequence[datetime]
) -> dict[tuple[str, int], Sums]:
    """For each keyword, and each place in `edges` that starts a period with posts."""
    since, until = to_millis(wanted.start), to_millis(wanted.end)
    pieces = [
        (period, piece)
        for period, (start, end) in enumerate(pairwise(map(to_millis, edges)))
        for piece in cover(max(start, since), min(end, until))
    ]
    return _add_up(database, wanted, pieces)


def _add_up(
    database: Database, wanted: Filter, pieces: Sequence[tuple[int, Piece]]
) -> dict[tuple[str, int], Sums]:
    if not (series := read_series(database, wanted)):
        return {}
    keywords, sources = (sorted(set(names)) for names in zip(*series, strict=True))
    whole = [(period, piece) for period, piece in pieces if piece.span != RAGGED]
    with database.reading() as connection:
        rows = _from_totals(connection, keywords, sources, whole) if whole else ()
        found = {(row[0], row[1]): Sums._make(row[2:]) for row in rows}
        for period, piece in pieces:
            if piece.span == RAGGED:
                for keyword, more in _from_posts(connection, keywords, sources, piece):
                    sums = found.get((keyword, period), Sums())
                    found[keyword, period] = Sums._make(map(add, sums, more))
    return found


def _from_totals(
    connection: Connection, keywords: list[str], sources: list[str], pieces: list[tuple[int, Piece]]
) -> Sequence[Sequence[Any]]:
    rows = ",".join(f"({n},{span},{a // 1000},{b // 1000})" for n, (span, a, b) in pieces)
    inside = (
        "totals where span = piece.column2 and keyword in :keywords and source in :sources"
        " and start >= piece.column3 and start < piece.column4"
    )
    # Each piece must look up its own rows. SQLite keeps the order of a cross join, but PostgreSQL
    # may try every row against every piece unless a subquery fences it in.
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("set local enable_seqscan = off; set local jit = off")
        inside = f"lateral (select * from {inside} offset 0) as inside"
    sums = ",".join(f"cast(sum({name}) as bigint)" for name in Sums._fields)
    query = text(
        f"select keyword, piece.column1, {sums}"
        f" from (values {rows}) as piece cross join {inside} group by 2, 1"
    )
    query = query.bindparams(*(bindparam(name, expanding=True) for name in ("keywords", "sources")))
    return connection.execute(query, {"keywords": keywords, "sources": sources}).all()


def _from_posts(
    connection: Connection, keywords: list[str], sources: list[str], piece: Piece
) -> Iterator[tuple[str, Sums]]:
    for table in (results, unsure):
        post = table.c
        query = select(
            post.keyword,
            *(func.count().filter(post.sentiment == label) for label in LABELS),
            func.count() * int(table is results),
        ).where(
            post.keyword.in_(keywords),
            post.source.in_(sources),
            post.created_at >= to_text(from_millis(piece.start)),
            post.created_at < to_text(from_millis(piece.end)),
        )
        for keyword, *sums in connection.execute(query.group_by(post.keyword)):
            yield keyword, Sums(*sums)
