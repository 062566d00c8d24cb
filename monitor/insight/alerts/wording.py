"""An alert in words, safe to post in a chat room."""

import re
from datetime import timedelta
from urllib.parse import quote

from monitor.escaping import for_terminal
from monitor.insight.terms import Reasons, behind_change
from monitor.store.database import Database
from monitor.store.read.queries import Filter
from monitor.store.state.alerts import Alert

QUOTED = 200  # characters of a post
_KINDS = {"surge": "surge in volume", "swing": "swing to the negative"}
_LINK = re.compile(r"\b[a-z][a-z0-9+.-]{0,20}://\S*|\bwww\.\S+", re.I)
# Chat services ping on @everyone, <!channel> and the like, and read the rest as markup.
_INERT = str.maketrans(
    {"@": "(at)", "<": "‹", ">": "›", "[": "(", "]": ")", "`": "'", "*": "∗", "\\": "∖"}
)
_ENTITY = re.compile(r"&(?=#?\w+;)")


def title(alert: Alert) -> str:
    return f"{alert.keyword}: {_KINDS[alert.kind]} on {alert.source}"


def figures(alert: Alert) -> str:
    """Observed against expected."""
    minutes = (alert.raised_at - alert.started_at) // timedelta(minutes=1)
    return (
        f"{alert.authors:,} authors in the {minutes} minutes to {alert.raised_at:%Y-%m-%d %H:%M}"
        f" UTC, against {alert.expected_authors:,.0f} expected;"
        f" {alert.negative:.0%} negative, against {alert.expected_negative:.0%} expected"
    )


def headline(alert: Alert) -> str:
    return f"{title(alert)}: {figures(alert)}"


def explain(database: Database, alert: Alert) -> Reasons:
    """The rising terms and a few posts, from what is stored now."""
    window = Filter(
        keywords=[alert.keyword],
        sources=[alert.source],
        since=alert.started_at,
        until=alert.raised_at,
    )
    return behind_change(database, window, negative=alert.kind == "swing")


def message(alert: Alert, reasons: Reasons) -> tuple[str, str]:
    """The title and the body to send."""
    lines = [figures(alert) + "."]
    if reasons.terms:
        lines.append(inert("Rising terms: " + ", ".join(term.term for term in reasons.terms)))
    for post in reasons.posts:
        text = inert(post.text[: 5 * QUOTED])
        lines += ["", f"“{text[:QUOTED]}{'…' * (len(text) > QUOTED)}”"]
        if post.url and post.url.startswith("https://") and len(post.url) <= QUOTED:
            lines.append(quote(post.url, safe=":/?=%"))
    return inert(title(alert)), "\n".join(lines)


def inert(text: str) -> str:
    """One line that can ping nobody, and holds no link or markup."""
    return _ENTITY.sub("& ", _LINK.sub("(link)", for_terminal(text))).translate(_INERT)
