"""Runs sources side by side under one reconnect policy, and hands on what they read as batches."""

import logging
import time
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from threading import Event, Thread
from typing import Any

from monitor.conditions import Condition, State
from monitor.config import Watch
from monitor.errors import MonitorError
from monitor.records import Batch, Checkpoint
from monitor.sources.live import Failure, Incurable, Interruption, Source
from monitor.sources.live.link import Closed, Link

log = logging.getLogger(__name__)

LAST_WORDS = 0.8  # seconds that a thread gets to end; one stuck on a connect is left behind


class Hub:
    """Close it after the last commit."""

    def __init__(self, sources: Sequence[Source[Any]]) -> None:
        self._sources = {source.link.source: source for source in sources}
        self._links = [source.link for source in sources]
        self._threads: list[Thread] = []
        self._errors: list[Exception] = []
        self._closed = Event()
        self._changes = deque[tuple[Sequence[Watch], Mapping[str, str]]](maxlen=1)
        self.watches = self.wanted = sources[0].watches  # `wanted` is ahead while a change waits
        self.has_ended = False

    def close(self) -> None:
        self._hang_up()
        self._closed.set()
        deadline = time.monotonic() + LAST_WORDS
        for thread in self._threads:
            thread.join(deadline - time.monotonic())

    def conditions(self) -> dict[str, Condition]:
        return {link.source: link.condition for link in self._links}

    def has_connected(self) -> bool:
        return any(link.has_connected for link in self._links)

    def change(self, watches: Sequence[Watch], positions: Mapping[str, str]) -> None:
        """From any thread. Raises UsageError, and changes nothing, if a source refuses them."""
        for source in self._sources.values():
            source.check(watches)
        self.wanted = watches
        self._changes.append((watches, positions))

    def batches(self, stop: Event) -> Iterator[Batch]:
        """Those for the present `watches`. Call it again until `has_ended`, which follows `stop`.

        Raises if no source is left or one has a bug, after the last batch.
        """
        for name, source in list(self._sources.items())[len(self._threads) :]:
            thread = Thread(target=self._read, args=[source], name=name, daemon=True)
            thread.start()
            self._threads.append(thread)
        age = min(source.batch_age for source in self._sources.values())
        due = time.monotonic() + age
        while (working := self._is_working()) and not stop.wait(due - time.monotonic()):
            due = time.monotonic() + age
            if self._changes:
                yield from self._switch(*self._changes.pop())
                return
            for source in self._sources.values():
                if source.turned_down and source.turned_down[0] is self.wanted:
                    self.wanted = source.turned_down[1]
                    yield from self._switch(self.wanted, {})
                    return
            yield from self._take()
        self.has_ended = True
        self._hang_up()
        yield from self._take()
        if self._errors:
            raise self._errors[0]
        if not working:
            causes = (f"{link.source}: {link.condition.detail}" for link in self._links)
            raise MonitorError("; ".join(causes))

    def acknowledge(self, checkpoint: Checkpoint) -> None:
        self._sources[checkpoint.feed].acknowledge(checkpoint)

    def _read(self, source: Source[Any]) -> None:
        link = source.link
        try:
            _keep_following(source)
        except Closed:
            pass
        except Incurable as error:
            link.condition = Condition(State.FAILED, str(error))
            if self._is_working():
                log.error("%s has stopped, and the other sources go on: %s", link.source, error)
        except Exception as error:  # a bug, or the database: either ends the whole run
            self._errors.append(error)
        self._closed.wait()
        source.close()

    def _is_working(self) -> bool:
        states = [link.condition.state for link in self._links]
        return not self._errors and any(state is not State.FAILED for state in states)

    def _take(self) -> Iterator[Batch]:
        return (batch for link in self._links for batch in link.take())

    def _switch(self, watches: Sequence[Watch], positions: Mapping[str, str]) -> list[Batch]:
        """Returns the last batches for the old watches. The connections stay as they are."""
        batches, keywords = [], [watch.name for watch in watches]
        for source in self._sources.values():
            with source.link.lock:
                batches += source.link.take()
                source.link.watch(keywords, positions, hold=source.catches_up_by_keyword)
                source.watches = watches
        self.watches = watches
        return batches

    def _hang_up(self) -> None:
        for link in self._links:
            link.close()


def _keep_following(source: Source[Any]) -> None:
    link, failures = source.link, Counter[Failure]()
    while not link.closed.is_set():
        began = link.clock.now()
        if source.catches_up_by_keyword:
            link.hold_all()
        try:
            source.follow()
            raise Interruption(Failure.DROPPED, "the stream ended")
        except Interruption as interruption:
            if link.closed.is_set():
                return
            now, failure = link.clock.now(), interruption.failure
            worked = link.condition.state in (State.LIVE, State.CATCHING_UP)
            if worked and (now - began).total_seconds() >= source.steady:
                failures.clear()
            earlier = failures[failure] - (failure is Failure.DROPPED)  # the first drop is free
            usual = source.waits[failure].after(earlier) if earlier >= 0 else 0
            wait = interruption.wait(now, usual)
            failures[failure] += 1
            _announce(link, interruption, wait.total_seconds())
        link.clock.wait_until(now + wait, link.closed)


def _announce(link: Link, interruption: Interruption, wait: float) -> None:
    state = State.DOWN if wait else State.CONNECTING
    if interruption.failure is Failure.BUDGET:
        state = State.CAPPED
        log.warning("%s: %s", link.source, interruption)
    else:
        when = f"in {wait:.3g} s" if wait < 1000 else f"in {wait / 60:.0f} min"
        log.warning("%s: %s; trying again %s", link.source, interruption, when if wait else "now")
    link.condition = Condition(state, str(interruption))
