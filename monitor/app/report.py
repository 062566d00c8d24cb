"""Volume and mood per keyword or over time, and what a reader must know beside the rows."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from operator import attrgetter
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, astuple, replace

from monitor.app.filters import Names, Time, as_typed, make_filter
from monitor.config import load_settings
from monitor.errors import UsageError
from monitor.insight.gaps import gaps_by_keyword
from monitor.insight.periods import fitting_length, parse_zone
from monitor.insight.terms import Reasons, behind_sides
from monitor.insight.totals import (
    KeywordTotals,
    PeriodTotals,
    Totals,
    keyword_totals,
    period_totals,
    time_range,
)
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter, read_keywords
from monitor.times import parse_duration

Table = tuple[tuple[str, ...], Iterator[tuple[object, ...]]]  # the columns, and the rows
EXPLAINED = ("negative_terms", "negative_posts", "positive_terms", "positive_posts")


def report(
    *,
    keywords: Names = None,
    source: Names = None,
    since: Time = None,
    until: Time = None,
    every: str | timedelta | None = None,
    tz: str = "UTC",
    explain: bool = False,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> list[dict[str, Any]]:
    """The rows of `monitor report`: one for each keyword, or with `every`, keyword and period."""
    wanted = make_filter(keywords, source, since, until, tz)
    with open_database(load_settings(config, db=db).db) as database:
        columns, rows = Report(database, wanted, every, tz).table(explain)
        return [dict(zip(columns, row, strict=True)) for row in rows]


class Report:
    def __init__(
        self, database: Database, wanted: Filter, every: str | timedelta | None, tz: str
    ) -> None:
        self._database, self._wanted, self._zone = database, wanted, parse_zone(tz)
        self._every = None if every is None else parse_duration(as_typed(every))
        self._totals = keyword_totals(database, wanted)
        self._periods = (
            period_totals(database, wanted, self._every, self._zone) if self._every else []
        )
        self.keywords = [row.keyword for row in self._totals]  # the busiest first

    def table(self, explain: bool, cell: Callable[[list[str]], object] = list) -> Table:
        """`cell` makes one cell of a list of terms or of posts."""
        if self._every and explain:
            raise UsageError("--explain gives one answer per keyword: give it or --every, not both")
        if self._every:
            keyword, *names = Totals.__struct_fields__
            figures = attrgetter(*names)
            return (keyword, "start", *names), (
                (row.keyword, row.start.isoformat().replace("+00:00", "Z"), *figures(row))
                for row in self._periods
            )
        if explain:
            rows = (
                (*astuple(row), *map(cell, self._explained(row.keyword))) for row in self._totals
            )
            return (*KeywordTotals.__struct_fields__, *EXPLAINED), rows
        return KeywordTotals.__struct_fields__, map(astuple, self._totals)

    def notes(self) -> Iterator[str]:
        """What the rows leave out."""
        undated = sum(row.posts for row in self._totals) - sum(row.posts for row in self._periods)
        if self._every and undated > 0:
            yield f"{undated:,} of the posts fell in no period, having no time."
        if self._periods:
            return
        if not self._totals:
            held = read_keywords(self._database, Filter())
            named = ", ".join(held[:20]) + ", ..." * (len(held) > 20)
            yield f"No post fits. The keywords are: {named}" if held else "There are no posts yet."
        # A keyword with no post has no row, which must not pass for a quiet one after an outage.
        gaps = gaps_by_keyword(self._database, replace(self._wanted, until=self._wanted.end))
        if missed := sorted(gaps.keys() - self.keywords):
            yield f"Posts about {', '.join(missed)} were missed in that time: see `monitor status`."

    def sides(self, keyword: str) -> dict[str, Reasons]:
        return asdict(behind_sides(self._database, replace(self._wanted, keywords=[keyword])))

    def trend(self, keywords: int, periods: int) -> list[PeriodTotals]:
        """The busiest keywords over time, in about this many periods."""
        wanted = replace(self._wanted, keywords=self.keywords[:keywords])
        if not self.keywords or not (extent := time_range(self._database, wanted)):
            return []
        every = fitting_length(*extent, periods)
        try:
            return period_totals(self._database, wanted, every, self._zone)
        except UsageError:  # a post dated at the calendar's end is no reason to fail the report
            return []

    def _explained(self, keyword: str) -> Iterator[list[str]]:
        for reasons in self.sides(keyword).values():
            yield [term.term for term in reasons.terms]
            yield [post.text for post in reasons.posts]
