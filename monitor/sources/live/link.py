"""A source's bounded queue. A position leaves it with or after the events that it passes."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from monitor.conditions import HISTORY, Condition, History, State, position_name
from monitor.records import Batch, Checkpoint, Event, Gap
from monitor.times import to_text

log = logging.getLogger(__name__)

CAPACITY = 10_000  # events
PAST_SHARE = 0.5  # of it, beyond which the past waits, so that it holds up no live post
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

    A keyword is *covered* up to a time if each earlier post was queued or lies in a gap. One that
    is *held* has a past still to be read, so the live stream does not move its cover.
    """

    def __init__(
        self,
        source: str,
        keywords: Sequence[str],
        saved: Mapping[str, str],
        clock: Clock,
        stop: threading.Event,
        history: timedelta = timedelta(),
    ) -> None:
        self.source, self.clock = source, clock
        self.stop = stop  # the monitor's; `closed` follows once the pipeline has room
        self.history = history  # how far back a new keyword starts
        self.has_connected = False
        self.closed = threading.Event()
        self.lock = threading.RLock()  # keeps the keywords as they are
        self._room = threading.Condition(self.lock)
        self._condition, self._progress = Condition(State.CONNECTING), ""
        self._events: list[Event] = []
        self._checkpoint = Checkpoint(source)
        self._ready: list[Batch] = []
        self._hang_ups: list[Callable[[], object]] = []
        self._positions = dict(saved)
        self._joined = dict.fromkeys(keywords, clock.now())
        self._held: set[str] = set()
        # One time for all keywords spares a busy feed a step per keyword for each event.
        self._all_covered = NEVER

    @property
    def keywords(self) -> list[str]:
        return list(self._joined)

    def watch(self, keywords: Sequence[str], saved: Mapping[str, str], hold: bool) -> None:
        """Call it straight after `take`, with the lock. `hold` is for the keywords it adds."""
        now, added = self.clock.now(), set(keywords).difference(self._joined)
        self._joined = {keyword: self._joined.get(keyword, now) for keyword in keywords}
        self._held = self._held.intersection(keywords) | (added if hold else set())
        self._positions = dict(saved) | self._positions

    def put(self, events: Iterable[Event], covered: datetime = NEVER) -> None:
        """Waits for room. If the server hangs up meanwhile, the position brings the rest back."""
        with self.lock:
            if len(self._events) >= CAPACITY:
                self._wait_for_room()
            if self.closed.is_set():
                raise Closed
            self._events += events
            self._all_covered = max(self._all_covered, covered)

    def put_past(self, events: Iterable[Event]) -> None:
        """For what is read beside the live stream. It covers nothing."""
        with self.lock:
            while len(self._events) > PAST_SHARE * CAPACITY and not self.closed.is_set():
                self._room.wait()
            self.put(events)

    def send(self, batch: Batch) -> None:
        """In place of `put`, for a source that makes its own batches and bounds their number."""
        with self.lock:
            self._ready.append(batch)
            self.has_connected = True

    def covered(self, keyword: str) -> datetime | None:
        """None for a keyword that was never followed here."""
        with self.lock:
            saved = self.cursor(keyword)
            moment = datetime.fromisoformat(saved) if saved else NEVER
            if keyword in self._joined and keyword not in self._held:
                moment = max(moment, self._all_covered)
        return moment if moment > NEVER else None

    def start_of(self, keyword: str) -> datetime:
        """From when its posts are still to be read."""
        return self.covered(keyword) or self._joined.get(keyword, self.clock.now()) - self.history

    def begin(self, moment: datetime, keywords: Iterable[str] | None = None) -> None:
        """Starts the cover of keywords that have none, on connecting at `moment`."""
        with self.lock:
            for keyword in self.keywords if keywords is None else keywords:
                if self.covered(keyword) or not (joined := self._joined.get(keyword)):
                    continue
                if self.history:
                    self.cover(keyword, joined - self.history)
                    self.save_cursor(keyword, HISTORY, History(joined - self.history, joined).text)
                else:
                    self.cover(keyword, joined if moment > joined + SLOW_START else moment)
                    self.miss(keyword, moment, "not yet connected")

    def cover(self, keyword: str, moment: datetime) -> None:
        with self.lock:
            if moment > (self.covered(keyword) or NEVER):
                self.save_cursor(keyword, "", to_text(moment))

    def miss(self, keyword: str, until: datetime, cause: str) -> None:
        """Gives up on the keyword's posts from where it is covered up to `until`.

        A history that is shorter than was asked for is no gap.
        """
        with self.lock:
            start, history = self.covered(keyword), self.history_of(keyword)
            if start and history and start <= history.start < until:
                start = min(until, history.end)
                self.save_cursor(keyword, HISTORY, History(start, history.end).text)
            if start and to_text(start) < to_text(until):
                self.note_gap(keyword, start, until, cause)
            if start:
                self.cover(keyword, until)

    def note_gap(self, keyword: str, start: datetime, end: datetime, cause: str) -> None:
        with self.lock:
            self._checkpoint.gaps.append(Gap(self.source, start, end, cause, keyword))
        period = f"from {start:%F %T} to {end:%F %T} UTC"
        log.warning("%s: missed posts about %s %s: %s", self.source, keyword, period, cause)

    def history_of(self, keyword: str) -> History | None:
        return History.parse(self.cursor(keyword, HISTORY))

    def held(self) -> list[str]:
        with self.lock:
            return [keyword for keyword in self._joined if keyword in self._held]

    def hold_all(self) -> None:
        """Before each connection, which will have to catch up."""
        with self.lock:
            self._save_cover()
            self._held, self._all_covered, self._progress = set(self._joined), NEVER, ""

    def hold(self, keywords: Iterable[str]) -> None:
        """The live stream may have left out some of their posts from here on."""
        with self.lock:
            self._save_cover()
            self._held |= self._joined.keys() & keywords

    def release(self, keywords: Iterable[str]) -> None:
        """The live stream has, or will bring, whatever they still lack."""
        with self.lock:
            self._held.difference_update(keywords)

    def cursor(self, keyword: str, name: str = "") -> str | None:
        return self._positions.get(position_name(self.source, keyword, name))

    def save_cursor(self, keyword: str, name: str, value: str) -> None:
        """That of a keyword which was removed stays, as nothing is matched against it now."""
        key = position_name(self.source, keyword, name)
        with self.lock:
            if keyword in self._joined and self._positions.get(key) != value:
                self._positions[key] = self._checkpoint.positions[key] = value

    @property
    def condition(self) -> Condition:
        if self._progress and self._condition.state in (State.LIVE, State.CATCHING_UP):
            return Condition(State.CATCHING_UP, self._progress)
        return self._condition

    @condition.setter
    def condition(self, condition: Condition) -> None:
        self._condition = condition
        self.has_connected |= condition.state in (State.LIVE, State.CATCHING_UP, State.CAPPED)

    def report(self, state: State) -> None:
        if state is not self._condition.state:
            self.condition = Condition(state)
            log.info("%s: %s", self.source, state.value)

    def report_progress(self, keywords: Iterable[str], share: float) -> None:
        """How much of these keywords' past has been read. At 1 there is no more to say."""
        histories = ((self.history_of(keyword), self.start_of(keyword)) for keyword in keywords)
        new = any(history and start < history.end for history, start in histories)
        task = "reading history" if new else "reading what was missed"
        said = f"{task}: {int(max(share, 0) * 20) * 5}%" if share < 1 else ""
        if said != self._progress and new and said.endswith((" 0%", "25%", "50%", "75%")):
            log.info("%s: %s", self.source, said)
        self._progress = said

    @contextmanager
    def interruptible(self, hang_up: Callable[[], object]) -> Iterator[None]:
        """`hang_up` wakes whoever is blocked on a socket, once the link or this block closes."""
        with self.lock:
            if self.closed.is_set():
                raise Closed
            self._hang_ups.append(hang_up)
        try:
            yield
        finally:
            with self.lock:
                self._hang_ups.remove(hang_up)
            _try(hang_up)

    def hang_up(self) -> None:
        with self.lock:
            for hang_up in self._hang_ups:
                _try(hang_up)

    def take(self) -> list[Batch]:
        with self.lock:
            self._save_cover()
            batches, self._ready = self._ready, []
            if self._events or self._checkpoint.positions or self._checkpoint.gaps:
                batches.append(Batch(self._events, self._checkpoint))
                self._events, self._checkpoint = [], Checkpoint(self.source)
                self._room.notify_all()
            return batches

    def close(self) -> None:
        with self.lock:
            self.closed.set()
            self._room.notify_all()
            self.hang_up()

    def _save_cover(self) -> None:
        if self._all_covered > NEVER:
            moment = to_text(self._all_covered)
            for keyword in self._joined.keys() - self._held:
                self.save_cursor(keyword, "", max(self.cursor(keyword) or "", moment))

    def _wait_for_room(self) -> None:
        def has_room() -> bool:
            return len(self._events) < CAPACITY or self.closed.is_set()

        if not self._room.wait_for(has_room, STUCK_AFTER):
            before = self._condition
            self.condition = Condition(State.DOWN, "waiting, as nothing is being stored")
            self._room.wait_for(has_room)
            if before.state is not State.DOWN:
                self.condition = before


def _try(hang_up: Callable[[], object]) -> None:
    with suppress(OSError, ValueError, RuntimeError):  # as each library says "already closed"
        hang_up()
