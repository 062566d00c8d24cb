"""What monitors say of themselves."""

import json
import os
import socket
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import product
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import func, select

from monitor.conditions import ENDED, State
from monitor.store.database import Database
from monitor.store.engines import overwriting
from monitor.store.schema import heartbeats, results, unsure
from monitor.store.state.alerts import as_row

# Live positions share one scope, and each names its keyword. So a keyword keeps its place
# whatever other keywords come and go, and monitors with different keywords do not meet.
LIVE_SCOPE = "live"
DEAD_AFTER = timedelta(seconds=30)


class Heartbeat(Struct, frozen=True):
    run: str
    source: str
    keywords: tuple[str, ...]
    machine: str
    pid: int
    started_at: datetime
    beat_at: datetime
    state: State
    detail: str
    changed_at: datetime
    alerting: bool = True

    def is_running(self, now: datetime) -> bool:
        if self.state in ENDED or now - self.beat_at > DEAD_AFTER:
            return False
        return self.machine != this_machine() or _exists(self.pid)


@cache
def this_machine() -> str:
    """Names the place where process ids mean the same: a host, or a container on it."""
    with suppress(OSError):
        return f"{socket.gethostname()} {Path('/proc/self/ns/pid').readlink()}"
    return socket.gethostname()


def _exists(pid: int) -> bool:
    if os.name == "posix":
        try:
            os.kill(pid, 0)
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
    return True


def save_heartbeats(database: Database, beats: Iterable[Heartbeat]) -> None:
    rows = [
        as_row(beat)
        | {"keywords": json.dumps(beat.keywords), "state": beat.state.value}
        | {"alerting": int(beat.alerting)}
        for beat in beats
    ]
    with database.writing() as connection:
        connection.execute(overwriting(database.backend, heartbeats), rows)


def read_heartbeats(database: Database) -> list[Heartbeat]:
    """In the order that the monitors started."""
    query = select(heartbeats).order_by(heartbeats.c.started_at, heartbeats.c.source)
    stored = [{str(k): v for k, v in row._mapping.items()} for row in database.read(query)]
    rows = [row | {"keywords": json.loads(row["keywords"])} for row in stored]
    return msgspec.convert(rows, list[Heartbeat], strict=False)


def is_followed_elsewhere(database: Database, source: str, now: datetime) -> bool:
    running = (b for b in read_heartbeats(database) if b.source == source and b.is_running(now))
    return any((beat.machine, beat.pid) != (this_machine(), os.getpid()) for beat in running)


def still_relevant(beats: Sequence[Heartbeat], now: datetime) -> list[Heartbeat]:
    """Takes from each ended monitor the keywords that a running or a later one has taken over."""
    kept, running = [], [beat for beat in beats if beat.is_running(now)]
    for place, beat in enumerate(beats):
        heirs = [] if beat in running else [*running, *beats[place + 1 :]]
        taken = {word for heir in heirs if heir.source == beat.source for word in heir.keywords}
        if keywords := tuple(word for word in beat.keywords if word not in taken):
            kept.append(replace(beat, keywords=keywords))
    return kept


def forget_heartbeats(database: Database, beats: Iterable[Heartbeat]) -> None:
    with database.writing() as connection:
        for beat in beats:
            connection.execute(heartbeats.delete().filter_by(run=beat.run, source=beat.source))


def forget_replaced(database: Database) -> None:
    beats = read_heartbeats(database)
    kept = {(beat.run, beat.source) for beat in still_relevant(beats, datetime.now(UTC))}
    forget_heartbeats(database, [beat for beat in beats if (beat.run, beat.source) not in kept])


def replaced_by(own: Sequence[Heartbeat], beats: Sequence[Heartbeat]) -> set[str]:
    """The runs whose place a starting monitor takes, should they turn out to have ended.

    One that goes on with some run's keyword replaces that run alone, so that restarting one of two
    monitors never hides the death of the other. A wholly new one replaces them all.
    """
    others = [beat for beat in beats if beat.state is not State.NOT_FOLLOWED]
    mine = {(beat.source, word) for beat in own for word in beat.keywords}
    resumed = {b.run for b in others if any((b.source, word) in mine for word in b.keywords)}
    return resumed or {beat.run for beat in others}


def retire(database: Database, runs: Collection[str], before: datetime) -> None:
    """The keywords of those runs that had ended by then are no longer followed."""
    now = datetime.now(UTC)
    if retired := [
        replace(beat, state=State.NOT_FOLLOWED, detail="", changed_at=beat.beat_at)
        for beat in read_heartbeats(database)
        if beat.run in runs and beat.beat_at <= before and not beat.is_running(now)
    ]:
        save_heartbeats(database, retired)
    forget_replaced(database)


def read_last_post(
    database: Database, sources: Sequence[str], keywords: Sequence[str]
) -> datetime | None:
    """The time of the newest post counted for these keywords."""
    with database.reading() as connection:
        times = [
            connection.scalar(select(func.max(table.c.created_at)).filter_by(keyword=k, source=s))
            for table, k, s in product((results, unsure), keywords, sources)
        ]
    return max(map(datetime.fromisoformat, filter(None, times)), default=None)
