"""What a monitor says of itself while it runs, for `status` and the dashboard to read."""

import os
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from threading import Event

from msgspec.structs import replace

from monitor.app.chores import repeating
from monitor.conditions import Condition, State
from monitor.errors import MonitorError
from monitor.store.database import Database
from monitor.store.state.health import (
    DEAD_AFTER,
    Heartbeat,
    forget_replaced,
    read_heartbeats,
    replaced_by,
    retire,
    save_heartbeats,
    this_machine,
)

BEAT_EVERY = timedelta(seconds=5)
LOOK_EVERY = 0.5  # seconds; a change is written without waiting for the next beat

Conditions = Mapping[str, Condition]


@contextmanager
def beating(
    database: Database,
    keywords: Callable[[], Sequence[str]],
    conditions: Callable[[], Conditions],
    stop: Event,
    alerting: bool = True,
) -> Iterator[None]:
    """On leaving, marks the sources as stopped on purpose, or as failed if there was an error."""
    heart, earlier = _Heart(database, alerting), read_heartbeats(database)
    heart.beat(keywords(), conditions())
    replaced, started = replaced_by(heart.said, earlier), datetime.now(UTC)
    retire(database, replaced, started)

    def look() -> None:
        heart.beat(keywords(), conditions())
        if replaced and datetime.now(UTC) > started + DEAD_AFTER:  # those killed on other machines
            retire(database, replaced, started)
            replaced.clear()

    try:
        with repeating(look, LOOK_EVERY, stop):
            yield
    except Exception as error:
        cause = str(error) if isinstance(error, MonitorError) else type(error).__name__
        failed, last = Condition(State.FAILED, cause), conditions().items()
        with suppress(MonitorError):
            heart.beat(
                keywords(), {s: own if own.state is State.FAILED else failed for s, own in last}
            )
        raise
    heart.beat(keywords(), dict.fromkeys(conditions(), Condition(State.STOPPED)))


class _Heart:
    """Each set of keywords is a run of its own, and what the next leaves out is not followed."""

    def __init__(self, database: Database, alerting: bool) -> None:
        self._database, self._alerting = database, alerting
        self.said: list[Heartbeat] = []

    def beat(self, keywords: Sequence[str], conditions: Conditions) -> None:
        now, said, words = datetime.now(UTC), self.said, tuple(keywords)
        same_run = bool(said) and said[0].keywords == words
        before = {beat.source: beat for beat in said}
        unchanged = conditions == {beat.source: (beat.state, beat.detail) for beat in said}
        if same_run and unchanged and abs(now - said[0].beat_at) < BEAT_EVERY:
            return
        run, started = (said[0].run, said[0].started_at) if same_run else (uuid.uuid4().hex, now)
        monitor, beats = (words, this_machine(), os.getpid(), started, now), []
        for name, (state, detail) in conditions.items():
            since = before[name].changed_at if said and before[name].state is state else now
            beats.append(Heartbeat(run, name, *monitor, state, detail, since, self._alerting))
        left = [
            replace(beat, state=State.NOT_FOLLOWED, detail="", changed_at=now)
            for beat in ([] if same_run else said)
        ]
        save_heartbeats(self._database, left + beats)
        self.said = beats
        if left:
            forget_replaced(self._database)
