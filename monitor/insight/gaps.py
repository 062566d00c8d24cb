"""When posts were missed: the recorded gaps, and the outages that are still going on."""

from datetime import UTC, datetime

from msgspec.structs import replace

from monitor.insight.health import WORKING, open_gaps, read_health
from monitor.insight.periods import MINUTE
from monitor.records import Gap
from monitor.store.database import Database
from monitor.store.read.coverage import read_gaps_by_keyword
from monitor.store.read.queries import Filter
from monitor.store.read.sums import read_extent
from monitor.store.state.health import State


def gaps_by_keyword(database: Database, wanted: Filter) -> dict[str, list[Gap]]:
    """The gaps that touch the filter's keywords, sources and times.

    A source that has ended misses everything since. With no monitor at work and no `until`, that
    counts only as far as other posts reach, or every report on an old database would run to today.
    """
    found, now = read_gaps_by_keyword(database, wanted), datetime.now(UTC)
    if not open_gaps(database, wanted, now):
        return found
    sources = read_health(database, wanted, now)
    horizon = now
    if not wanted.until and not any(source.state in (*WORKING, State.DOWN) for source in sources):
        if not (extent := read_extent(database, wanted)):
            return found
        horizon = min(extent[1] - MINUTE, now)  # the start of the newest post's minute
    for keyword in {keyword for source in sources for keyword in source.keywords}:
        for gap in open_gaps(database, replace(wanted, keywords=[keyword]), now):
            if gap.start < horizon:
                end = min(gap.end, horizon + MINUTE)
                found.setdefault(keyword, []).append(replace(gap, end=end))
    return found


def find_gaps(database: Database, wanted: Filter) -> list[Gap]:
    """The same for all of the filter's keywords together, oldest first."""
    found = {gap for gaps in gaps_by_keyword(database, wanted).values() for gap in gaps}
    return sorted(found, key=lambda gap: (gap.start, gap.source, gap.end))
