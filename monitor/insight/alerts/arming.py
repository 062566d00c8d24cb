"""Whether an incident that began now would raise an alert, and if not, from when one would."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import product

import numpy as np
from msgspec import Struct
from sqlalchemy import Connection

from monitor.insight.alerts.baseline import BLOCK, Baseline
from monitor.insight.alerts.detection import HISTORY, downtime
from monitor.insight.health import read_covers
from monitor.records import Gap
from monitor.sources import carried_by
from monitor.store.database import Database
from monitor.store.read.activity import (
    Activity,
    Stretch,
    from_minute,
    is_mixed,
    read_activity,
    read_breaks,
    to_minute,
)
from monitor.store.read.queries import LAST, Filter, read_series
from monitor.store.state.alerts import read_checks
from monitor.store.state.feeds import read_gaps_by_keyword
from monitor.store.state.health import read_heartbeats

AHEAD = 4 * 60  # minutes of posts, which are enough for any baseline
FROM_NOTHING = 2 * 60  # minutes
NAMED = 5  # keywords in a sentence
TOO_FEW = "they need about two hours of posts"
CHANGED = "the model or the watch has changed, and they need about two hours of posts since"
MIXED = "two models or watches score its posts side by side: give all its monitors the same"


class Arming(Struct, frozen=True):
    keyword: str
    armed: bool
    armed_at: datetime | None = None  # at the earliest; None where waiting is not what it takes
    reason: str = ""


def read_arming(database: Database, wanted: Filter, now: datetime | None = None) -> list[Arming]:
    """For each keyword that a monitor follows or followed. One armed source is enough."""
    now, found = now or datetime.now(UTC), defaultdict[str, list[Arming]](list)
    for arming in _by_source(database, wanted, now):
        found[arming.keyword].append(arming)
    return [
        min(each, key=lambda arming: (not arming.armed, arming.armed_at or LAST))
        for _, each in sorted(found.items())
    ]


def describe_arming(armings: Iterable[Arming]) -> list[str]:
    """A line for each state that the keywords are in."""
    groups = defaultdict[str, list[str]](list)
    for each in armings:
        until = f" before {each.armed_at:%H:%M} UTC" if each.armed_at else ""
        groups["armed" if each.armed else f"not armed{until}: {each.reason}"].append(each.keyword)
    if len(groups) == 1:
        return list(groups)
    return [
        f"{', '.join(words[:NAMED])}{'…' * (len(words) > NAMED)}: {state}"
        for state, words in groups.items()
    ]


def _by_source(database: Database, wanted: Filter, now: datetime) -> Iterator[Arming]:
    minute, series = to_minute(now), set(read_series(database, wanted))
    gaps = read_gaps_by_keyword(database, Filter(since=from_minute(minute - HISTORY)))
    # Running monitors first, so that their word stands where none has a time to name.
    followed = [
        ((keyword, source), beat)
        for beat in sorted(read_heartbeats(database), key=lambda beat: not beat.is_running(now))
        for keyword, source in product(beat.keywords, carried_by(beat.source))
        if wanted.admits(keyword, source)
    ]
    covers, checks = read_covers(database, dict(followed)), read_checks(database)
    for (keyword, source), beat in followed:
        if not beat.is_running(now):
            yield Arming(keyword, False, None, "no monitor follows it")
        elif not beat.alerting:
            yield Arming(keyword, False, None, "they are turned off")
        elif covers[keyword, source].is_reading_history:
            yield Arming(keyword, False, None, "its history is still being read")
        elif (keyword, source) not in series:
            yield Arming(keyword, False, from_minute(minute + FROM_NOTHING), TOO_FEW)
        else:
            with database.reading() as connection:
                past = Stretch(keyword, source, minute - HISTORY, minute + 1)
                ready, reason = _ready_from(connection, past, gaps.get(keyword, ()))
                # One change mixes one block. While it goes on, the history keeps starting again.
                blocks = (past.during(end - BLOCK, end) for end in (past.end, past.end - BLOCK))
                mixed = all(is_mixed(connection, block) for block in blocks)
            if check := checks.get((keyword, source)):
                ready = max(ready, check.minute)
            if mixed:
                yield Arming(keyword, False, None, MIXED)
            elif ready > minute:
                yield Arming(keyword, False, from_minute(ready), reason)
            else:
                yield Arming(keyword, True)


def _ready_from(connection: Connection, past: Stretch, gaps: Sequence[Gap]) -> tuple[int, str]:
    """Asks the baseline itself, as if a post came in every minute from now on."""
    breaks = read_breaks(connection, past)
    known = read_activity(connection, past).split(breaks)[-1]
    coming = Activity(past.end + np.arange(AHEAD), np.ones(AHEAD, int), np.zeros(AHEAD, int))
    activity = Activity(*map(np.concatenate, zip(known, coming, strict=True)))
    baseline = Baseline(activity, downtime(gaps, past.source))
    expected = baseline.usual(BLOCK).posts
    starts = (baseline.first_block + np.flatnonzero(~np.isnan(expected))) * BLOCK
    ready = starts[starts + BLOCK >= past.end].min(initial=past.end + AHEAD)
    return int(ready), CHANGED if breaks and breaks[-1] > past.end - AHEAD else TOO_FEW
