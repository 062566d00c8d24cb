"""What `monitor report` prints: rows, a small chart, and the themes and posts behind each side."""

import sys
from collections.abc import Iterator
from operator import itemgetter
from shutil import get_terminal_size

from monitor.app.report import Report, Table
from monitor.cli.options import OutputFormat
from monitor.escaping import for_terminal
from monitor.insight.totals import PeriodTotals

BARS, GAP, EMPTY = "▁▂▃▄▅▆▇█", "░", "·"
CHARTED, GLANCED = 10, 3  # keywords
WIDE = 120  # columns
IN_NOTES = ("sampling_margin", "off_topic", "models", "margin_if_audited")
LESSER = ("stored", "unsure", "audited", "repeats")
QUOTED = 160  # characters of a post


def fitted(table: Table, form: OutputFormat) -> Table:
    """A table leaves out what its notes tell, and on a narrow terminal the lesser counts too."""
    if form is not OutputFormat.TABLE:
        return table
    narrow = sys.stdout.isatty() and get_terminal_size().columns < WIDE
    (columns, rows), left_out = table, IN_NOTES + LESSER * narrow
    pick = itemgetter(*(n for n, name in enumerate(columns) if name not in left_out))
    return pick(columns), map(pick, rows)


def explanations(report: Report, asked_for: bool) -> Iterator[str]:
    """Unasked, it takes a quick look at the busiest keywords."""
    for keyword in report.keywords if asked_for else report.keywords[:GLANCED]:
        for label, side in report.sides(keyword, quick=not asked_for).items():
            if side.posts:
                about = "about " * side.sampled
                themes = ", ".join(f"{name} ({about}{n:,})" for name, n in side.themes.items())
                yield ""
                yield for_terminal(f"{keyword}, {label}: {themes or 'no theme stands out'}")
                for text in side.posts:
                    cut = "..." * (len(text) > QUOTED)
                    yield f'  "{for_terminal(text[:QUOTED])}{cut}"'


def charts(report: Report) -> Iterator[str]:
    periods = report.trend(CHARTED, max(get_terminal_size().columns - 30, 10))
    for keyword in report.keywords[:CHARTED]:
        rows = [row for row in periods if row.keyword == keyword]
        nets = [row.net for row in rows if row.net is not None and not row.gap]
        if len(nets) < 2:
            continue
        low, high, most = min(nets), max(nets), max(row.posts for row in rows)
        net = "".join(_mark(row, row.net or 0, low, high) for row in rows)
        volume = "".join(_mark(row, row.posts, 0, most) for row in rows)
        legend = f"  ({GAP} gap)" * any(row.gap for row in rows)
        times = f"{rows[0].start:%Y-%m-%d %H:%M} to {rows[-1].end:%Y-%m-%d %H:%M %Z}"
        yield ""
        yield f"{for_terminal(keyword)}, {times}{legend}"
        yield f"  net    {net}  {low:+.2f} to {high:+.2f}"
        yield f"  posts  {volume}  up to {most:,}"


def _mark(row: PeriodTotals, value: float, low: float, high: float) -> str:
    if row.gap or not row.posts:
        return GAP if row.gap else EMPTY
    return BARS[round((len(BARS) - 1) * ((value - low) / (high - low) if high > low else 0.5))]
