"""Tells a quiet keyword from a dead source or a dead monitor, and finds the gaps still open."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from monitor.conditions import ENDED, HISTORY, USUAL_LAG, History, State, position_name
from monitor.records import Gap
from monitor.sources import carried_by
from monitor.store.database import Database
from monitor.store.read.queries import Filter
from monitor.store.state.feeds import read_positions
from monitor.store.state.health import (
    LIVE_SCOPE,
    Heartbeat,
    read_heartbeats,
    read_last_post,
    still_relevant,
)

LONGEST_CONNECTING = timedelta(minutes=1)
LONGEST_LAG = timedelta(minutes=5)  # of a source that says it is live
WORKING = (State.CONNECTING, State.CATCHING_UP, State.LIVE, State.CAPPED)
RUNNING = (*WORKING, State.DOWN)
EVERY_SOURCE = Filter()


class SourceHealth(Struct, frozen=True):
    """One source of one monitor."""

    source: str
    keywords: tuple[str, ...]
    state: State
    detail: str
    since: datetime  # when this state began
    healthy: bool
    caught_up_to: datetime | None  # every earlier post is stored, or lies in a recorded gap
    lag: float | None  # seconds since `caught_up_to`
    last_post: datetime | None


class Cover(NamedTuple):
    """How far one source has read one keyword."""

    up_to: datetime | None  # None unless it is running, and has a position
    history: History | None

    @property
    def is_reading_history(self) -> bool:
        return bool(self.up_to and self.history and self.up_to < self.history.end)


def read_health(
    database: Database, wanted: Filter = EVERY_SOURCE, now: datetime | None = None
) -> list[SourceHealth]:
    """Empty if no monitor ever ran. A keyword that is not followed is fine while another is."""
    now = now or datetime.now(UTC)
    positions = read_positions(database, LIVE_SCOPE)
    beats = _current_beats(database, wanted, now)
    any_working = any(beat.state in WORKING for beat in beats)
    found = []
    for beat in beats:
        covered = min(_covered(positions, beat).values(), default=None)
        state, detail = beat.state, beat.detail
        if state is State.LIVE and covered and now - max(covered, beat.changed_at) > LONGEST_LAG:
            state, detail = State.DOWN, "connected, but its position stands still"
        found.append(
            SourceHealth(
                source=beat.source,
                keywords=beat.keywords,
                state=state,
                detail=detail,
                since=beat.changed_at,
                healthy=state in WORKING or (state is State.NOT_FOLLOWED and any_working),
                caught_up_to=covered,
                lag=max(0.0, round((now - covered).total_seconds(), 1)) if covered else None,
                last_post=read_last_post(database, carried_by(beat.source), beat.keywords),
            )
        )
    return found


def open_gaps(database: Database, wanted: Filter, now: datetime | None = None) -> list[Gap]:
    """Periods up to now that no source has covered yet. `read_gaps` gives the closed ones."""
    now = now or datetime.now(UTC)
    positions = read_positions(database, LIVE_SCOPE)
    beats = _current_beats(database, wanted, now)
    gaps = set()
    for beat in beats:
        if beat.state is State.NOT_FOLLOWED:
            continue
        live, covered = beat.state is State.LIVE, _covered(positions, beat)
        # While one keyword catches up, the others may be live.
        allowed = (
            USUAL_LAG if live or (covered and beat.state is State.CATCHING_UP) else timedelta()
        )
        for keyword in beat.keywords:
            # A source with no position, such as Kafka, is covered for as long as it is live.
            start = covered.get(keyword, beat.beat_at if live else beat.changed_at)
            if start < min(now - allowed, wanted.until or now):
                gaps.add(Gap(beat.source, start, now, _cause(beat)))
    if wanted.since and wanted.since >= now:
        return []
    return sorted(gaps, key=lambda gap: (gap.start, gap.source))


def read_covers(
    database: Database, series: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], Cover]:
    """For each pair of a keyword and a source."""
    positions, covers = read_positions(database, LIVE_SCOPE), {}
    beats = _current_beats(database, EVERY_SOURCE, datetime.now(UTC))
    running = {(word, b.source) for b in beats if b.state in RUNNING for word in b.keywords}
    for keyword, source in series:
        up_to = positions.get(position_name(source, keyword))
        covers[keyword, source] = Cover(
            datetime.fromisoformat(up_to) if up_to and (keyword, source) in running else None,
            History.parse(positions.get(position_name(source, keyword, HISTORY))),
        )
    return covers


def _current_beats(database: Database, wanted: Filter, now: datetime) -> list[Heartbeat]:
    found, beats = [], read_heartbeats(database)
    any_running = any(beat.is_running(now) for beat in beats)
    for beat in still_relevant(beats, now):
        if beat.state not in ENDED and not beat.is_running(now):
            cause = "the monitor is no longer running"
            beat = replace(beat, state=State.DEAD, detail=cause, changed_at=beat.beat_at)
        elif beat.state is State.CONNECTING and now - beat.changed_at > LONGEST_CONNECTING:
            beat = replace(beat, state=State.DOWN, detail=beat.detail or "it does not connect")
        elif beat.state is State.STOPPED and any_running:
            beat = replace(beat, state=State.NOT_FOLLOWED)
        carried = carried_by(beat.source)
        if keywords := [k for k in beat.keywords if any(wanted.admits(k, s) for s in carried)]:
            found.append(replace(beat, keywords=tuple(keywords)))
    return found


def _covered(positions: Mapping[str, str], beat: Heartbeat) -> dict[str, datetime]:
    """How far the source has read, for each keyword that has a position."""
    saved = {word: positions.get(position_name(beat.source, word)) for word in beat.keywords}
    return {word: datetime.fromisoformat(position) for word, position in saved.items() if position}


def _cause(beat: Heartbeat) -> str:
    if beat.state in (State.STOPPED, State.DEAD):
        return "the monitor is not running"
    return beat.detail or ("behind" if beat.state is State.LIVE else beat.state.value)
