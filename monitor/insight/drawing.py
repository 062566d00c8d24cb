"""Draws the next random posts for an audit, from as much of a range as has a fair sample."""

from collections.abc import Sequence
from datetime import UTC, datetime

from monitor.errors import UsageError
from monitor.insight.audit import Audit
from monitor.store.database import Database
from monitor.store.read.queries import Filter, read_series
from monitor.store.read.sums import Range, read_extent, read_ranges, to_millis
from monitor.store.state import audits
from monitor.store.state.audits import Candidate, Round

NEGLIGIBLE = 0.01  # a share of the posts that is too small to bias a sample which lacks them
FEW = 30  # so many sure posts may follow the last dropped one by chance
MINUTE, LONG = 60_000, 6_000_000  # milliseconds
UNSAMPLED = (
    "the posts that were dropped as unsure kept no text (they are from release 0.1.0, or"
    " `audit_sample` was off), and the rest alone would mislead. Replaying the file again fills it"
)


def draw(database: Database, keyword: str, wanted: Filter, size: int) -> None:
    """Draws up to `size` more posts. Of the filter, only the times apply."""
    wanted = Filter(keywords=[keyword], since=wanted.since, until=wanted.until)
    rounds = audits.read_rounds(database).get(keyword, [])
    audit, span = Audit(database, keyword, rounds), _fair_range(database, wanted)
    if not _count(database, wanted, Range.of(wanted)):
        raise UsageError(f"{keyword} has no post in that range")
    if not (posts := _count(database, wanted, span)):
        raise UsageError(f"{keyword} has no fair sample to audit: {UNSAMPLED}")
    taken = {each.key for each in audit.draws}
    while True:
        lowest = _lowest(database, wanted, span, posts, size + len(taken))
        found = [c for c in lowest if c.key not in taken and not audit.has_passed(c.lot, c.millis)]
        if all(each.text is not None for each in found[:size]):
            break
        span = _after_pruned(span, found[:size])
        if not (posts := _count(database, wanted, span)):
            raise UsageError(f"{keyword} has no fair sample to audit: its texts were pruned")
    if found:
        audits.save_round(database, keyword, Round(len(rounds) + 1, span, posts), found[:size])


def _fair_range(database: Database, wanted: Filter) -> Range:
    """The times of the posts, from after the last dropped ones that had no chance to be drawn."""
    span = Range.of(wanted)
    start, end = map(to_millis, extent) if (extent := read_extent(database, wanted)) else (0, 0)
    span, now = span.within(Range(start, end, undated=True)), to_millis(datetime.now(UTC))
    if span.end - MINUTE <= now < span.end:  # more posts are yet to come in this minute
        span = span._replace(end=now)
    if span.end - span.start > LONG:  # whole minutes are quicker to add up
        span = Range(-(-span.start // MINUTE) * MINUTE, span.end // MINUTE * MINUTE, span.undated)
    dated, undated = audits.count_unsampled(database, wanted)
    start, most = span.start, NEGLIGIBLE * _count(database, wanted, span)
    if dated > most:
        start = audits.read_end_of_unsampled(database, read_series(database, wanted), span)
        if _count(database, wanted, Range(start, span.end)) < FEW:
            start = span.end
    return Range(min(start, span.end), span.end, span.undated and undated <= most)


def has_fair_sample(database: Database, keyword: str, wanted: Filter) -> bool:
    wanted = Filter(keywords=[keyword], since=wanted.since, until=wanted.until)
    if not any(audits.count_unsampled(database, wanted)):
        return True
    return bool(_count(database, wanted, _fair_range(database, wanted)))


def _count(database: Database, wanted: Filter, span: Range) -> int:
    found = read_ranges(database, wanted, [span]).values()
    return sum(sums.judged for readers in found for sums in readers.values())


def _lowest(
    database: Database, wanted: Filter, span: Range, posts: int, count: int
) -> list[Candidate]:
    """Enough lots for `count` posts, but none so high that dropped posts would be missing."""
    sampled = audits.read_sampled_share(database, wanted.keywords[0], span)
    below = min((1.5 * count + 50) / posts, sampled)
    return audits.read_candidates(database, read_series(database, wanted), span, below)


def _after_pruned(span: Range, drawn: Sequence[Candidate]) -> Range:
    """Texts are pruned from the oldest on."""
    times = [each.millis for each in drawn if each.text is None]
    start = max((time + 1 for time in times if time is not None), default=span.start)
    return Range(start, span.end, span.undated and None not in times)
