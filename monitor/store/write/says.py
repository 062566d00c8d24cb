"""A post's say is a hash of its keyword, source, author, day and words.

A writer remembers in memory which row has each say. An index would cost more than all the rest of
a replay, as its keys are random: every batch would rewrite the whole day's part of it.
"""

from collections.abc import Sequence
from datetime import timedelta
from math import isnan

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Table, and_, func, select
from xxhash import xxh3_64_intdigest

from monitor.store.schema import about, results, unsure
from monitor.store.write.columns import Columns
from monitor.times import EPOCH

_DAY, _DAYS = 86_400_000, 2**16  # a say's lowest bits are its day
_UNDATED = -(2**31)  # posts with no time all share this day
LONGEST_RUN = 250_000  # says that are sorted together
PATIENCE = 200_000  # says of other days, after which a day's are let go

Day = tuple[str, str, int]  # of a keyword and source


def says_of(rows: Columns) -> list[int | None]:
    """A post with no author has none."""
    authors = rows["author_hash"]
    if not any(authors):
        return [None] * len(authors)
    from monitor.store.write.wording import hash_words  # which loads Numba

    hashes = hash_words(rows["text"]) >> 1
    hashes ^= np.array(authors if all(authors) else [each or 0 for each in authors], np.uint64)
    for name in ("keyword", "source"):
        own = {each: xxh3_64_intdigest(f"{name} {each}".encode()) >> 1 for each in set(rows[name])}
        hashes ^= np.array(
            [*map(own.get, rows[name])] if len(own) > 1 else [*own.values()], np.uint64
        )
    says: list[int | None] = (hashes.view(np.int64) & -_DAYS | _days(rows) % _DAYS).tolist()
    return says if all(authors) else [a and say for say, a in zip(says, authors, strict=True)]


def redated(say: int | None, millis: float) -> int | None:
    return say and say & -_DAYS | (_UNDATED if isnan(millis) else int(millis // _DAY)) % _DAYS


def days_of(rows: Columns) -> set[Day]:
    return set(zip(rows["keyword"], rows["source"], _days(rows).tolist(), strict=True))


def _days(rows: Columns) -> NDArray[np.int64]:
    days = np.floor(np.array(rows["millis"]) / _DAY)
    return np.array(np.nan_to_num(days, nan=_UNDATED), np.int64)


def on_day(table: Table, day: Day) -> ColumnElement[bool]:
    (keyword, source, number), time = day, table.c.created_at
    within: ColumnElement[bool] = time.is_(None)
    if number != _UNDATED:
        date = (EPOCH + timedelta(days=number)).date().isoformat()
        within = (time >= date) & (time < f"{date}~")
    return and_(table.c.keyword == keyword, table.c.source == source, within)


class Speakers:
    """The id of the row that was last known to have each say, negated for `unsure`.

    It misses no say of the days that it has read, but a row may since have lost its say.
    """

    def __init__(self) -> None:
        self.seen = (0, 0)  # the last id of each table
        self._days: set[Day] = set()
        self._noted = 0
        self._needed: dict[int, int] = {}  # how many were noted when each day last came up
        self._runs: list[NDArray[np.int64]] = []  # oldest first: sorted says over their ids

    def catch_up(self, connection: Connection, days: set[Day]) -> None:
        """Reads what other writers have added, and the days that are new to it."""
        last = connection.execute(select(about.c.last_result_id, about.c.last_unsure_id)).one()
        for table, seen, latest in zip((results, unsure), self.seen, last, strict=True):
            parts = [on_day(table, day) for day in days - self._days]
            parts += [table.c.id > seen] if self._days and latest > seen else []
            speaking = select(table.c.say, func.coalesce(table.c.id, 0)).where(
                table.c.say > 0, table.c.repeat == 0
            )
            for part in parts:
                with connection.execute(speaking.where(part)) as found:
                    for rows in found.partitions(20_000):
                        says, ids = zip(*rows, strict=True)
                        self.note(says, ids, table is results)
        self.seen, self._days = (last[0], last[1]), self._days | days
        self._needed |= {number % _DAYS: self._noted for *_, number in days}
        if past := {day for day, then in self._needed.items() if self._noted - then > PATIENCE}:
            self._needed = {day: then for day, then in self._needed.items() if day not in past}
            self._days = {day for day in self._days if day[2] % _DAYS not in past}
            runs = (run.compress(np.isin(run[0] % _DAYS, [*self._needed]), 1) for run in self._runs)
            self._runs = [run for run in runs if run.size]

    def note(self, says: Sequence[int], ids: Sequence[int], stored: bool | Sequence[bool]) -> None:
        run = np.array([says, ids], np.int64)
        run[1] *= np.where(stored, 1, -1)
        self._noted += len(says)
        # Runs of like length are merged, so that they stay few at little cost.
        while self._runs and self._runs[-1].shape[1] <= min(2 * run.shape[1], LONGEST_RUN):
            run = np.hstack([self._runs.pop(), run[:, run[0].argsort(kind="stable")]])
        self._runs.append(run.take(run[0].argsort(kind="stable"), axis=1))

    def find(self, says: Sequence[int]) -> dict[int, int]:
        wanted, found = np.sort(np.array(says, np.int64)), dict[int, int]()
        for known, ids in self._runs:
            places = known.searchsorted(wanted, side="right") - 1
            hits = places[known[places] == wanted]
            found.update(zip(known[hits].tolist(), ids[hits].tolist(), strict=True))
        return found
