"""Chores that run beside a live feed."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from monitor.errors import MonitorError

log = logging.getLogger(__name__)

LAST_ROUND = 2.0  # seconds; a chore that takes longer is left behind


@contextmanager
def repeating(chore: Callable[[], object], pause: float, stop: Event) -> Iterator[None]:
    """A MonitorError is logged and the chore tried again. A bug sets `stop`, and is raised.

    Leaving sets `stop` too, so that the sources hang up if their consumer fails.
    """
    left, bugs = Event(), list[Exception]()

    def repeat() -> None:
        complaint = ""
        while not left.is_set():
            try:
                chore()
                complaint = ""
            except MonitorError as error:
                if not stop.is_set() and str(error) != complaint:
                    log.warning("%s", complaint := str(error))
            except Exception as bug:
                bugs.append(bug)
                stop.set()
                return
            left.wait(pause)

    thread = Thread(target=repeat, name="chore", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        left.set()
        thread.join(LAST_ROUND)
    if bugs:
        raise bugs[0]
