"""Volume and mood per keyword and per period, over kept and dropped posts alike.

Of a filter, the keywords, sources and times apply.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import chain

from msgspec import Struct

from monitor.errors import UsageError
from monitor.insight.estimator import estimate
from monitor.insight.gaps import gaps_by_keyword
from monitor.insight.periods import period_edges
from monitor.records import Gap
from monitor.store.database import Database
from monitor.store.read.queries import Filter, read_keywords
from monitor.store.read.sums import Sums, read_extent, read_period_sums, read_sums

MAX_ROWS = 1_000_000  # periods times keywords


class Totals(Struct, gc=False):
    """With no post there is no mood: the shares, `net` and `margin` are None."""

    keyword: str
    posts: int
    stored: int
    unsure: int
    negative: float | None
    neutral: float | None
    positive: float | None
    net: float | None
    margin: float | None  # net ± margin is a 95% interval, for sampling error alone
    gap: bool  # whether posts were missed at some time in it


class KeywordTotals(Totals):
    share_of_voice: float


class PeriodTotals(Totals):
    start: datetime  # in the zone asked for
    end: datetime


def keyword_totals(database: Database, wanted: Filter) -> list[KeywordTotals]:
    """The keywords that have posts, the busiest first."""
    found, gaps = read_sums(database, wanted), gaps_by_keyword(database, wanted)
    everything = sum(sums.posts for sums in found.values())
    return [
        KeywordTotals(keyword, *_figures(sums), keyword in gaps, round(sums.posts / everything, 4))
        for keyword, sums in sorted(found.items(), key=lambda item: (-item[1].posts, item[0]))
    ]


def period_totals(
    database: Database, wanted: Filter, every: timedelta, zone: tzinfo = UTC
) -> list[PeriodTotals]:
    """Every period of `time_range`, empty ones too, by keyword and then by time.

    A period that `since` or `until` cuts counts only the posts inside them.
    """
    if not (extent := time_range(database, wanted)):
        return []
    edges, gaps = period_edges(*extent, every, zone), gaps_by_keyword(database, wanted)
    keywords = sorted({*read_keywords(database, wanted), *gaps})
    if (count := len(keywords) * (len(edges) - 1)) > MAX_ROWS:
        raise UsageError(
            f"that is {count:,} rows, and the limit is {MAX_ROWS:,}:"
            " ask for longer periods, fewer keywords or a shorter range"
        )
    found = read_period_sums(database, wanted, edges)
    local = [edge.astimezone(zone) for edge in edges]
    rows = []
    for keyword in keywords:
        missed = _touched(edges, gaps.get(keyword, ()))
        rows += [
            PeriodTotals(keyword, *_figures(found.get((keyword, n))), n in missed, local[n], end)
            for n, end in enumerate(local[1:])
        ]
    return rows


def time_range(database: Database, wanted: Filter) -> tuple[datetime, datetime] | None:
    """The filter's times. Where one is missing, as far as posts or gaps reach; None if none do."""
    gaps = chain.from_iterable(gaps_by_keyword(database, wanted).values())
    times = [*(read_extent(database, wanted) or ()), *(t for g in gaps for t in (g.start, g.end))]
    start = wanted.since or min(times, default=None)
    end = wanted.until or max(times, default=None)
    return (start, end) if start and end and start < end else None


def _figures(
    sums: Sums | None,
) -> tuple[int, int, int, float | None, float | None, float | None, float | None, float | None]:
    if not sums:
        return 0, 0, 0, None, None, None, None, None
    return sums.posts, sums.stored, sums.posts - sums.stored, *estimate(sums)


def _touched(edges: Sequence[datetime], gaps: Sequence[Gap]) -> set[int]:
    return {
        period
        for gap in gaps
        for period in range(bisect_right(edges, gap.start) - 1, bisect_left(edges, gap.end))
    }
