"""Where the digest's chart puts things. Places are percentages, so that it fits any width."""

from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from monitor.app.digest.contents import CHARTED, Digest
from monitor.insight.periods import DAY

TICKS = 4


class Box(NamedTuple):
    x: float
    width: float
    height: float = 100


class Chart(NamedTuple):
    lines: list[tuple[str, list[list[tuple[float, float]]]]]  # a name, and its unbroken runs
    bars: list[Box]
    most: int  # posts in the tallest bar
    gaps: list[Box]
    alerts: list[float]
    ticks: list[tuple[float, str]]


def draw_chart(digest: Digest) -> Chart | None:
    """A period with no post breaks its line, as it has no mood."""
    starts = sorted({row.start.timestamp(): row for row in digest.periods}.items())
    if len(starts) < 2:
        return None
    first, last = starts[0][0], starts[-1][1].end.timestamp()

    def across(moment: datetime) -> float:
        return round(min(max((moment.timestamp() - first) / (last - first), 0), 1) * 100, 2)

    def box(start: datetime, end: datetime, height: float = 100) -> Box:
        return Box(across(start), round(max(across(end) - across(start), 0.3), 2), height)

    lines, volumes = [], dict.fromkeys((start for start, _ in starts), 0)
    for keyword in digest.keywords[:CHARTED]:
        rows = [row for row in digest.periods if row.keyword == keyword.totals.keyword]
        runs = [
            [((across(r.start) + across(r.end)) / 2, 50 - 50 * (r.net or 0)) for r in run]
            for empty, run in groupby(rows, lambda row: row.net is None)
            if not empty
        ]
        lines.append((keyword.name, runs))
        for row in rows:
            volumes[row.start.timestamp()] += row.posts

    most, step = max(volumes.values()) or 1, -(-len(starts) // TICKS)
    ticked = [row.start for _, row in starts[::step]]
    by_day = all((time.hour, time.minute) == (0, 0) for time in ticked)
    form = "%b %Y" if by_day and last - first > (300 * DAY).total_seconds() else "%b"
    return Chart(
        lines,
        [box(row.start, row.end, round(100 * volumes[at] / most, 1)) for at, row in starts],
        most,
        [*dict.fromkeys(box(gap.start, gap.end) for gap in digest.gaps)],
        [across(alert.raised_at) for alert, _ in digest.alerts],
        [(across(t), f"{t.day} {t:{form}}" + f" {t:%H:%M}" * (not by_day)) for t in ticked],
    )
