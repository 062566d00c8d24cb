"""A database at a glance: what it holds, and the periods, gaps, alerts and posts of a range."""

from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from monitor.config import ThemeSettings
from monitor.insight.alerts.wording import explain
from monitor.insight.gaps import gaps_by_keyword, is_running
from monitor.insight.health import SourceHealth, read_health
from monitor.insight.periods import fitting_length, parse_zone
from monitor.insight.themes import Theme
from monitor.insight.totals import PeriodTotals, period_totals, time_range
from monitor.records import Gap
from monitor.store.database import Database
from monitor.store.read.authors import Author, top_authors
from monitor.store.read.queries import (
    Filter,
    Result,
    Sort,
    count_results,
    find_results,
    read_last_id,
    read_series,
)
from monitor.store.read.sums import read_extent, read_sums
from monitor.store.state.alerts import Alert, read_alerts
from monitor.store.state.feeds import oldest_first
from monitor.times import parse_duration

FEWEST_PERIODS, MOST_PERIODS = 30, 75
POSTS_PER_PERIOD = 25  # with fewer, a line shows mostly chance
MOST_COUNTED = 10_000  # posts
AUTHORS, AUTHORS_AMONG = 8, 50_000
EXPLAINED = 5  # alerts


class Status(Struct):
    """What the database holds, and how the monitors that write to it are doing."""

    database: str
    keywords: list[str]
    sources: list[str]
    start: datetime | None  # of the posts that have a time
    end: datetime | None
    running: bool
    health: list[SourceHealth]
    writable: bool  # whether labels may be given here


class Timeline(Struct):
    """Periods by keyword, then by time. The range may cut the first and the last short."""

    start: datetime | None = None
    end: datetime | None = None
    every: int | None = None  # seconds
    periods: list[PeriodTotals] = []
    gaps: list[Gap] = []
    alerts: list[Alert] = []


class Posts(Struct):
    """A page of results. A post that names two keywords has two of them, and counts once."""

    posts: list[Result]
    more: bool  # whether a higher offset would give others
    count: int
    counted_all: bool
    unsure: int  # in the same keywords and times, with no text to list
    last_id: int


class Cause(Struct):
    keyword: str
    raised_at: datetime
    theme: Theme


def read_status(database: Database, writable: bool) -> Status:
    series, health = read_series(database, Filter()), read_health(database)
    keywords, sources = (sorted({names[place] for names in series}) for place in (0, 1))
    start, end = read_extent(database, Filter()) or (None, None)
    running = any(map(is_running, health))
    return Status(database.name, keywords, sources, start, end, running, health, writable)


def read_timeline(database: Database, wanted: Filter, every: str | None, tz: str) -> Timeline:
    length, now = parse_duration(every) if every else None, datetime.now(UTC)
    # While a monitor runs, the quiet since the last post is part of the picture.
    open_ended = not wanted.until and wanted.start < now
    if open_ended and any(map(is_running, read_health(database, wanted, now))):
        wanted = replace(wanted, until=now)
    if not (extent := time_range(database, wanted)):
        return Timeline()
    if not length:
        busiest = max((sums.posts for sums in read_sums(database, wanted).values()), default=0)
        periods = min(max(busiest // POSTS_PER_PERIOD, FEWEST_PERIODS), MOST_PERIODS)
        length = fitting_length(*extent, periods)
    return Timeline(
        *extent,
        every=int(length.total_seconds()),
        periods=period_totals(database, wanted, length, parse_zone(tz)),
        gaps=oldest_first(gaps_by_keyword(database, wanted)),
        alerts=read_alerts(database, wanted),
    )


def read_posts(database: Database, wanted: Filter, sort: Sort, limit: int, offset: int) -> Posts:
    last_id = read_last_id(database) if wanted.max_id is None else wanted.max_id
    wanted = replace(wanted, max_id=last_id)
    found = list(find_results(database, wanted, offset + limit + 1, sort))
    if more := len(found) > offset + limit:
        count = count_results(database, wanted, MOST_COUNTED)
    else:  # which spares a search for a rare word a second reading of everything
        count = len({(result.source, result.post_id, result.text) for result in found})
    unsure = sum(sums.posts - sums.stored for sums in read_sums(database, wanted).values())
    page = found[offset : offset + limit]
    return Posts(page, more, count, count < MOST_COUNTED, unsure, last_id)


def read_authors(database: Database, wanted: Filter) -> list[Author]:
    return top_authors(database, wanted, AUTHORS, among=AUTHORS_AMONG)


def read_causes(database: Database, wanted: Filter, own: Sequence[ThemeSettings]) -> list[Cause]:
    latest = read_alerts(database, wanted)[-EXPLAINED:]
    found = ((alert, explain(database, alert, own).theme) for alert in latest)
    return [Cause(alert.keyword, alert.raised_at, theme) for alert, theme in found if theme]
