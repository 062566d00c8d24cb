"""Writes the state of a monitor's sources to the database, where `status` reads it."""

import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from threading import Event

from monitor.app.chores import repeating
from monitor.conditions import Condition, State
from monitor.errors import MonitorError
from monitor.store.database import Database
from monitor.store.state.health import Heartbeat, forget_replaced, save_heartbeats, this_machine

BEAT_EVERY = timedelta(seconds=5)
LOOK_EVERY = 0.5  # seconds; a change is written without waiting for the next beat

Conditions = Mapping[str, Condition]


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
