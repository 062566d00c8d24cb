"""An alert in words, safe to post in a chat room."""

import re
from collections.abc import Sequence
from datetime import UTC, timedelta, tzinfo
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from monitor.config import ThemeSettings
from monitor.escaping import for_terminal
from monitor.insight.periods import DAY
from monitor.insight.themes import Theme, read_themes
from monitor.insight.themes.examples import typical_posts
from monitor.store.database import Database
from monitor.store.read.queries import FIRST, Filter
from monitor.store.read.samples import StoredPost
from monitor.store.state.alerts import Alert

QUOTED = 200  # characters of a post
_KINDS = {"surge": "surge in volume", "swing": "swing to the negative"}
_LINK = re.compile(r"\b[a-z][a-z0-9+.-]{0,20}://\S*|\bwww\.\S+", re.I)
# Chat services ping on @everyone, <!channel> and the like, and read the rest as markup.
_INERT = str.maketrans(
    {"@": "(at)", "<": "‹", ">": "›", "[": "(", "]": ")", "`": "'", "*": "∗", "\\": "∖"}
)
_ENTITY = re.compile(r"&(?=#?\w+;)")


class Cause(Struct):
    theme: Theme | None  # the one that rose most, if any did
    posts: list[StoredPost]


def title(alert: Alert) -> str:
    return f"{alert.keyword}: {_KINDS[alert.kind]} on {alert.source}"


def figures(alert: Alert, zone: tzinfo = UTC) -> str:
    """Observed against expected."""
    minutes = (alert.raised_at - alert.started_at) // timedelta(minutes=1)
    counted = "authors" if alert.named else "posts"
    raised = alert.raised_at.astimezone(zone)
    return (
        f"{alert.authors:,} {counted} in the {minutes} minutes to {raised:%Y-%m-%d %H:%M %Z}"
        f", against {alert.expected_authors:,.0f} expected;"
        f" {alert.negative:.0%} negative, against {alert.expected_negative:.0%} expected"
    )


def headline(alert: Alert) -> str:
    return f"{title(alert)}: {figures(alert)}"


def explain(database: Database, alert: Alert, own: Sequence[ThemeSettings] = ()) -> Cause:
    """Against the day before it, from what is stored now."""
    window = Filter(
        keywords=[alert.keyword],
        sources=[alert.source],
        since=alert.started_at,
        until=alert.raised_at,
    )
    start = alert.started_at
    day_before = replace(window, since=start - min(DAY, start - FIRST), until=start)
    rising = [
        theme
        for theme in read_themes(database, window, own, earlier=day_before).themes
        if theme.rising and (alert.kind == "surge" or (theme.net or 0) < 0)
    ]
    if theme := max(rising, key=lambda theme: theme.change or 0, default=None):
        return Cause(theme, theme.examples)
    mood = ["negative"] if alert.kind == "swing" else []
    return Cause(None, typical_posts(database, replace(window, sentiments=mood)))


def theme_in_words(theme: Theme) -> str:
    before = theme.share - (theme.change or 0)
    return f"{theme.theme}, in {theme.share:.0%} of posts against {abs(before):.0%} before"


def message(alert: Alert, cause: Cause) -> tuple[str, str]:
    """The title and the body to send."""
    lines = [figures(alert) + "."]
    if cause.theme:
        lines.append(inert(f"Theme: {theme_in_words(cause.theme)}."))
    for post in cause.posts:
        text = inert(post.text[: 5 * QUOTED])
        lines += ["", f"“{text[:QUOTED]}{'…' * (len(text) > QUOTED)}”"]
        if post.url and post.url.startswith("https://") and len(post.url) <= QUOTED:
            lines.append(quote(post.url, safe=":/?=%"))
    return inert(title(alert)), "\n".join(lines)


def inert(text: str) -> str:
    """One line that can ping nobody, and holds no link or markup."""
    return _ENTITY.sub("& ", _LINK.sub("(link)", for_terminal(text))).translate(_INERT)
