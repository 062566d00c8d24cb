"""Tells a quiet keyword from a dead source or a dead monitor, and finds the gaps still open."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from monitor.records import Gap
from monitor.store.database import Database
from monitor.store.read.queries import Filter
from monitor.store.state.feeds import read_positions
from monitor.store.state.health import (
    LIVE_SCOPE,
    PLATFORMS,
    USUAL_LAG,
    Heartbeat,
    State,
    position_name,
    read_heartbeats,
    read_last_post,
    still_relevant,
)

LONGEST_CONNECTING = timedelta(minutes=1)
LONGEST_LAG = timedelta(minutes=5)  # of a source that says it is live
WORKING = (State.CONNECTING, State.CATCHING_UP, State.LIVE, State.CAPPED)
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


def read_health(
    database: Database, wanted: Filter = EVERY_SOURCE, now: datetime | None = None
) -> list[SourceHealth]:
    """Empty if no monitor ever ran. One that was stopped on purpose is fine while another runs."""
    now = now or datetime.now(UTC)
    positions = read_positions(database, LIVE_SCOPE)
    beats = _judged(database, positions, wanted, now)
    any_working = any(beat.state in WORKING for beat in beats)
    found = []
    for beat in beats:
        covered = _earliest([_covered(positions, beat.source, word) for word in beat.keywords])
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
                healthy=state in WORKING or (state is State.STOPPED and any_working),
                caught_up_to=covered,
                lag=max(0.0, round((now - covered).total_seconds(), 1)) if covered else None,
                last_post=read_last_post(database, beat.source, beat.keywords),
            )
        )
    return found


def open_gaps(database: Database, wanted: Filter, now: datetime | None = None) -> list[Gap]:
    """Periods up to now that no source has covered yet. `read_gaps` gives the closed ones."""
    now = now or datetime.now(UTC)
    gaps = [
        Gap(beat.source, covered, now, _cause(beat))
        for beat, covered in _coverage(database, wanted, now)
        if covered < now - (USUAL_LAG if beat.state is State.LIVE else timedelta())
        and (wanted.since is None or wanted.since < now)
        and (wanted.until is None or covered < wanted.until)
    ]
    return sorted(set(gaps), key=lambda gap: (gap.start, gap.source))


def _judged(
    database: Database, positions: Mapping[str, str], wanted: Filter, now: datetime
) -> list[Heartbeat]:
    found, beats = [], read_heartbeats(database)
    for beat in still_relevant(beats, now):
        if beat.state not in (State.STOPPED, State.FAILED) and not beat.is_running(now):
            cause = "the monitor is no longer running"
            beat = replace(beat, state=State.DEAD, detail=cause, changed_at=beat.beat_at)
        elif beat.state is State.CONNECTING and now - beat.changed_at > LONGEST_CONNECTING:
            beat = replace(beat, state=State.DOWN, detail=beat.detail or "it does not connect")
        elif (
            beat.state is State.FAILED
            and beat.beat_at < beats[-1].started_at
            and not any(_covered(positions, beat.source, keyword) for keyword in beat.keywords)
        ):  # it never worked, and the user has gone on to something else
            beat = replace(beat, state=State.STOPPED)
        carried = (beat.source,) if beat.source in PLATFORMS else (beat.source, *PLATFORMS)
        if keywords := [k for k in beat.keywords if any(wanted.admits(k, s) for s in carried)]:
            found.append(replace(beat, keywords=tuple(keywords)))
    return found


def _coverage(
    database: Database, wanted: Filter, now: datetime
) -> list[tuple[Heartbeat, datetime]]:
    """How far each keyword is covered on each source that is still meant to follow it."""
    positions = read_positions(database, LIVE_SCOPE)
    beats = _judged(database, positions, wanted, now)
    followed = {word for beat in beats if beat.state in WORKING for word in beat.keywords}
    coverage = []
    for beat in beats:
        # A source with no position, such as Kafka, is covered for as long as it is live.
        fallback = beat.beat_at if beat.state is State.LIVE else beat.changed_at
        coverage += [
            (beat, _covered(positions, beat.source, keyword) or fallback)
            for keyword in beat.keywords
            if not (beat.state is State.STOPPED and keyword in followed)
        ]
    return coverage


def _covered(positions: Mapping[str, str], source: str, keyword: str) -> datetime | None:
    position = positions.get(position_name(source, keyword))
    return datetime.fromisoformat(position) if position else None


def _earliest(times: Sequence[datetime | None]) -> datetime | None:
    return min(filter(None, times), default=None)


def _cause(beat: Heartbeat) -> str:
    if beat.state in (State.STOPPED, State.DEAD):
        return "the monitor is not running"
    return beat.detail or ("behind" if beat.state is State.LIVE else beat.state.value)
