"""Finds incidents in stored posts, in event time, so a replay and a live feed give the same.

Hourly totals rule out thin stretches, totals by the minute give the suspects, and only for those
are the posts themselves read.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import chain, groupby
from operator import attrgetter
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from sqlalchemy import Connection

from monitor.insight.alerts.baseline import BLOCK, LEAST_EXPECTED, MEMORY
from monitor.insight.alerts.evidence import LEAST_AUTHORS, Windows, strengths, unusual_windows
from monitor.records import Gap
from monitor.sources import KAFKA
from monitor.store.database import Database
from monitor.store.read.activity import (
    Stretch,
    from_minute,
    read_activity,
    read_authors,
    read_breaks,
    to_minute,
)
from monitor.store.read.queries import FIRST, LAST, Filter, read_series
from monitor.store.state.alerts import QUIET, Alert
from monitor.store.state.feeds import read_gaps_by_keyword

HOUR = 60
HISTORY = MEMORY * BLOCK
CONFIRMING = 0.85  # the strength needed among authors, who are a little fewer than their posts
COMPARED = 3  # earlier windows, which tell how many authors to expect


class _Sign(NamedTuple):
    """A window that stands out."""

    end: int
    source: str
    windows: Windows
    place: int


class _Crowd(NamedTuple):
    posts: int
    authors: int
    negative: int  # authors, each going by their first post
    named: bool  # whether any post names its author


def find_alerts(
    database: Database,
    keywords: Sequence[str],
    since: datetime | None = None,
    until: datetime | None = None,
    sources: Sequence[str] = (),
) -> list[Alert]:
    """The alerts that posts from `since` to `until`, both included, give cause for. Only reads."""
    start, end = to_minute(since or FIRST), to_minute(until or LAST) + 1
    series = read_series(database, Filter(keywords=keywords, sources=sources))
    return find_incidents(database, [Stretch(*names, start, end) for names in series])


def find_incidents(
    database: Database, stretches: Sequence[Stretch], known: Sequence[Alert] = ()
) -> list[Alert]:
    """One alert for each incident, oldest first. A known one comes back if it has grown longer."""
    gaps, found = read_gaps_by_keyword(database, Filter()), []
    with database.reading() as connection:
        for keyword, group in groupby(sorted(stretches), attrgetter("keyword")):
            signs = [s for part in group for s in _signs(connection, part, gaps.get(keyword, ()))]
            for run in _runs(signs):
                first, last = from_minute(run[0].end), from_minute(run[-1].end)
                continued = [
                    alert
                    for alert in known
                    if alert.keyword == keyword
                    and first - alert.ended_at <= QUIET
                    and alert.started_at <= last
                ]
                alert = continued[-1] if continued else _confirm(connection, keyword, run)
                if alert and not (continued and last <= alert.ended_at):
                    found.append(replace(alert, ended_at=last))
    return sorted(found, key=attrgetter("raised_at", "keyword"))


def downtime(gaps: Sequence[Gap], source: str) -> list[tuple[int, int]]:
    own = [gap for gap in gaps if gap.source in (source, KAFKA)]
    return [(to_minute(gap.start), to_minute(gap.end) + 1) for gap in own]


def _signs(connection: Connection, stretch: Stretch, gaps: Sequence[Gap]) -> Iterator[_Sign]:
    # A window lies in two hours at most, so one of them has half of its posts.
    nearby = stretch.during(stretch.start - 2 * HOUR, stretch.end)
    hourly = read_activity(connection, nearby, span=3600)
    if not len(hours := hourly.minutes[2 * hourly.posts >= LEAST_AUTHORS]):
        return
    down = downtime(gaps, stretch.source)
    for busy in np.split(hours, np.flatnonzero(np.diff(hours) > HISTORY + 2 * HOUR) + 1):
        start, end = max(busy[0], stretch.start), min(busy[-1] + 2 * HOUR, stretch.end)
        whole = stretch.during(start - HISTORY, end)
        parts = read_activity(connection, whole).split(read_breaks(connection, whole))
        for windows in chain.from_iterable(unusual_windows(part, down) for part in parts):
            for place in np.flatnonzero(windows.ends > start).tolist():
                yield _Sign(int(windows.ends[place]), stretch.source, windows, place)


def _runs(signs: Sequence[_Sign]) -> list[list[_Sign]]:
    """In order of time, split wherever it was quiet for long enough."""
    runs: list[list[_Sign]] = []
    for sign in sorted(signs, key=attrgetter("end")):
        if not runs or timedelta(minutes=sign.end - runs[-1][-1].end) > QUIET:
            runs.append([])
        runs[-1].append(sign)
    return runs


def _confirm(connection: Connection, keyword: str, run: Sequence[_Sign]) -> Alert | None:
    """The first window that stands out enough in posts, and still does in authors."""

    @cache  # neighbouring windows share what was read
    def block(source: str, start: int) -> Any:
        return read_authors(connection, Stretch(keyword, source, start, start + BLOCK))

    @cache
    def crowd(source: str, start: int, end: int) -> _Crowd:
        posts = np.hstack([block(source, at) for at in range(start // BLOCK * BLOCK, end, BLOCK)])
        _, authors, negative = posts[:, (posts[0] >= start) & (posts[0] < end)]
        counted = authors < 0
        counted[np.unique(authors, return_index=True)[1]] = True
        named = bool((authors >= 0).any())
        return _Crowd(len(authors), int(counted.sum()), int(negative[counted].sum()), named)

    for end, source, windows, place in run:
        surging, swinging = windows.surge[place] >= 1, windows.swing[place] >= 1
        if not (surging or swinging):
            continue
        start, usual = end - windows.width, windows.usual.at(np.array([place]))
        _, authors, negative, named = crowd(source, start, end)
        edges = [start // BLOCK * BLOCK - n * windows.width for n in range(COMPARED)]
        before = [crowd(source, edge - windows.width, edge) for edge in edges]
        expected = _expected_authors(float(usual.posts[0]), before, windows.width)
        usual = usual._replace(posts=np.array([expected]))
        [surge], [swing] = strengths(
            np.array([authors]), np.array([negative]), usual, np.array([0])
        )
        swinging = swinging and swing >= CONFIRMING
        if swinging or (surging and surge >= CONFIRMING):
            return Alert(
                keyword,
                source,
                "swing" if swinging else "surge",
                started_at=from_minute(start),
                raised_at=from_minute(end),
                ended_at=from_minute(end),
                authors=authors,
                expected_authors=round(expected, 1),
                negative=round(negative / authors, 4),
                expected_negative=round(float(usual.negative[0]), 4),
                named=named,
            )
    return None


def _expected_authors(posts: float, before: Sequence[_Crowd], width: int) -> float:
    """How many authors usually write this many posts, going by the windows just before."""
    # The most varied window, lest a flood in another make an ordinary crowd look large.
    variety = max(crowd.authors / crowd.posts if crowd.posts else 1 for crowd in before)
    lately = min(posts, median(crowd.authors for crowd in before))
    return max(posts * variety, lately, LEAST_EXPECTED * width / BLOCK)
