"""A database at a glance: what it holds, and the periods, gaps and alerts of a range."""

from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from monitor.insight.gaps import gaps_by_keyword, is_running
from monitor.insight.health import SourceHealth, read_health
from monitor.insight.periods import fitting_length, parse_zone
from monitor.insight.totals import PeriodTotals, period_totals, time_range
from monitor.records import Gap
from monitor.store.database import Database
from monitor.store.read.queries import Filter, read_series
from monitor.store.read.sums import read_extent
from monitor.store.state.alerts import Alert, read_alerts
from monitor.store.state.feeds import oldest_first
from monitor.times import parse_duration

FITTING_PERIODS = 75


class Status(Struct):
    """What the database holds, and how the monitors that write to it are doing."""

    database: str
    keywords: list[str]
    sources: list[str]
    start: datetime | None  # of the posts that have a time
    end: datetime | None
    running: bool
    health: list[SourceHealth]


class Timeline(Struct):
    """Periods by keyword, then by time. The range may cut the first and the last short."""

    start: datetime | None = None
    end: datetime | None = None
    every: int | None = None  # seconds
    periods: list[PeriodTotals] = []
    gaps: list[Gap] = []
    alerts: list[Alert] = []


def read_status(database: Database) -> Status:
    series, health = read_series(database, Filter()), read_health(database)
    keywords, sources = (sorted({names[place] for names in series}) for place in (0, 1))
    start, end = read_extent(database, Filter()) or (None, None)
    running = any(map(is_running, health))
    return Status(database.name, keywords, sources, start, end, running, health)


def read_timeline(database: Database, wanted: Filter, every: str | None, tz: str) -> Timeline:
    length, now = parse_duration(every) if every else None, datetime.now(UTC)
    # While a monitor runs, the quiet since the last post is part of the picture.
    open_ended = not wanted.until and wanted.start < now
    if open_ended and any(map(is_running, read_health(database, wanted, now))):
        wanted = replace(wanted, until=now)
    if not (extent := time_range(database, wanted)):
        return Timeline()
    length = length or fitting_length(*extent, FITTING_PERIODS)
    return Timeline(
        *extent,
        every=int(length.total_seconds()),
        periods=period_totals(database, wanted, length, parse_zone(tz)),
        gaps=oldest_first(gaps_by_keyword(database, wanted)),
        alerts=read_alerts(database, wanted),
    )
