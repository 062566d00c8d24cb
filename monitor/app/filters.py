"""The options that choose posts, whether a terminal, a request or a Python caller gives them."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import chain
from numbers import Integral

from msgspec.structs import replace

from monitor.config import ThemeSettings
from monitor.errors import UsageError
from monitor.insight.periods import parse_zone
from monitor.languages import ANY, parse_languages
from monitor.records import LABELS
from monitor.store.database import Database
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

    sentiments = [one_of("--sentiment", label, LABELS) for label in _listed(sentiment)]
    langs = parse_languages(",".join(_listed(lang)) or ANY)
    return Filter(
        keywords=_listed(keywords),
        sources=_listed(source),
        sentiments=sentiments,
        since=moment("since", since),
        until=moment("until", until),
        min_confidence=min_confidence,
        search=None if search is None else str(search),
        phrases=_listed(phrases),
        langs=[] if langs == ANY else langs.split(","),
        reposts=reposts,
    )


def with_theme(
    database: Database, wanted: Filter, name: str | None, own: Sequence[ThemeSettings]
) -> Filter:
    """Narrowed to a theme of the settings, of the filter's posts, or of one side of them."""
    if name is None:
        return wanted
    from monitor.insight.themes import define_themes  # NumPy is slow to load

    sides = [replace(wanted, sentiments=[side]) for side in ("negative", "positive")]
    found = (define_themes(database, posts, own) for posts in [wanted, *sides])
    known = []
    for theme in chain(own, chain.from_iterable(found)):
        if theme.name.casefold() == str(name).strip().casefold():
            return replace(wanted, phrases=theme.phrases)
        known.append(theme.name)
    listed = ", ".join([*dict.fromkeys(known)][:12]) or "none"
    raise UsageError(f"these posts have no theme {name!r}: define it, or pick from: {listed}")


def one_of(option: str, given: object, choices: Sequence[str]) -> str:
    if (choice := str(given).lower()) not in choices:
        raise UsageError(f"{option} cannot be {choice!r}: use {', '.join(choices)}")
    return choice


def check_limit(limit: int | None) -> int | None:
    if limit is not None and not (isinstance(limit, Integral) and 0 <= limit <= 10**15):
        raise UsageError(f"--limit cannot be {limit!r}: give a whole number from 0 to 10^15")
    return limit and int(limit)


def as_typed(time: str | date | timedelta) -> str:
    return f"{time.total_seconds()}s" if isinstance(time, timedelta) else str(time)


def _listed(names: Names) -> list[str]:
    if isinstance(names, Iterable) and not isinstance(names, str):
        return list(map(str, names))
    return [] if names is None else [str(names)]
