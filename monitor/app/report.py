"""Volume and mood per keyword or over time, and what a reader must know beside the rows."""

import logging
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from monitor.app.filters import Names, Time, as_typed, make_filter, with_theme
from monitor.app.keywords import what_is_held
from monitor.config import Settings, load_settings
from monitor.errors import UsageError
from monitor.insight.caveats import caveats
from monitor.insight.gaps import gaps_by_keyword
from monitor.insight.periods import fitting_length, parse_zone
from monitor.insight.totals import (
    PeriodTotals,
    Totals,
    keyword_totals,
    language_totals,
    period_totals,
    time_range,
)
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter
from monitor.times import parse_duration

log = logging.getLogger(__name__)

Table = tuple[tuple[str, ...], Iterator[tuple[object, ...]]]  # the columns, and the rows
FIGURES = ("posts", "stored", "unsure", "negative", "neutral", "positive", "net", "margin", "gap")
DETAILS = ("audited", "repeats", "sampling_margin", "off_topic", "models")
EXPLAINED = ("negative_terms", "negative_posts", "positive_terms", "positive_posts")
THEMES, QUOTES = 5, 3  # for each side
QUICK = 2000  # posts that a quick look at the themes reads


class Side(NamedTuple):
    """What the posts of one mood are about."""

    themes: dict[str, int]  # with the number of their posts
    posts: list[str]
    sampled: bool  # whether those numbers are estimates


def report(
    *,
    keywords: Names = None,
    source: Names = None,
    since: Time = None,
    until: Time = None,
    every: str | timedelta | None = None,
    tz: str = "UTC",
    explain: bool = False,
    search: str | None = None,
    theme: str | None = None,
    lang: Names = None,
    reposts: bool = True,
    by_language: bool = False,
    manifest: bool = False,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> list[dict[str, Any]]:
    """The rows of `monitor report`: one for each keyword, or for each of its periods or languages.

    With `manifest` there is one row, which holds the others and how they were made.
    """
    wanted = make_filter(
        keywords, source, since, until, tz, search=search, lang=lang, reposts=reposts
    )
    settings = load_settings(config, db=db)
    with open_database(settings.db) as database:
        found = Report(database, wanted, settings, every, tz, theme, by_language)
        for note in found.notes():
            log.warning("%s", note)
        return [found.manifest(explain)] if manifest else found.rows(explain)


class Report:
    def __init__(
        self,
        database: Database,
        wanted: Filter,
        settings: Settings,
        every: str | timedelta | None = None,
        tz: str = "UTC",
        theme: str | None = None,
        by_language: bool = False,
    ) -> None:
        self._database, self._settings, self._zone = database, settings, parse_zone(tz)
        self._every = None if every is None else parse_duration(as_typed(every))
        if self._every and by_language:
            raise UsageError("give --every or --by-language, not both; --lang picks one language")
        self._wanted = wanted = with_theme(database, wanted, theme, settings.theme)
        self._totals = keyword_totals(database, wanted)
        self.keywords = [row.keyword for row in self._totals]  # the busiest first
        self._rows: Sequence[Totals] = self._totals
        self._columns: tuple[str, ...]
        self._columns = ("keyword", *FIGURES, "share_of_voice", *DETAILS, "margin_if_audited")
        if self._every:
            self._rows = period_totals(database, wanted, self._every, self._zone)
            self._columns = ("keyword", "start", *FIGURES, *DETAILS)
        elif by_language:
            self._rows = language_totals(database, wanted)
            self._columns = ("keyword", "language", *FIGURES, *DETAILS)

    def table(self, explain: bool, cell: Callable[[list[str]], object] = list) -> Table:
        """`cell` makes one cell of a list of themes or of posts."""
        rows = map(attrgetter(*self._columns), self._rows)
        if explain and self._rows is not self._totals:
            raise UsageError(
                "--explain gives one answer per keyword: leave out --every and --by-language"
            )
        if explain:
            explained = ((*row, *map(cell, self._explained(row[0]))) for row in rows)
            return (*self._columns, *EXPLAINED), explained
        if self._every:
            return self._columns, (
                (row[0], row[1].isoformat().replace("+00:00", "Z"), *row[2:]) for row in rows
            )
        return self._columns, rows

    def rows(self, explain: bool) -> list[dict[str, Any]]:
        columns, rows = self.table(explain)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def manifest(self, explain: bool) -> dict[str, Any]:
        from monitor.app.manifest import read_manifest

        found = read_manifest(self._database, self._wanted, self._settings.min_confidence)
        periods = {"every": self._every and int(self._every.total_seconds()), "tz": str(self._zone)}
        return found | periods | {"rows": self.rows(explain)}

    def notes(self, audits: bool = False) -> Iterator[str]:
        """What the rows leave out. With `audits`, also whether each keyword has been audited."""
        outside = sum(row.posts for row in self._totals) - sum(row.posts for row in self._rows)
        if outside > 0:
            yield (
                f"{outside:,} of the posts fell in no period, having no time or one far from the"
                " rest. --since and --until take in any time."
            )
        if not self._rows and not self._totals:
            yield f"No post fits. {what_is_held(self._database)}"
        # A keyword with no post has no row, which must not pass for a quiet one after an outage.
        gaps = gaps_by_keyword(self._database, replace(self._wanted, until=self._wanted.end))
        if not (self._every and self._rows) and (missed := sorted(gaps.keys() - self.keywords)):
            yield f"Posts about {', '.join(missed)} were missed in that time: see `monitor status`."
        for caveat in caveats(self._database, self._wanted, self._totals, audits):
            yield caveat.message

    def sides(self, keyword: str, quick: bool = False) -> dict[str, Side]:
        size = QUICK if quick else None
        return {label: self._side(keyword, label, size) for label in ("negative", "positive")}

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

    def _side(self, keyword: str, label: str, size: int | None) -> Side:
        from monitor.insight.themes import read_themes  # NumPy is slow to load
        from monitor.insight.themes.examples import typical_posts

        wanted = replace(self._wanted, keywords=[keyword], sentiments=[label])
        found = read_themes(self._database, wanted, self._settings.theme, THEMES, size=size)
        examples = [post for theme in found.themes for post in theme.examples[:1]]
        examples += typical_posts(self._database, wanted) if len(examples) < QUOTES else []
        quotes = list(dict.fromkeys(post.text for post in examples))[:QUOTES]
        return Side({t.theme: t.posts for t in found.themes if t.posts}, quotes, found.sampled)

    def _explained(self, keyword: str) -> Iterator[list[str]]:
        for side in self.sides(keyword).values():
            yield list(side.themes)
            yield side.posts
