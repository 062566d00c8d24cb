"""When posts were missed: the recorded gaps, and the outages that are still going on."""

from datetime import UTC, datetime

from msgspec.structs import replace

from monitor.insight.health import WORKING, open_gaps, read_health
from monitor.records import Gap
from monitor.store.coverage import read_gaps_by_keyword
from monitor.store.database import Database
from monitor.store.health import State
from monitor.store.queries import Filter


def gaps_by_keyword(database: Database, wanted: Filter) -> dict[str, list[Gap]]:
    """The gaps that touch the filter's keywords, sources and times.

    A monitor that has ended misses everything since. That shows only if the filter's `until`
    asks about that time, or every report on an old database would run on to today.
    """
    found, now = read_gaps_by_keyword(database, wanted), datetime.now(UTC)
    if not open_gaps(database, wanted, now):
        return found
    followed = {
        keyword
        for source in read_health(database, wanted, now)
        if wanted.until or source.state in (*WORKING, State.DOWN)
        for keyword in source.keywords
    }
    for keyword in followed:
        if ongoing := open_gaps(database, replace(wanted, keywords=[keyword]), now):
            found.setdefault(keyword, []).extend(ongoing)
    return found


def find_gaps(database: Database, wanted: Filter) -> list[Gap]:
    """The same for all of the filter's keywords together, oldest first."""
    found = {gap for gaps in gaps_by_keyword(database, wanted).values() for gap in gaps}
    return sorted(found, key=lambda gap: (gap.start, gap.source, gap.end))
