"""What a digest says, whether as a page or as a message."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, tzinfo

from msgspec import Struct
from msgspec.structs import replace

from monitor.config import ThemeSettings
from monitor.insight.alerts.wording import explain
from monitor.insight.caveats import caveats
from monitor.insight.comparison import Comparison, compare_sides
from monitor.insight.gaps import gaps_by_keyword
from monitor.insight.periods import fitting_length, parse_zone
from monitor.insight.themes import Theme, Themes, period_before, read_themes
from monitor.insight.themes.examples import shy_authors
from monitor.insight.totals import (
    KeywordTotals,
    PeriodTotals,
    keyword_totals,
    period_totals,
    time_range,
)
from monitor.records import EVERYTHING, Gap
from monitor.store.database import Database
from monitor.store.read.authors import Author, top_authors
from monitor.store.read.queries import Filter, Result, find_results
from monitor.store.read.sums import read_extent
from monitor.store.state.alerts import Alert, read_alerts
from monitor.store.state.feeds import oldest_first

# So much fits on two sheets.
KEYWORDS = 8
CHARTED = 4  # keywords
EXPLAINED = 2  # keywords
THEMES = 4  # for each side of each, beside the user's own
LISTED = 4  # posts, authors, alerts and gaps
RANKED = 20_000  # posts among which the top authors are looked for

TOLD = 10  # posts that a theme needs to be in the verdict
LEAN = 0.1  # a smaller net, inside its margin, is not given a side


class Standing(Struct):
    name: str
    totals: KeywordTotals
    change: Comparison | None
    sides: dict[str, Themes]  # negative and positive; empty for all but the busiest keywords


class Digest(Struct):
    wanted: Filter
    zone: tzinfo
    extent: tuple[datetime, datetime] | None = None
    posts: int = 0
    keywords: list[Standing] = []  # the busiest first
    more_keywords: int = 0
    by_halves: bool = False  # with no earlier posts, a change is from the first half to the second
    rivals: Comparison | None = None  # the two busiest
    periods: list[PeriodTotals] = []
    top_posts: list[Result] = []
    authors: list[Author] = []
    alerts: list[tuple[Alert, Theme | None]] = []  # the latest
    alert_count: int = 0
    gaps: list[Gap] = []
    caveats: list[str] = []

    @property
    def title(self) -> str:
        names = [keyword.name for keyword in self.keywords] or list(self.wanted.keywords)
        more = len(names[3:]) + self.more_keywords
        return (", ".join(names[:3]) or "No posts") + f" and {more:,} more" * (more > 0)

    @property
    def period(self) -> str:
        if not self.extent:
            return "Posts with no time" if self.posts else "An empty period"
        return f"{self.when(self.extent[0])} to {self.when(self.extent[1])} {self.zone}"

    def when(self, moment: datetime | str) -> str:
        time = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        local = time.astimezone(self.zone) if 1 < time.year < 9999 else time
        return f"{local.day} {local:%b %Y, %H:%M}"

    def verdict(self) -> Iterator[str]:
        """A paragraph for each of the busiest keywords, then one on alerts and gaps."""
        for keyword in self.keywords[:EXPLAINED]:
            yield " ".join([*self._mood(keyword), *_reasons(keyword.sides)])
        if not self.keywords:
            yield "There were no posts in this period."
        events = [f"{_some(self.alert_count, 'alert')} raised."] * (self.alert_count > 0)
        if self.gaps:
            events.append(f"{_some(len(self.gaps), 'gap')} recorded, so some posts are missing.")
        if events:
            yield " ".join(events)

    def _mood(self, keyword: Standing) -> Iterator[str]:
        row, change = keyword.totals, keyword.change
        assert row.net is not None and row.margin is not None
        lean = "positive" if row.net > 0 else "negative"
        unclear = (
            f"leaned {lean}, within the margin" if abs(row.net) >= LEAN else "had no clear lean"
        )
        mood = f"was {lean}" if abs(row.net) > row.margin else unclear
        yield (
            f"The mood on {keyword.name} {mood}: net sentiment {signed(row.net)} ± {row.margin:.2f}"
            f" over {row.posts:,} post{'s' * (row.posts != 1)}."
        )
        since = "from the first half to the second" if self.by_halves else "on the period before"
        if change and change.real:
            way = "rose" if change.difference > 0 else "fell"
            yield f"It {way} by {abs(change.difference):.2f} {since}, which is a real change."
        elif change:
            yield f"There was no clear change {since}."


def signed(number: float) -> str:
    return f"{number:+.2f}".replace("-0.00", "+0.00").replace("-", "−")


def read_digest(
    database: Database, wanted: Filter, tz: str, own: Sequence[ThemeSettings]
) -> Digest:
    """Of the filter, all applies but the sentiments and the confidence."""
    until = wanted.until or (datetime.now(UTC) if period_before(wanted) else None)
    wanted = replace(wanted, sentiments=(), min_confidence=None, until=until)
    rows = [row for row in keyword_totals(database, wanted) if row.net is not None]
    alerts = read_alerts(database, wanted)
    digest = Digest(
        wanted,
        parse_zone(tz),
        time_range(database, wanted),
        posts=sum(row.posts for row in rows),
        more_keywords=len(rows[KEYWORDS:]),
        alerts=[(alert, explain(database, alert, own).theme) for alert in alerts[-LISTED:]],
        alert_count=len(alerts),
        gaps=oldest_first(gaps_by_keyword(database, wanted)),
        caveats=[caveat.message for caveat in caveats(database, wanted, rows)],
    )
    if not rows:
        return digest

    now, before = wanted, period_before(wanted)
    if not (before and keyword_totals(database, before)):
        digest.by_halves, before = True, None
        if lived := read_extent(database, wanted):
            start, end = max(lived[0], wanted.start), min(lived[1], wanted.end)
            middle = start + (end - start) / 2
            now, before = replace(wanted, since=middle), replace(wanted, until=middle)
    for place, row in enumerate(rows[:KEYWORDS]):
        one, sides = {"keywords": [row.keyword]}, {}
        for side in ("negative", "positive") if place < EXPLAINED else ():
            sides[side] = read_themes(
                database, replace(wanted, **one, sentiments=[side]), own, THEMES
            )
        change = None
        if before:
            change = compare_sides(
                database, "now", replace(now, **one), "before", replace(before, **one)
            )
        name = "all posts" if row.keyword == EVERYTHING else row.keyword
        digest.keywords.append(Standing(name, row, change, sides))

    names = [row.keyword for row in rows[:CHARTED]]
    if len(names) > 1:
        a, b = (replace(wanted, keywords=[name]) for name in names[:2])
        digest.rivals = compare_sides(database, names[0], a, names[1], b)
    if digest.extent:
        every = fitting_length(*digest.extent, min(max(rows[:CHARTED][-1].posts // 10, 14), 48))
        charted = replace(wanted, keywords=names)
        digest.periods = period_totals(database, charted, every, digest.zone)
    digest.top_posts = _top_posts(database, wanted)
    heard = top_authors(database, wanted, 10 * LISTED, among=RANKED)
    digest.authors = [a for a in heard if (a.reach or a.followers) and not a.hidden][:LISTED]
    return digest


def _top_posts(database: Database, wanted: Filter) -> list[Result]:
    """One for each author, of those that anyone liked or reposted."""
    originals = replace(wanted, reposts=False, counted=True)
    posts = list(find_results(database, originals, 50 * LISTED, "reach"))
    shy, top = shy_authors(database, posts), dict[object, Result]()
    for post in posts:
        if post.text and (post.likes or post.reposts) and post.author not in shy:
            top.setdefault(post.author or post.text, post)
    return [*top.values()][:LISTED]


def _reasons(sides: dict[str, Themes]) -> Iterator[str]:
    for side, opening in (("negative", "Complaints were"), ("positive", "Praise was")):
        if themes := [theme for theme in sides[side].themes if theme.posts >= TOLD][:2]:
            named = (f"“{t.theme}” ({t.share:.0%}{', rising' * t.rising})" for t in themes)
            yield f"{opening} most often about {' and '.join(named)}."


def _some(count: int, noun: str) -> str:
    return f"One {noun} was" if count == 1 else f"{count:,} {noun}s were"
