"""What `run` and `relay` share: the chosen sources, each handed what the database has saved."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from pkgutil import resolve_name
from threading import Event
from typing import Any

from monitor.conditions import USUAL_LAG, position_name
from monitor.config import Settings
from monitor.errors import UsageError
from monitor.records import Outcome
from monitor.sources import KAFKA, SOURCES
from monitor.sources.live import Saved, Source
from monitor.sources.live.clock import Clock
from monitor.sources.live.hub import Hub
from monitor.sources.live.link import Link
from monitor.store.database import Database
from monitor.store.state.feeds import read_positions
from monitor.store.state.health import LIVE_SCOPE, is_followed_elsewhere
from monitor.store.state.spend import SpendLedger
from monitor.times import to_text

log = logging.getLogger(__name__)

PATIENCE = timedelta(days=7).total_seconds()  # for a locked database; `status` shows the stall
MOST_PROBLEMS = 5  # malformed records that are logged in each period
PROBLEMS_PERIOD = 300.0  # seconds

Kinds = Mapping[str, type[Source[Any]]]


def choose_sources(settings: Settings, given: str | Sequence[str] | None) -> Kinds:
    """Refuses what it can before a database is created."""
    if not settings.watch:
        raise UsageError("no keyword to follow: name one, such as acme, or configure a [[watch]]")
    names = [given] if isinstance(given, str) else given or ["bluesky"]
    kinds = {}
    for name in map(str.lower, names):
        if name not in SOURCES:
            raise UsageError(f"{name!r} is not a live source: choose from {', '.join(SOURCES)}")
        kinds[name] = resolve_name(SOURCES[name])
    if KAFKA in kinds and len(kinds) > 1:
        raise UsageError(
            "kafka goes with no other source: send the others there with `monitor relay`"
        )
    for kind in kinds.values():
        kind.read_token()
    return kinds


def open_hub(
    kinds: Kinds, settings: Settings, database: Database, stop: Event, clock: Clock
) -> Hub:
    """Connects nothing yet."""
    saved = Saved(
        database.id,
        (settings.lang, settings.min_confidence),
        partial(read_positions, database, LIVE_SCOPE),
        lambda source: is_followed_elsewhere(database, source, clock.now()),
        SpendLedger(database),
    )
    keywords, positions, sources = [watch.name for watch in settings.watch], saved.positions(), []
    positions = {**positions, **_handed_over(list(kinds), keywords, positions, clock.now())}
    for name, kind in kinds.items():
        link = Link(name, keywords, positions, clock, stop)
        sources.append(kind(settings.section(name, kind.section), settings.watch, link, saved))
    return Hub(sources)


def _handed_over(
    names: Sequence[str], keywords: Sequence[str], saved: Mapping[str, str], now: datetime
) -> dict[str, str]:
    """A keyword that moves to new sources goes on from where the old ones left it."""
    positions: dict[str, str] = {}
    for keyword in keywords:
        known = {s: saved[key] for s in SOURCES if (key := position_name(s, keyword)) in saved}
        left = max(known.values(), default=None)
        if left and left < to_text(now - USUAL_LAG) and known.keys().isdisjoint(names):
            positions |= {position_name(name, keyword): left for name in names}
    return positions


class Counts(dict[str, Counter[Outcome]]):
    """Where each source's records went. A counter is replaced whole, so any thread may read it."""

    def __init__(self, sources: Iterable[str]) -> None:
        super().__init__((source, Counter()) for source in sources)
        self._problems, self._problems_since = 0, time.monotonic()

    def add(self, source: str, outcomes: Mapping[Outcome, int], problems: Sequence[str]) -> None:
        self[source] = self[source] + Counter(outcomes)
        if time.monotonic() > self._problems_since + PROBLEMS_PERIOD:
            self._problems, self._problems_since = 0, time.monotonic()
        for problem in problems[: MOST_PROBLEMS - self._problems]:
            log.warning("%s: skipped a malformed record: %s", source, problem)
            self._problems += 1
