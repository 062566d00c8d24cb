"""Adds up posts between any two instants, from the coarsest totals that fit."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Table, bindparam, case, func, select, text

from monitor.records import LABELS
from monitor.sentiment.labels import IRRELEVANT
from monitor.store.database import Database
from monitor.store.read.queries import LAST, ONE_SERIES, Filter, read_series, scan
from monitor.store.read.strays import LONG_SILENCE, NEAR_FUTURE, without_strays
from monitor.store.schema import SCALE, SPANS, UNDATED, results, totals, unsure
from monitor.times import EPOCH, MILLISECOND, to_text

RAGGED = -1  # the span of a piece shorter than a minute, which only the posts themselves can sum
KINDS = (*LABELS, IRRELEVANT)


class Sums(NamedTuple):
    """As the columns of `totals`."""

    negative: int = 0
    neutral: int = 0
    positive: int = 0
    irrelevant: int = 0
    stored: int = 0
    repeats: int = 0
    score: int = 0  # the model's, in parts of SCALE, over all that were judged

    @property
    def posts(self) -> int:
        return self.negative + self.neutral + self.positive

    @property
    def judged(self) -> int:
        """With the irrelevant posts, so that no label changes it."""
        return self.negative + self.neutral + self.positive + self.irrelevant


class Reader(NamedTuple):
    """Posts with the same reader are misread in the same way."""

    model: str
    language: str


ByReader = dict[Reader, Sums]


class Range(NamedTuple):
    """In Unix milliseconds."""

    start: int
    end: int
    undated: bool = False  # whether it takes in the posts that have no time

    @classmethod
    def of(cls, wanted: Filter) -> "Range":
        return cls(
            to_millis(wanted.start), to_millis(wanted.end), not (wanted.since or wanted.until)
        )

    def within(self, other: "Range") -> "Range":
        start, end = max(self.start, other.start), min(self.end, other.end)
        return Range(start, end, self.undated and other.undated)

    def holds(self, millis: int | None) -> bool:
        return self.undated if millis is None else self.start <= millis < self.end

    def pieces(self) -> Iterator["Piece"]:
        yield from cover(self.start, self.end)
        if self.undated:
            yield Piece(UNDATED, 0, 1000)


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
    start, end, undated = Range.of(wanted)
    return Range(start // grain * grain, -(-end // grain) * grain, undated).pieces()


def added(parts: Collection[Sums]) -> Sums:
    return reduce(_plus, parts) if parts else Sums()


def _plus(one: Sequence[int], other: Sequence[int]) -> Sums:
    return Sums._make(map(add, one, other))


def is_topic(wanted: Filter) -> bool:
    """Whether it picks posts by their words, which only stored posts have."""
    return bool(wanted.search or wanted.phrases)


def read_sums(database: Database, wanted: Filter) -> dict[str, Sums]:
    """For each keyword with posts, whatever their words."""
    found = read_ranges(database, replace(wanted, search=None, phrases=()), [Range.of(wanted)])
    return {keyword: added(readers.values()) for (keyword, _), readers in found.items()}


def read_ranges(
    database: Database, wanted: Filter, ranges: Sequence[Range]
) -> dict[tuple[str, int], ByReader]:
    """For each keyword, and each place in `ranges` that has posts. They are in order, and apart.

    Every field of the filter applies, but for sentiments and confidence.
    """
    whole = Range.of(wanted)
    ranges = [each.within(whole) for each in ranges]
    found: dict[tuple[str, int], ByReader] = {}
    read = _from_texts if is_topic(wanted) else _from_counts
    for keyword, place, model, language, *measures in read(database, wanted, ranges):
        if any(measures):
            readers, reader = found.setdefault((keyword, place), {}), Reader(model, language)
            readers[reader] = (
                _plus(readers[reader], measures) if reader in readers else Sums._make(measures)
            )
    return found


def read_measures(
    database: Database, wanted: Filter, by: Sequence[str], measures: Sequence[str]
) -> Sequence[Sequence[Any]]:
    """Any columns of `totals`: those of `by`, then the sums. Times widen to whole minutes."""
    pieces = [(0, piece) for piece in cover_filter(wanted, SPANS[0] * 1000)]
    series = read_series(database, wanted)
    with database.reading() as connection:
        return _from_totals(connection, wanted, series, pieces, by, measures)


def _from_counts(
    database: Database, wanted: Filter, ranges: Sequence[Range]
) -> Iterator[Sequence[Any]]:
    pieces = [(place, piece) for place, each in enumerate(ranges) for piece in each.pieces()]
    whole = [(place, piece) for place, piece in pieces if piece.span != RAGGED]
    series, by = read_series(database, wanted), ("keyword", "piece.column1", *Reader._fields)
    with database.reading() as connection:
        yield from _from_totals(connection, wanted, series, whole, by, Sums._fields)
        for place, piece in pieces:
            if piece.span == RAGGED and series:
                for keyword, *rest in _from_posts(connection, wanted, series, piece):
                    yield keyword, place, *rest


def _from_totals(
    connection: Connection,
    wanted: Filter,
    series: Sequence[tuple[str, str]],
    pieces: Sequence[tuple[int, Piece]],
    by: Sequence[str],
    measures: Sequence[str],
) -> Sequence[Sequence[Any]]:
    if not series or not pieces:
        return ()
    rows = ",".join(f"({n},{span},{a // 1000},{b // 1000})" for n, (span, a, b) in pieces)
    names = _names(wanted, series)
    inside = (
        "totals where span = piece.column2 and start >= piece.column3 and start < piece.column4"
    )
    inside += "".join(f" and {name} in :{name}" for name in names)
    inside += "" if wanted.reposts else " and repost = 0"
    # Each piece must look up its own rows. SQLite keeps the order of a cross join, but PostgreSQL
    # may try every row against every piece unless a subquery fences it in.
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("set local enable_seqscan = off; set local jit = off")
        inside = f"lateral (select * from {inside} offset 0) as inside"
    keys, sums = ",".join(by), ",".join(f"cast(sum({name}) as bigint)" for name in measures)
    query = text(
        f"select {keys}, {sums} from (values {rows}) as piece cross join {inside} group by {keys}"
    )
    query = query.bindparams(*(bindparam(name, expanding=True) for name in names))
    return connection.execute(query, names).all()


def _from_posts(
    connection: Connection, wanted: Filter, series: Sequence[tuple[str, str]], piece: Piece
) -> Iterator[Sequence[Any]]:
    for table in (results, unsure):
        post = table.c
        query = select(post.keyword, post.model, post.language, _kind(table), post.score).where(
            *(post[name].in_(values) for name, values in _names(wanted, series).items()),
            *([] if wanted.reposts else [post.repost == 0]),
            post.created_at >= to_text(from_millis(piece.start)),
            post.created_at < to_text(from_millis(piece.end)),
            post.excluded == 0,
        )
        *keys, score = (posts := query.subquery()).c
        query = select(*keys, func.count(), func.sum(score)).select_from(posts).group_by(*keys)
        rows: Iterable[Sequence[Any]] = connection.execute(query)
        for *key, kind, count, total in rows:
            yield *key, *_sums_of(kind, count, table is results, round(total * SCALE))


def _from_texts(
    database: Database, wanted: Filter, ranges: Sequence[Range]
) -> Iterator[Sequence[Any]]:
    places = [place for place, each in enumerate(ranges) if each.start < each.end]
    starts = [to_text(from_millis(ranges[place].start)) for place in places]
    undated = next((place for place, each in enumerate(ranges) if each.undated), None)
    ends = [to_text(from_millis(max(each.end, each.start))) for each in ranges]

    def place_of(time: str | None) -> int | None:
        if time is None:
            return undated
        after = bisect_right(starts, time)
        return places[after - 1] if after and time < ends[places[after - 1]] else None

    counts = Counter[tuple[Any, ...]]()
    columns = ("created_at", "keyword", *Reader._fields, "repeat", "user_label", "sentiment")
    for page in scan(database, replace(wanted, sentiments=(), min_confidence=None), *columns):
        counts.update((place_of(row[0]), *row[1 : len(columns)]) for row in page)
    for (place, keyword, *reader, repeat, label, sentiment), count in counts.items():
        if place is not None:
            kind = "repeats" if repeat else label or sentiment
            yield keyword, place, *reader, *_sums_of(kind, count, True, 0)


def _kind(table: Table) -> ColumnElement[str]:
    """The field of `Sums` that a post counts in."""
    label = func.coalesce(table.c.user_label, table.c.sentiment)
    return case((table.c.repeat == 1, "repeats"), else_=label).label("kind")


def _sums_of(kind: str, count: int, stored: bool, score: int) -> Sums:
    sums = Sums(stored=count * (stored and kind in LABELS), score=score * (kind in KINDS))
    return sums._replace(**{kind: count})


def _names(wanted: Filter, series: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    """The values that each of these columns may have."""
    keywords, sources = (sorted(set(names)) for names in zip(*series, strict=True))
    languages = {"language": list(wanted.langs)} if wanted.langs else {}
    return {"keyword": keywords, "source": sources, **languages}


def read_extent(database: Database, wanted: Filter) -> tuple[datetime, datetime] | None:
    """From the first minute that has a post to the end of the last, within the filter's times.

    Stray dates are left out: see `without_strays`.
    """
    if not (extent := _whole_extent(database, wanted)):
        return None
    now = datetime.now(UTC)
    if extent[1] - extent[0] <= LONG_SILENCE and extent[1] <= now + NEAR_FUTURE:
        return extent
    days = select(totals.c.start, func.sum(sum(totals.c[label] for label in LABELS))).where(
        totals.c.span == SPANS[-1],
        totals.c.keyword.in_({keyword for keyword, _ in read_series(database, wanted)}),
        totals.c.start > to_millis(extent[0]) // 1000 - SPANS[-1],
        totals.c.start < to_millis(extent[1]) // 1000,
    )
    found = database.read(days.group_by(totals.c.start))
    posts = {from_millis(start * 1000): int(count) for start, count in found}
    if not (kept := without_strays(posts, now, anchored=bool(wanted.since and wanted.since < now))):
        return None
    since, until = max(kept[0], wanted.start), min(kept[1], wanted.end)
    return _whole_extent(database, replace(wanted, since=since, until=until))


def _whole_extent(database: Database, wanted: Filter) -> tuple[datetime, datetime] | None:
    times = [time for extent in read_extents(database, wanted).values() for time in extent]
    return (min(times), max(times)) if times else None


def read_extents(database: Database, wanted: Filter) -> dict[tuple[str, str], list[datetime]]:
    """For each keyword and source, strays and all."""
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
