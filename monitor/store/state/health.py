"""What monitors say of themselves, and how far each keyword is covered."""

import os
import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import func, select

from monitor.conditions import Condition as Condition
from monitor.conditions import State as State
from monitor.conditions import position_name as position_name
from monitor.store.database import Database
from monitor.store.engines import overwriting
from monitor.store.schema.health import heartbeats
from monitor.store.schema.posts import results, unsure
from monitor.times import to_text

# Live positions share one scope, and each names its keyword. So a keyword keeps its place
# whatever other keywords come and go, and monitors with different keywords do not meet.
LIVE_SCOPE = "live"
PLATFORMS = ("bluesky", "mastodon", "x")
BEAT_EVERY = timedelta(seconds=5)
DEAD_AFTER = timedelta(seconds=30)
USUAL_LAG = timedelta(seconds=90)  # keep-alives and X's search delay fit inside it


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

    def is_running(self, now: datetime) -> bool:
        if self.state in (State.STOPPED, State.FAILED) or now - self.beat_at > DEAD_AFTER:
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
        {name: _stored(value) for name, value in msgspec.structs.asdict(beat).items()}
        for beat in beats
    ]
    with database.writing() as connection:
        connection.execute(overwriting(database.backend, heartbeats), rows)


def _stored(value: object) -> object:
    if isinstance(value, datetime):
        return to_text(value)
    if isinstance(value, tuple):
        return msgspec.json.encode(value).decode()
    return msgspec.to_builtins(value)


def read_heartbeats(database: Database) -> list[Heartbeat]:
    """In the order that the monitors started."""
    columns = [heartbeats.c[name] for name in Heartbeat.__struct_fields__]
    query = select(*columns).order_by(heartbeats.c.started_at, heartbeats.c.source)
    with database.reading() as connection:
        rows = [
            dict(zip(Heartbeat.__struct_fields__, row, strict=True))
            for row in connection.execute(query)
        ]
    decoded = [row | {"keywords": msgspec.json.decode(row["keywords"])} for row in rows]
    return msgspec.convert(decoded, list[Heartbeat])


def still_relevant(beats: Sequence[Heartbeat], now: datetime) -> list[Heartbeat]:
    """Takes from each ended monitor the keywords that a running or a later one has taken over."""
    running = [beat.is_running(now) for beat in beats]
    kept = []
    for place, beat in enumerate(beats):
        taken = {
            keyword
            for rank, other in enumerate(beats)
            if not running[place]
            and other.source == beat.source
            and (running[rank] or rank > place)
            for keyword in other.keywords
        }
        if keywords := tuple(word for word in beat.keywords if word not in taken):
            kept.append(replace(beat, keywords=keywords))
    return kept


def forget_heartbeats(database: Database, beats: Iterable[Heartbeat]) -> None:
    with database.writing() as connection:
        for beat in beats:
            connection.execute(heartbeats.delete().filter_by(run=beat.run, source=beat.source))


def read_last_post(database: Database, source: str, keywords: Sequence[str]) -> datetime | None:
    """The time of the newest post counted for these keywords. Kafka carries every platform's."""
    with database.reading() as connection:
        times = [
            connection.scalar(
                select(func.max(table.c.created_at)).filter_by(keyword=keyword, source=platform)
            )
            for table in (results, unsure)
            for keyword in keywords
            for platform in ((source,) if source in PLATFORMS else PLATFORMS)
        ]
    return max(map(datetime.fromisoformat, filter(None, times)), default=None)
