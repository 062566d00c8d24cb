"""Runs the sources side by side, and hands on what they read as batches."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence

from monitor.errors import MonitorError
from monitor.records import Batch
from monitor.sources.live.link import Closed, Link
from monitor.sources.live.retry import Incurable, Source, keep_following
from monitor.store.state.health import Condition, State

log = logging.getLogger(__name__)

BATCH_AGE = 0.2  # seconds
LAST_WORDS = 0.5  # seconds that a thread gets to end; one stuck on a connect is left behind


class Hub:
    def __init__(self, sources: Sequence[tuple[Source, Link]]) -> None:
        self._links = [link for _, link in sources]
        self._threads = [
            threading.Thread(target=self._read, args=pair, name=pair[1].source, daemon=True)
            for pair in sources
        ]
        self._errors: list[Exception] = []

    def conditions(self) -> dict[str, Condition]:
        return {link.source: link.condition for link in self._links}

    def batches(self, stop: threading.Event) -> Iterator[Batch]:
        """Ends on `stop`. Raises if no source is left or one has a bug, after the last batch."""
        for thread in self._threads:
            thread.start()
        try:
            due = time.monotonic() + BATCH_AGE
            while self._is_working() and not stop.wait(due - time.monotonic()):
                due = time.monotonic() + BATCH_AGE
                yield from self._take()
            none_left = not self._is_working()
        finally:
            self._close()
        yield from self._take()
        if self._errors:
            raise self._errors[0]
        if none_left:
            causes = (f"{name}: {state.detail}" for name, state in self.conditions().items())
            raise MonitorError("; ".join(causes))

    def _read(self, source: Source, link: Link) -> None:
        try:
            keep_following(source, link)
        except Closed:
            pass
        except Incurable as error:
            link.condition = Condition(State.FAILED, str(error))
            if self._is_working():
                log.error("%s has stopped, and the other sources go on: %s", link.source, error)
        except Exception as error:  # a bug, or the database: either ends the whole run
            self._errors.append(error)

    def _is_working(self) -> bool:
        states = [link.condition.state for link in self._links]
        return not self._errors and any(state is not State.FAILED for state in states)

    def _take(self) -> Iterator[Batch]:
        return filter(None, (link.take() for link in self._links))

    def _close(self) -> None:
        for link in self._links:
            link.close()
        deadline = time.monotonic() + LAST_WORDS
        for thread in self._threads:
            thread.join(deadline - time.monotonic())
