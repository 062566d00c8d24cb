"""What `run` and `relay` share: the chosen sources, each handed what the database has saved."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime, timedelta
from functools import partial
from pkgutil import resolve_name
from threading import Event, Timer
from typing import Any

from msgspec.structs import replace

from monitor.app.chores import repeating
from monitor.app.heartbeat import LOOK_EVERY, Conditions, beating
from monitor.app.reloading import SettingsFile
from monitor.conditions import USUAL_LAG, position_name
from monitor.config import Settings, Watch
from monitor.errors import MonitorError, UsageError
from monitor.records import Batch, Outcome
from monitor.sources import KAFKA, SOURCES
from monitor.sources.live import Saved, Source
from monitor.sources.live.hub import Hub
from monitor.sources.live.link import Clock, Link
from monitor.store.database import Database
from monitor.store.read.queries import as_stored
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
    _require(settings.watch)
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


class Following:
    """A monitor's sources. They connect once the first of its `spells` is read."""

    def __init__(
        self, settings: Settings, kinds: Kinds, database: Database, stop: Event, clock: Clock
    ) -> None:
        settings = replace(settings, watch=as_stored(database, settings.watch))
        self.settings, self.database, self.stop = settings, database, stop
        self.counts = {name: Counter[Outcome]() for name in kinds}  # where the records went
        self._clock, self._timed_out = clock, False
        self._problems, self._problems_since = 0, time.monotonic()
        saved = Saved(
            database.id,
            (settings.lang, settings.min_confidence),
            partial(read_positions, database, LIVE_SCOPE),
            lambda source: is_followed_elsewhere(database, source, clock.now()),
            SpendLedger(database),
        )
        positions, sources = self._positions(self.keywords), []
        for name, kind in kinds.items():
            section = settings.section(name, kind.section)
            history = getattr(section, "history", settings.history) or timedelta()
            link = Link(name, self.keywords, positions, clock, stop, history)
            sources.append(kind(section, settings.watch, link, saved))
        self.hub = Hub(sources)

    @property
    def keywords(self) -> list[str]:
        return [watch.name for watch in self.settings.watch]

    @contextmanager
    def at_work(
        self,
        limit: timedelta | None,
        state: Callable[[], Conditions],
        file: SettingsFile | None,
        alerting: bool = False,
    ) -> Iterator[None]:
        """Keeps a heartbeat, follows the file, and stops after `limit`.

        Leave it after the last commit.
        """
        timer = Timer(limit.total_seconds() if limit else 0, self._time_out)
        with (
            closing(self.hub),
            beating(self.database, lambda: self.keywords, state, self.stop, alerting),
            repeating(partial(file.pass_on, self.change), LOOK_EVERY, self.stop)
            if file
            else nullcontext(),
        ):
            if limit:
                timer.start()
            try:
                yield
            finally:
                timer.cancel()
            if self._timed_out and not self.hub.has_connected():
                causes = (f"{name}: {own.detail or 'no answer'}" for name, own in state().items())
                raise MonitorError(f"it never connected, so nothing was read ({'; '.join(causes)})")

    def spells(self) -> Iterator[Iterator[Batch]]:
        """The batches for each set of watches in turn, which `settings` holds meanwhile."""
        while not self.hub.has_ended:
            if self.hub.watches is not self.settings.watch:
                self.settings = replace(self.settings, watch=self.hub.watches)
                log.info("Now watching %s", ", ".join(self.keywords))
            yield self.hub.batches(self.stop)

    def change(self, watches: Sequence[Watch]) -> None:
        """From any thread. Raises UsageError, and changes nothing, if they cannot be followed."""
        _require(watches)
        watches = as_stored(self.database, watches)
        if list(watches) == list(self.hub.wanted):
            log.info("The settings were read again, and the watches are the same")
        else:
            self.hub.change(watches, self._positions([watch.name for watch in watches]))

    def count(self, source: str, outcomes: Mapping[Outcome, int], problems: Sequence[str]) -> None:
        """A counter is replaced whole, so any thread may read it."""
        self.counts[source] = self.counts[source] + Counter(outcomes)
        if time.monotonic() > self._problems_since + PROBLEMS_PERIOD:
            self._problems, self._problems_since = 0, time.monotonic()
        for problem in problems[: MOST_PROBLEMS - self._problems]:
            log.warning("%s: skipped a malformed record: %s", source, problem)
            self._problems += 1

    def _positions(self, keywords: Sequence[str]) -> dict[str, str]:
        saved = read_positions(self.database, LIVE_SCOPE)
        return saved | _handed_over(list(self.counts), keywords, saved, self._clock.now())

    def _time_out(self) -> None:
        self._timed_out = True
        self.stop.set()


def _require(watches: Sequence[Watch]) -> None:
    if not watches:
        raise UsageError("no keyword to follow: name one, such as acme, or configure a [[watch]]")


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
