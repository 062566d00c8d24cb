"""What each keyword has meant over time."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import or_, select

from monitor.config import Watch
from monitor.records import LABELS
from monitor.store.database import Database
from monitor.store.schema import SPANS, UNDATED, totals, watches


class Definition(NamedTuple):
    since: datetime
    number: int  # the same for definitions that match the same posts
    watch: Watch | None  # None for the one in force under schema 1, which did not record it
    applied: bool  # every stored post has been matched against it


def read_watches(database: Database) -> dict[str, list[Definition]]:
    """Oldest first, so the last is in force."""
    found: dict[str, list[Definition]] = {}
    for row in database.read(select(watches).order_by(watches.c.turn)):
        watch = row.definition and msgspec.json.decode(row.definition, type=Watch)
        since = datetime.fromisoformat(row.since)
        found.setdefault(row.keyword, []).append(Definition(since, row.number, watch, row.applied))
    return found


def match_alike(one: Watch | None, other: Watch) -> bool:
    def phrases(watch: Watch) -> list[set[str]]:
        return [set(map(str.casefold, part)) for part in (watch.any, watch.all, watch.none)]

    return one is not None and phrases(one) == phrases(other)


def has_unsettled(database: Database, given: Sequence[Watch]) -> bool:
    """Whether a post may count that was never matched against these definitions."""
    history, counts = read_watches(database), totals.c[*LABELS, "repeats"]
    kinds = select(totals.c.keyword, totals.c.watch).where(totals.c.span.in_([UNDATED, SPANS[-1]]))
    by_name = {watch.name: watch for watch in given}
    return any(
        not any(
            known.number == number and match_alike(known.watch, by_name[keyword])
            for known in history.get(keyword, ())
        )
        for keyword, number in database.read(
            kinds.where(or_(*(count > 0 for count in counts))).distinct()
        )
        if keyword in by_name
    )
