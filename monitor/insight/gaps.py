"""When posts were missed: the recorded gaps, and the outages that are still going on."""

from datetime import UTC, datetime

from msgspec.structs import replace

from monitor.insight.health import RUNNING, SourceHealth, open_gaps, read_health
from monitor.insight.periods import MINUTE
from monitor.records import Gap
from monitor.sources import KAFKA
from monitor.store.database import Database
from monitor.store.read.queries import Filter
from monitor.store.read.sums import read_extent
from monitor.store.state.feeds import read_gaps_by_keyword


def is_running(source: SourceHealth) -> bool:
    return source.state in RUNNING


def gaps_by_keyword(database: Database, wanted: Filter) -> dict[str, list[Gap]]:
    """The gaps that touch the filter's keywords, sources and times.

    A source that has ended misses everything since. With no monitor at work and no `until`, that
    counts only as far as other posts reach, or every report on an old database would run to today.
    """
    # Kafka carries every platform, so what it lost concerns them all.
    carriers = replace(wanted, sources=[*wanted.sources, KAFKA]) if wanted.sources else wanted
    found, now = read_gaps_by_keyword(database, carriers), datetime.now(UTC)
    if not open_gaps(database, wanted, now):
        return found
    sources = read_health(database, wanted, now)
    horizon = now
    if not wanted.until and not any(map(is_running, sources)):
        if not (extent := read_extent(database, wanted)):
            return found
        horizon = min(extent[1] - MINUTE, now)  # the start of the newest post's minute
    for keyword in {keyword for source in sources for keyword in source.keywords}:
        for gap in open_gaps(database, replace(wanted, keywords=[keyword]), now):
            if gap.start < horizon:
                end = min(gap.end, horizon + MINUTE)
                found.setdefault(keyword, []).append(replace(gap, end=end))
    return found
