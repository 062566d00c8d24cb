"""Reads stored results, a page at a time, so that a stalled reader holds no snapshot."""

import heapq
import re
from collections.abc import Generator, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Row, Text, bindparam, func, or_, select

from monitor.config import Watch
from monitor.errors import UsageError
from monitor.store.database import Database
from monitor.store.schema import HAS_REACH, REACH, SPANS, UNDATED, counted, results, totals
from monitor.times import to_text

FIRST = datetime.min.replace(tzinfo=UTC)
LAST = datetime.max.replace(tzinfo=UTC, microsecond=999_000)
PAGE = 4000  # rows, at most
HELD = 20_000  # rows in all, while series are merged

Sort = Literal["time", "reach"]
Rows = Sequence[Row[*tuple[Any, ...]]]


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
    user_label: str | None  # a correction, which `sentiment` shows unless it is `irrelevant`
    model_sentiment: str | None  # what the model said, beside a correction
    language: str
    handle: str | None
    likes: int | None
    reposts: int | None
    followers: int | None
    repost: int  # this and the rest are 0 or 1
    reply: int
    repeat: int  # its author had said the same that day
    hidden: int  # its author asks not to be shown to people who are logged out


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
    phrases: Sequence[str] = ()  # a theme's: the post counts, and holds one of them
    langs: Sequence[str] = ()
    reposts: bool = True
    counted: bool = False  # leaves out repeats, and posts labelled irrelevant
    max_id: int | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since >= self.until:
            raise UsageError("the range is empty: `since` must come before `until`")
        if re.search("[\0\ud800-\udfff]", "".join([self.search or "", *self.phrases])):
            raise UsageError("the search holds bytes that are not text")

    @property
    def start(self) -> datetime:
        return self.since or FIRST

    @property
    def end(self) -> datetime:
        return self.until or LAST

    @property
    def narrowed(self) -> bool:
        """Whether it asks for more than keywords, sources and times."""
        bounded = self.min_confidence is not None or self.max_id is not None or not self.reposts
        return bounded or any([self.sentiments, self.search, self.phrases, self.langs])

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


def read_models(database: Database) -> set[str]:
    """Those whose verdicts still stand."""
    names = select(totals.c.model).where(totals.c.span.in_([UNDATED, SPANS[-1]])).distinct()
    return {name for (name,) in database.read(names) if name}


def read_last_id(database: Database) -> int:
    return database.read(select(func.max(results.c.id)))[0][0] or 0


class _Order(NamedTuple):
    """Some of the rows, by a falling key and then by falling id."""

    rows: ColumnElement[bool]
    key: ColumnElement[Any]


_DATED = _Order(results.c.created_at.is_not(None), results.c.created_at)
_UNDATED = _Order(results.c.created_at.is_(None), results.c.id)
_SORTS: dict[Sort, Sequence[_Order]] = {
    "time": (_DATED, _UNDATED),
    "reach": (
        _Order(HAS_REACH, REACH),
        *(_Order(rows & ~HAS_REACH, key) for rows, key in (_DATED, _UNDATED)),
    ),
}


def find_results(
    database: Database, wanted: Filter, limit: int | None = None, sort: Sort = "time"
) -> Generator[Result, None, None]:
    """Streams them, newest first, or by likes plus reposts. Posts with no time come last."""
    yield from (
        Result(*row[: len(COLUMNS)]) for row in find_rows(database, wanted, COLUMNS, limit, sort)
    )


def find_rows(
    database: Database, wanted: Filter, columns: Sequence[str], limit: int | None, sort: Sort
) -> Iterator[Row[*tuple[Any, ...]]]:
    """The same, as rows that start with these columns."""
    series = read_series(database, wanted)
    most = min(PAGE, HELD // max(len(series), 1) + 10)
    first = min((limit or most) // max(len(series), 1) + 1, most)

    def merged(order: _Order) -> Iterator[Row[*tuple[Any, ...]]]:
        # One index serves every filter: each keyword and source is read in order, then merged.
        pages = (_pages(database, wanted, columns, order, one, first, most) for one in series)
        return heapq.merge(*map(chain.from_iterable, pages), key=itemgetter(-2, -1), reverse=True)

    return islice(chain.from_iterable(map(merged, _SORTS[sort])), limit)


def scan(database: Database, wanted: Filter, *columns: str) -> Iterator[Rows]:
    """Pages of every row that fits, in no order. Each row starts with the columns named."""
    for one in read_series(database, wanted):
        for order in _SORTS["time"]:
            yield from _pages(database, wanted, columns, order, one, PAGE, PAGE)


def count_results(database: Database, wanted: Filter, most: int) -> int:
    """Up to `most`. A post that names two keywords counts once."""
    posts: set[object] = set()
    for page in scan(database, wanted, "source", "post_id", "fingerprint"):
        posts.update(map(itemgetter(0, 1, 2), page))
        if len(posts) >= most:
            return most
    return len(posts)


def conditions(database: Database, wanted: Filter) -> list[ColumnElement[bool]]:
    """All that the filter asks of a row but its keyword, source, time and phrases."""
    column = results.c
    asked = [counted(results) if wanted.counted or wanted.phrases else column.excluded == 0]
    if wanted.langs:
        asked.append(column.language.in_(wanted.langs))
    if not wanted.reposts:
        asked.append(column.repost == 0)
    if wanted.sentiments:
        asked.append(column.sentiment.in_(wanted.sentiments))
    if wanted.min_confidence is not None:
        asked.append(column.confidence >= wanted.min_confidence)
    if wanted.max_id is not None:
        asked.append(column.id + 0 <= wanted.max_id)  # + 0 keeps the planner on the time's index
    if wanted.search:
        words = wanted.search.replace("’", "'")
        text = func.replace(column.text, "’", "'", type_=Text) if "'" in words else column.text
        asked.append(database.backend.contains(text, words))
    return asked


def with_phrases(rows: Rows, wanted: Filter, text: int) -> Rows:
    """Those that hold one of the filter's phrases, if it has any, in the column at `text`."""
    if not wanted.phrases:
        return rows
    from monitor.matching.words import phrase_sets  # NumPy is slow to load

    found = phrase_sets((tuple(wanted.phrases),)).find([row[text] or "" for row in rows])
    return list(compress(rows, found[:, 0].tolist()))


def _pages(
    database: Database,
    wanted: Filter,
    columns: Sequence[str],
    order: _Order,
    series: tuple[str, str],
    size: int,
    most: int,
) -> Iterator[Rows]:
    """They double from `size` rows to `most`. Each row ends with its key and its id."""
    time, number = results.c.created_at, results.c.id
    extras = [results.c.text] * bool(wanted.phrases) + [order.key, number]
    query = (
        select(*results.c[tuple(columns)], *(extra.label(None) for extra in extras))
        .filter_by(keyword=series[0], source=series[1])
        .where(order.rows, *conditions(database, wanted))
        .where(*([time >= to_text(wanted.since)] if wanted.since else []))
        .order_by(order.key.desc(), number.desc())
    )
    until = [time < to_text(wanted.until)] if wanted.until else []
    page = query.where(*until)
    while True:
        rows = database.read(page.limit(size))
        yield with_phrases(rows, wanted, -3)
        if len(rows) < size:
            return
        key, last = rows[-1][-2:]
        page = query.where(order.key <= key, or_(order.key < key, number < last))
        # Given two upper bounds on the time, SQLite may start from the wrong one.
        page = page if order.key is time else page.where(*until)
        size = min(2 * size, most)
