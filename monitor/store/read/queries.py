"""Reads stored results."""

import heapq
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import chain, islice, starmap
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Select, Text, bindparam, func, select

from monitor.config import Watch
from monitor.errors import UsageError
from monitor.store.database import Database
from monitor.store.schema import SPANS, UNDATED, models, results, totals
from monitor.times import to_text

FIRST = datetime.min.replace(tzinfo=UTC)
LAST = datetime.max.replace(tzinfo=UTC, microsecond=999_000)


class Result(Struct, gc=False):
    """A row of the table `results`. Pruning erases its text, author and link."""

    id: int
    keyword: str
    source: str
    post_id: str
    created_at: str | None
    author: str | None
    lang: str | None
    url: str | None
    text: str | None
    sentiment: str
    confidence: float
    score: float
    model: str


COLUMNS = Result.__struct_fields__
ONE_SERIES: dict[str, Any] = {"keyword": bindparam("keyword"), "source": bindparam("source")}


class Filter(Struct, frozen=True, kw_only=True):
    """What is left empty admits everything. Names match in any letter case; `until` is excluded."""

    keywords: Sequence[str] = ()
    sources: Sequence[str] = ()
    sentiments: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None
    min_confidence: float | None = None
    search: str | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since >= self.until:
            raise UsageError("the range is empty: `since` must come before `until`")
        if re.search("[\0\ud800-\udfff]", self.search or ""):
            raise UsageError("the search holds bytes that are not text")

    @property
    def start(self) -> datetime:
        return self.since or FIRST

    @property
    def end(self) -> datetime:
        return self.until or LAST

    def admits(self, keyword: str, source: str) -> bool:
        return all(
            not names or name.casefold() in map(str.casefold, names)
            for name, names in ((keyword, self.keywords), (source, self.sources))
        )


def read_series(database: Database, wanted: Filter) -> list[tuple[str, str]]:
    """The pairs of keyword and source that have posts and that the filter admits."""
    pairs = select(totals.c.keyword, totals.c.source).where(totals.c.span.in_([UNDATED, SPANS[-1]]))
    return sorted((k, s) for k, s in database.read(pairs.distinct()) if wanted.admits(k, s))


def as_stored(database: Database, watches: Sequence[Watch]) -> tuple[Watch, ...]:
    """Spells each watch's name as the database does, so that `ACME` adds to `acme`."""
    stored = {keyword.casefold(): keyword for keyword in read_keywords(database, Filter())}
    return tuple(replace(w, name=stored.get(w.name.casefold(), w.name)) for w in watches)


def read_keywords(database: Database, wanted: Filter) -> list[str]:
    return sorted({keyword for keyword, _ in read_series(database, wanted)})


def find_results(
    database: Database, wanted: Filter, limit: int | None = None
) -> Generator[Result, None, None]:
    """Streams them, newest first. Posts with no time come last."""
    query, series = _filtered(database, wanted).limit(limit), read_series(database, wanted)
    time, newest_first = results.c.created_at, results.c.id.desc()
    dated = query.where(time.is_not(None)).order_by(time.desc(), newest_first)
    undated = query.where(time.is_(None)).order_by(newest_first)
    with database.reading() as connection, ExitStack() as cursors:

        def merged(part: Select[*tuple[Any, ...]], *order: str) -> Iterator[Result]:
            # One index serves every filter: each keyword and source is read in order, then merged.
            part = part.execution_options(stream_results=True, max_row_buffer=200)
            rows = (connection.execute(part, {"keyword": k, "source": s}) for k, s in series)
            streams = [starmap(Result, cursors.enter_context(each)) for each in rows]
            yield from heapq.merge(*streams, key=attrgetter(*order), reverse=True)

        yield from islice(chain(merged(dated, "created_at", "id"), merged(undated, "id")), limit)


def read_models(database: Database) -> set[str]:
    return {row.name for row in database.read(select(models))}


def _filtered(database: Database, wanted: Filter) -> Select[*tuple[Any, ...]]:
    column = results.c
    query = select(*column[COLUMNS]).filter_by(**ONE_SERIES)
    if wanted.sentiments:
        query = query.where(column.sentiment.in_(wanted.sentiments))
    if wanted.since:
        query = query.where(column.created_at >= to_text(wanted.since))
    if wanted.until:
        query = query.where(column.created_at < to_text(wanted.until))
    if wanted.min_confidence is not None:
        query = query.where(column.confidence >= wanted.min_confidence)
    if wanted.search:
        words = wanted.search.replace("’", "'")
        text = func.replace(column.text, "’", "'", type_=Text) if "'" in words else column.text
        query = query.where(database.backend.contains(text, words))
    return query
