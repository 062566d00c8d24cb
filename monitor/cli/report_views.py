"""What `monitor report` prints: rows, a small chart, and the terms and posts behind each side."""

import sys
from collections.abc import Iterator, Sequence
from operator import itemgetter
from shutil import get_terminal_size

from monitor.app.report import Report, Table
from monitor.cli.options import OutputFormat
from monitor.escaping import for_terminal
from monitor.insight.totals import PeriodTotals

BARS, GAP, EMPTY = "▁▂▃▄▅▆▇█", "░", "·"
CHARTED = 10  # keywords
WIDE = 110  # columns
QUOTED = 160  # characters of a post


def fitted(table: Table, form: OutputFormat) -> Table:
    """A table on a narrow terminal leaves out the two columns that only split `posts`."""
    narrow = sys.stdout.isatty() and get_terminal_size().columns < WIDE
    if form is not OutputFormat.TABLE or not narrow:
        return table
    columns, rows = table
    pick = itemgetter(*(n for n, name in enumerate(columns) if name not in ("stored", "unsure")))
    return pick(columns), map(pick, rows)


def explanations(report: Report, keywords: Sequence[str]) -> Iterator[str]:
    for keyword in keywords:
        for label, reasons in report.sides(keyword).items():
            if reasons.posts:
                terms = ", ".join(term.term for term in reasons.terms) or "no term stands out"
                yield ""
                yield for_terminal(f"{keyword}, {label}: {terms}")
                for post in reasons.posts:
                    cut = "..." * (len(post.text) > QUOTED)
                    yield f'  "{for_terminal(post.text[:QUOTED])}{cut}"'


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
