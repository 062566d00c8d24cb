"""Writes the state of a monitor's sources to the database, where `status` reads it."""

import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event

from msgspec.structs import replace

from monitor.errors import MonitorError
from monitor.sources.live.background import repeating
from monitor.store.database import Database
from monitor.store.state.health import (
    BEAT_EVERY,
    Condition,
    Heartbeat,
    State,
    forget_heartbeats,
    read_heartbeats,
    save_heartbeats,
    still_relevant,
    this_machine,
)

LOOK_EVERY = 0.5  # seconds; a change is written without waiting for the next beat

Conditions = Mapping[str, Condition]


@contextmanager
def beating(
    database: Database, keywords: Sequence[str], conditions: Callable[[], Conditions], stop: Event
) -> Iterator[None]:
    """On leaving, marks the sources as stopped on purpose, or as failed if there was an error."""
    heart = _Heart(database, keywords)
    heart.beat(conditions())
    _forget_predecessors(database)
    try:
        with repeating(lambda: heart.beat(conditions()), LOOK_EVERY, stop):
            yield
    except Exception as error:
        cause = str(error) if isinstance(error, MonitorError) else type(error).__name__
        failed = Condition(State.FAILED, cause)
        with suppress(MonitorError):
            last = conditions().items()
            heart.beat({name: own if own.state is State.FAILED else failed for name, own in last})
        raise
    heart.beat(dict.fromkeys(conditions(), Condition(State.STOPPED)))


class _Heart:
    def __init__(self, database: Database, keywords: Sequence[str]) -> None:
        self._database = database
        now = datetime.now(UTC)
        self._first = Heartbeat(
            run=uuid.uuid4().hex,
            source="",
            keywords=tuple(keywords),
            machine=this_machine(),
            pid=os.getpid(),
            started_at=now,
            beat_at=now,
            state=State.CONNECTING,
            detail="",
            changed_at=now,
        )
        self._saved: dict[str, Heartbeat] = {}

    def beat(self, conditions: Conditions) -> None:
        now, beats, due = datetime.now(UTC), {}, False
        for source, new in conditions.items():
            old = self._saved.get(source, self._first)
            beats[source] = replace(
                old,
                source=source,
                beat_at=now,
                state=new.state,
                detail=new.detail,
                changed_at=old.changed_at if old.state is new.state else now,
            )
            changed = (old.source, old.state, old.detail) != (source, new.state, new.detail)
            due |= changed or abs(now - old.beat_at) >= BEAT_EVERY
        if due:
            save_heartbeats(self._database, beats.values())
            self._saved = beats


def _forget_predecessors(database: Database) -> None:
    beats = read_heartbeats(database)
    kept = {(beat.run, beat.source) for beat in still_relevant(beats, datetime.now(UTC))}
    forget_heartbeats(database, [beat for beat in beats if (beat.run, beat.source) not in kept])
