"""The options that choose posts, whether a terminal, a request or a Python caller gives them."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from monitor.errors import UsageError
from monitor.insight.periods import parse_zone
from monitor.records import LABELS
from monitor.store.read.queries import Filter
from monitor.times import parse_moment

Names = str | Iterable[str] | None
Time = str | date | timedelta | None  # a timedelta is an age


def make_filter(
    keywords: Names,
    source: Names,
    since: Time,
    until: Time,
    tz: str = "UTC",
    sentiment: Names = None,
    min_confidence: float | None = None,
    search: str | None = None,
    *,
    phrases: Names = None,
    lang: Names = None,
    reposts: bool = True,
) -> Filter:
    """A time with no offset is on the clock of `tz`."""
    zone = parse_zone(tz)

    def moment(name: str, time: Time) -> datetime | None:
        if time is None:
            return None
        try:
            now = str(time).lower() == "now"
            return datetime.now(UTC) if now else parse_moment(as_typed(time), zone)
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None

    sentiments = [label.lower() for label in _listed(sentiment)]
    if unknown := set(sentiments).difference(LABELS):
        raise UsageError(f"--sentiment cannot be {unknown.pop()!r}: use {', '.join(LABELS)}")
    langs = [code.partition("-")[0] for code in re.findall(r"[^,\s]+", ",".join(_listed(lang)).lower())]
    if odd := [code for code in langs if not re.fullmatch("[a-z]{2,3}", code)]:
        raise UsageError(f"--lang cannot be {odd[0]!r}: give codes such as en or es,pt")
    return Filter(
        keywords=_listed(keywords),
        sources=_listed(source),
        sentiments=sentiments,
        since=moment("since", since),
        until=moment("until", until),
        min_confidence=min_confidence,
        search=None if search is None else str(search),
        phrases=_listed(phrases),
        langs=[] if "any" in langs else langs,
        reposts=reposts,
    )


def as_typed(time: str | date | timedelta) -> str:
    return f"{time.total_seconds()}s" if isinstance(time, timedelta) else str(time)


def _listed(names: Names) -> list[str]:
    if isinstance(names, Iterable) and not isinstance(names, str):
        return list(map(str, names))
    return [] if names is None else [str(names)]
