"""Chores that run beside a live feed, such as the heartbeat that `status` reads."""

import logging
import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from threading import Event, Thread

from monitor.conditions import Condition, State
from monitor.errors import MonitorError
from monitor.store.database import Database
from monitor.store.state.health import Heartbeat, forget_replaced, save_heartbeats, this_machine

log = logging.getLogger(__name__)

LAST_ROUND = 2.0  # seconds; a chore that takes longer is left behind
BEAT_EVERY = timedelta(seconds=5)
LOOK_EVERY = 0.5  # seconds; a change is written without waiting for the next beat

Conditions = Mapping[str, Condition]


@contextmanager
def repeating(chore: Callable[[], None], pause: float, stop: Event) -> Iterator[None]:
    """A MonitorError is logged and the chore tried again. A bug sets `stop`, and is raised.

    Leaving sets `stop` too, so that the sources hang up if their consumer fails.
    """
    left, bugs = Event(), list[Exception]()

    def repeat() -> None:
        while not left.is_set():
            try:
                chore()
            except MonitorError as error:
                if not stop.is_set():
                    log.warning("%s", error)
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


@contextmanager
def beating(
    database: Database, keywords: Sequence[str], conditions: Callable[[], Conditions], stop: Event
) -> Iterator[None]:
    """On leaving, marks the sources as stopped on purpose, or as failed if there was an error."""
    run, monitor = uuid.uuid4().hex, (tuple(keywords), this_machine(), os.getpid())
    started = beat_at = datetime.now(UTC)
    said: Conditions = {}
    changed_at: dict[str, datetime] = {}

    def beat(latest: Conditions) -> None:
        nonlocal said, beat_at
        now, beats = datetime.now(UTC), []
        if latest == said and abs(now - beat_at) < BEAT_EVERY:
            return
        for name, (state, detail) in latest.items():
            if name not in said or said[name].state is not state:
                changed_at[name] = now
            beats += [Heartbeat(run, name, *monitor, started, now, state, detail, changed_at[name])]
        save_heartbeats(database, beats)
        said, beat_at = latest, now

    beat(conditions())
    forget_replaced(database)
    try:
        with repeating(lambda: beat(conditions()), LOOK_EVERY, stop):
            yield
    except Exception as error:
        cause = str(error) if isinstance(error, MonitorError) else type(error).__name__
        failed, last = Condition(State.FAILED, cause), conditions().items()
        with suppress(MonitorError):
            beat({name: own if own.state is State.FAILED else failed for name, own in last})
        raise
    beat(dict.fromkeys(conditions(), Condition(State.STOPPED)))
