"""A source's bounded queue. A position leaves it with or after the events that it passes."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from monitor.conditions import Condition, State, position_name
from monitor.records import Batch, Checkpoint, Event, Gap
from monitor.times import to_text

log = logging.getLogger(__name__)

CAPACITY = 10_000  # events
STUCK_AFTER = 30.0  # seconds with a full queue
LONGEST_NAP = 30.0  # seconds; timers stand still while a laptop sleeps, and the date does not
SLOW_START = timedelta(minutes=1)
NEVER = datetime.min.replace(tzinfo=UTC)


class Clock:
    """The time that sources go by. Tests pass one that needs no waiting."""

    def now(self) -> datetime:
        return datetime.now(UTC)

    def wait_until(self, moment: datetime, stop: threading.Event) -> None:
        while (left := (moment - self.now()).total_seconds()) > 0:
            if stop.wait(min(left, LONGEST_NAP)):
                return


class Closed(Exception):
    """The monitor is stopping. What was not queued is read again at the next start."""


class Link:
    """Between one source's threads and the hub.

    A keyword is *covered* up to a time if each earlier post was queued or lies in a gap.
    """

    def __init__(
        self,
        source: str,
        keywords: Sequence[str],
        saved: Mapping[str, str],
        clock: Clock,
        stop: threading.Event,
    ) -> None:
        self.source, self.keywords, self.clock = source, keywords, clock
        self.stop = stop  # the monitor's; `closed` follows once the pipeline has room
        self.started = clock.now()
        self.condition = Condition(State.CONNECTING)
        self.closed = threading.Event()
        self._lock = threading.RLock()
        self._room = threading.Condition(self._lock)
        self._events: list[Event] = []
        self._checkpoint = Checkpoint(source)
        self._ready: list[Batch] = []
        self._hang_ups: list[Callable[[], object]] = []
        self._positions = dict(saved)
        # One time for all keywords spares a busy feed a step per keyword for each event.
        self._all_covered = NEVER

    def put(self, events: Iterable[Event], covered: datetime = NEVER) -> None:
        """Waits for room. If the server hangs up meanwhile, the position brings the rest back."""
        with self._lock:
            if len(self._events) >= CAPACITY:
                self._wait_for_room()
            if self.closed.is_set():
                raise Closed
            self._events += events
            self._all_covered = max(self._all_covered, covered)

    def send(self, batch: Batch) -> None:
        """In place of `put`, for a source that makes its own batches and bounds their number."""
        with self._lock:
            self._ready.append(batch)

    def covered(self, keyword: str) -> datetime | None:
        """None for a keyword that was never followed here."""
        with self._lock:
            saved = self.cursor(keyword)
            moment = max(datetime.fromisoformat(saved) if saved else NEVER, self._all_covered)
        return moment if moment > NEVER else None

    def begin(self, moment: datetime) -> None:
        """Starts the cover of keywords that have none."""
        for keyword in self.keywords:
            if not self.covered(keyword):
                self.cover(keyword, self.started if moment > self.started + SLOW_START else moment)
                self.miss(keyword, moment, "not yet connected")

    def cover(self, keyword: str, moment: datetime) -> None:
        with self._lock:
            if moment > (self.covered(keyword) or NEVER):
                self.save_cursor(keyword, "", to_text(moment))

    def miss(self, keyword: str, until: datetime, cause: str) -> None:
        """Gives up on the keyword's posts from where it is covered up to `until`."""
        with self._lock:
            start = self.covered(keyword)
            if start and to_text(start) < to_text(until):
                self.note_gap(keyword, start, until, cause)
                self.cover(keyword, until)

    def note_gap(self, keyword: str, start: datetime, end: datetime, cause: str) -> None:
        with self._lock:
            self._checkpoint.gaps.append(Gap(self.source, start, end, cause, keyword))
        period = f"from {start:%F %T} to {end:%F %T} UTC"
        log.warning("%s: missed posts about %s %s: %s", self.source, keyword, period, cause)

    def cursor(self, keyword: str, name: str = "") -> str | None:
        return self._positions.get(position_name(self.source, keyword, name))

    def save_cursor(self, keyword: str, name: str, value: str) -> None:
        key = position_name(self.source, keyword, name)
        with self._lock:
            if self._positions.get(key) != value:
                self._positions[key] = self._checkpoint.positions[key] = value

    def report(self, state: State) -> None:
        if state is not self.condition.state:
            self.condition = Condition(state)
            log.info("%s: %s", self.source, state.value)

    @contextmanager
    def interruptible(self, hang_up: Callable[[], object]) -> Iterator[None]:
        """`hang_up` wakes whoever is blocked on a socket, once the link or this block closes."""
        with self._lock:
            if self.closed.is_set():
                raise Closed
            self._hang_ups.append(hang_up)
        try:
            yield
        finally:
            with self._lock:
                self._hang_ups.remove(hang_up)
            _try(hang_up)

    def take(self) -> list[Batch]:
        with self._lock:
            if self._all_covered > NEVER:
                moment = to_text(self._all_covered)
                for keyword in self.keywords:
                    self.save_cursor(keyword, "", max(self.cursor(keyword) or "", moment))
            batches, self._ready = self._ready, []
            if self._events or self._checkpoint.positions or self._checkpoint.gaps:
                batches.append(Batch(self._events, self._checkpoint))
                self._events, self._checkpoint = [], Checkpoint(self.source)
                self._room.notify_all()
            return batches

    def close(self) -> None:
        with self._lock:
            self.closed.set()
            self._room.notify_all()
            for hang_up in self._hang_ups:
                _try(hang_up)

    def _wait_for_room(self) -> None:
        def has_room() -> bool:
            return len(self._events) < CAPACITY or self.closed.is_set()

        if not self._room.wait_for(has_room, STUCK_AFTER):
            before = self.condition
            self.condition = Condition(State.DOWN, "waiting, as nothing is being stored")
            self._room.wait_for(has_room)
            if before.state is not State.DOWN:
                self.condition = before


def _try(hang_up: Callable[[], object]) -> None:
    with suppress(OSError, ValueError, RuntimeError):  # as each library says "already closed"
        hang_up()
