"""Volume and mood per keyword, language and period, over kept and dropped posts alike.

Of a filter, all applies but the sentiments and the confidence. A search or a theme can find only
stored posts.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import chain, pairwise
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from monitor.errors import UsageError
from monitor.insight.allowances import mix_of
from monitor.insight.audit import Audit
from monitor.insight.estimator import UNAUDITED, Estimate, Fit, estimate, margin_with_labels
from monitor.insight.gaps import gaps_by_keyword
from monitor.insight.periods import period_edges
from monitor.records import Gap
from monitor.store.database import Database
from monitor.store.read.queries import Filter, read_keywords
from monitor.store.read.sums import (
    Range,
    Sums,
    added,
    is_topic,
    read_extent,
    read_ranges,
    to_millis,
)
from monitor.store.state.audits import read_rounds

MAX_ROWS = 1_000_000  # periods times keywords
MORE_LABELS = 100


class Totals(Struct, gc=False):
    """With no post there is no mood: the shares, `net` and the margins are None."""

    keyword: str
    posts: int
    stored: int
    unsure: int
    negative: float | None
    neutral: float | None
    positive: float | None
    net: float | None
    margin: float | None  # net ± margin is a 95% interval for what people would say
    gap: bool  # whether posts were missed at some time in it
    sampling_margin: float | None  # the part of it that chance alone accounts for
    audited: int  # random labels among these posts
    repeats: int  # posts that had no say
    off_topic: float | None  # an audit's estimate of the share that is irrelevant
    models: str  # the names of those that scored the posts


class KeywordTotals(Totals):
    share_of_voice: float
    margin_if_audited: float | None  # after MORE_LABELS more; None if that is no narrower


class LanguageTotals(Totals):
    language: str


class PeriodTotals(Totals):
    start: datetime  # in the zone asked for
    end: datetime


class Mood(NamedTuple):
    sums: Sums = Sums()
    estimate: Estimate | None = None
    fit: Fit = UNAUDITED
    audited: int = 0
    models: str = ""


def read_moods(
    database: Database, wanted: Filter, ranges: Sequence[Range]
) -> dict[tuple[str, int], Mood]:
    """For each keyword, and each place in `ranges` that has posts."""
    found, rounds, topic = (
        read_ranges(database, wanted, ranges),
        read_rounds(database),
        is_topic(wanted),
    )
    audits = {k: Audit(database, k, rounds[k]) for k in rounds.keys() & {k for k, _ in found}}
    labelled = {k: (audit.fit, *audit.strata(wanted, ranges)) for k, audit in audits.items()}
    moods = {}
    for (keyword, place), readers in found.items():
        sums = added(readers.values())
        mix = mix_of(readers, sums.judged)
        fit, strata, counts = labelled.get(keyword) or (UNAUDITED, {}, {})
        mood = estimate(sums, mix, fit, strata.get(place, ()), topic) if sums.posts else None
        models = " ".join(sorted({reader.model for reader in mix}))
        moods[keyword, place] = Mood(sums, mood, fit, counts.get(place, 0), models)
    return moods


def keyword_moods(database: Database, wanted: Filter) -> dict[str, Mood]:
    """The keywords that have posts, the busiest first."""
    found = read_moods(database, wanted, [Range.of(wanted)]).items()
    in_order = sorted(found, key=lambda item: (-item[1].sums.posts, item[0]))
    return {keyword: mood for (keyword, _), mood in in_order}


def keyword_totals(database: Database, wanted: Filter) -> list[KeywordTotals]:
    moods, gaps = keyword_moods(database, wanted), gaps_by_keyword(database, wanted)
    everything = sum(mood.sums.posts for mood in moods.values()) or 1
    rows = []
    for keyword, mood in moods.items():
        voice = round(mood.sums.posts / everything, 4)
        if_audited = None if is_topic(wanted) else _margin_if_audited(mood)
        rows.append(KeywordTotals(*_fields(keyword, mood, keyword in gaps, voice, if_audited)))
    return rows


def language_totals(database: Database, wanted: Filter) -> list[LanguageTotals]:
    """By keyword, and then the busiest language first."""
    found, gaps = (
        read_ranges(database, wanted, [Range.of(wanted)]),
        gaps_by_keyword(database, wanted),
    )
    rows = [
        LanguageTotals(*_fields(keyword, mood, keyword in gaps, language))
        for language in {reader.language for readers in found.values() for reader in readers}
        for keyword, mood in keyword_moods(database, replace(wanted, langs=[language])).items()
    ]
    return sorted(rows, key=lambda row: (row.keyword, -row.posts, row.language))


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
    found = read_moods(database, wanted, [Range(*p) for p in pairwise(map(to_millis, edges))])
    local = [edge.astimezone(zone) for edge in edges]
    rows, empty = [], Mood()
    for keyword in keywords:
        missed = _touched(edges, gaps.get(keyword, ()))
        rows += [
            PeriodTotals(*_fields(keyword, found.get((keyword, n), empty), n in missed, *times))
            for n, times in enumerate(pairwise(local))
        ]
    return rows


def time_range(database: Database, wanted: Filter) -> tuple[datetime, datetime] | None:
    """The filter's times. Where one is missing, as far as posts or gaps reach; None if none do."""
    gaps = chain.from_iterable(gaps_by_keyword(database, wanted).values())
    times = [*(read_extent(database, wanted) or ()), *(t for g in gaps for t in (g.start, g.end))]
    start = wanted.since or min(times, default=None)
    end = wanted.until or max(times, default=None)
    return (start, end) if start and end and start < end else None


def _touched(edges: Sequence[datetime], gaps: Sequence[Gap]) -> set[int]:
    return {
        period
        for gap in gaps
        for period in range(bisect_right(edges, gap.start) - 1, bisect_left(edges, gap.end))
    }


def _fields(keyword: str, mood: Mood, gap: bool, *more: object) -> tuple[Any, ...]:
    """Those of `Totals`, and then `more`."""
    sums, found = mood.sums, mood.estimate
    *figures, sampling, off_topic = found[:7] if found else [None] * 7
    counts = sums.posts, sums.stored, sums.posts - sums.stored
    details = sampling, mood.audited, sums.repeats, off_topic, mood.models
    return keyword, *counts, *figures, gap, *details, *more


def _margin_if_audited(mood: Mood) -> float | None:
    if not mood.estimate:
        return None
    expected = margin_with_labels(mood.sums, mood.fit, mood.audited + MORE_LABELS)
    return expected if expected < mood.estimate.margin else None
