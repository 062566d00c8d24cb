"""What `monitor report` prints: rows, a small chart, and the terms and posts behind each side."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from operator import attrgetter, itemgetter
from shutil import get_terminal_size

from msgspec.structs import replace

from monitor.cli.options import OutputFormat
from monitor.cli.output import Row
from monitor.errors import UsageError
from monitor.escaping import for_terminal
from monitor.insight.gaps import gaps_by_keyword
from monitor.insight.periods import fitting_length
from monitor.insight.terms import Reasons, behind_sides
from monitor.insight.totals import KeywordTotals, PeriodTotals, Totals, period_totals, time_range
from monitor.store.database import Database
from monitor.store.read.queries import Filter
from monitor.store.read.sums import LAST, read_keywords

Rows = tuple[Sequence[str], Iterable[Row]]  # the columns first

BARS, GAP, EMPTY = "▁▂▃▄▅▆▇█", "░", "·"
CHARTED = 10  # keywords
WIDE = 110  # columns
QUOTED = 160  # characters of a post


def keyword_rows(totals: Sequence[KeywordTotals]) -> Rows:
    columns = KeywordTotals.__struct_fields__
    return columns, map(attrgetter(*columns), totals)


def period_rows(periods: Sequence[PeriodTotals]) -> Rows:
    keyword, *columns = Totals.__struct_fields__
    figures = attrgetter(*columns)
    return (keyword, "start", *columns), (
        (row.keyword, row.start.isoformat().replace("+00:00", "Z"), *figures(row))
        for row in periods
    )


def fitted(rows: Rows, form: OutputFormat) -> Rows:
    """A table on a narrow terminal leaves out the two columns that only split `posts`."""
    narrow = sys.stdout.isatty() and get_terminal_size().columns < WIDE
    if form is not OutputFormat.TABLE or not narrow:
        return rows
    columns, cells = rows
    pick = itemgetter(*(n for n, name in enumerate(columns) if name not in ("stored", "unsure")))
    return pick(columns), map(pick, cells)


def explained_rows(
    database: Database, wanted: Filter, totals: Sequence[KeywordTotals], form: OutputFormat
) -> Rows:
    def cells(keyword: str) -> Iterator[object]:
        for _, reasons in _sides(database, wanted, keyword):
            for items in ([t.term for t in reasons.terms], [p.text for p in reasons.posts]):
                yield "\n".join(items) if form is OutputFormat.CSV else items

    columns, rows = keyword_rows(totals)
    added = ("negative_terms", "negative_posts", "positive_terms", "positive_posts")
    return (*columns, *added), ((*row, *cells(str(row[0]))) for row in rows)


def explanations(database: Database, wanted: Filter, keywords: Sequence[str]) -> Iterator[str]:
    for keyword in keywords:
        for label, reasons in _sides(database, wanted, keyword):
            if reasons.posts:
                terms = ", ".join(term.term for term in reasons.terms) or "no term stands out"
                yield ""
                yield for_terminal(f"{keyword}, {label}: {terms}")
                for post in reasons.posts:
                    cut = "..." * (len(post.text) > QUOTED)
                    yield f'  "{for_terminal(post.text[:QUOTED])}{cut}"'


def charts(
    database: Database, wanted: Filter, keywords: Sequence[str], zone: tzinfo
) -> Iterator[str]:
    wanted = replace(wanted, keywords=keywords[:CHARTED])
    if not keywords or not (extent := time_range(database, wanted)):
        return
    every = fitting_length(*extent, max(get_terminal_size().columns - 30, 10))
    try:
        periods = period_totals(database, wanted, every, zone)
    except UsageError:  # a post dated at the calendar's end is no reason to fail the report
        return
    for keyword in wanted.keywords:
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


def nothing_found(database: Database) -> str:
    if not (keywords := read_keywords(database, Filter())):
        return "There are no posts yet."
    named = ", ".join(keywords[:20]) + ", ..." * (len(keywords) > 20)
    return f"No post fits. The keywords are: {named}"


def unseen(database: Database, wanted: Filter, shown: Sequence[str]) -> str | None:
    """A keyword with no post has no row, which must not pass for a quiet one after an outage."""
    gaps = gaps_by_keyword(database, replace(wanted, until=wanted.until or LAST))
    if missed := sorted(gaps.keys() - shown):
        return f"Posts about {', '.join(missed)} were missed in that time: see `monitor status`."
    return None


def _sides(database: Database, wanted: Filter, keyword: str) -> list[tuple[str, Reasons]]:
    sides = behind_sides(database, replace(wanted, keywords=[keyword]))
    return [("negative", sides.negative), ("positive", sides.positive)]


def _mark(row: PeriodTotals, value: float, low: float, high: float) -> str:
    if row.gap or not row.posts:
        return GAP if row.gap else EMPTY
    return BARS[round((len(BARS) - 1) * ((value - low) / (high - low) if high > low else 0.5))]
