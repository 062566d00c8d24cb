"""The periods, gaps and alerts of a range, which the chart and its export share."""

from datetime import UTC, datetime

from msgspec.structs import replace

from monitor.insight.gaps import find_gaps
from monitor.insight.health import WORKING, SourceHealth, read_health
from monitor.insight.periods import fitting_length
from monitor.insight.totals import period_totals, time_range
from monitor.store.database import Database
from monitor.store.state.alerts import read_alerts
from monitor.store.state.health import State
from monitor.times import parse_duration
from monitor.web.parameters import Periods
from monitor.web.replies import Timeline

FITTING_PERIODS = 75


def read_timeline(database: Database, asked: Periods) -> Timeline:
    wanted, now = asked.filter(), datetime.now(UTC)
    every = parse_duration(asked.every) if asked.every else None
    # While a monitor runs, the quiet since the last post is part of the picture.
    open_ended = not wanted.until and (not wanted.since or wanted.since < now)
    if open_ended and any(map(is_running, read_health(database, wanted, now))):
        wanted = replace(wanted, until=now)
    if not (extent := time_range(database, wanted)):
        return Timeline()
    every = every or fitting_length(*extent, FITTING_PERIODS)
    return Timeline(
        *extent,
        every=int(every.total_seconds()),
        periods=period_totals(database, wanted, every, asked.zone),
        gaps=find_gaps(database, wanted),
        alerts=read_alerts(database, wanted),
    )


def is_running(source: SourceHealth) -> bool:
    return source.state in (*WORKING, State.DOWN)
