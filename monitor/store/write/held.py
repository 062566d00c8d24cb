"""Reads, changes and removes the rows of posts, with the totals kept in step."""

from collections.abc import Sequence
from itertools import starmap
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Executable, Select, Table, literal, null, select

from monitor.store.engines import Backend
from monitor.store.schema import IDENTITY, IRRELEVANT, draws, results, sample, unsure
from monitor.store.write.columns import COUNTS, Columns, fields, to_millis
from monitor.store.write.tally import TALLIED, tally


class Held(Struct, gc=False):
    """A row of `results` or `unsure`, without what only people read."""

    source: str
    post_id: str
    fingerprint: int
    keyword: str
    version: int
    created_at: str | None
    sentiment: str
    confidence: float
    score: float
    neutrality: float
    model: str
    language: str
    repost: int
    user_label: str | None
    model_sentiment: str | None
    say: int | None
    repeat: int
    watch: int
    excluded: int
    drawn: int
    likes: int | None
    reposts: int | None
    followers: int | None
    stored: bool
    pruned: bool
    index: int | None = None  # its place among the batch's rows, if it is not committed yet

    def show(self, verdict: str, label: str | None) -> None:
        """The user's label goes before the model's verdict."""
        self.sentiment = verdict if label in (None, IRRELEVANT) else str(label)
        self.user_label, self.model_sentiment = label, label and verdict


FIELDS = Held.__struct_fields__[:-1]
Change = tuple[Held, Held]  # a row as it is, and as it shall be


def select_held(table: Table) -> Select[*tuple[Any, ...]]:
    others: dict[str, Any] = {"stored": literal(table is results), "drawn": literal(0)}
    others |= dict.fromkeys(COUNTS, null())
    others["pruned"] = results.c.text.is_(None) if table is results else unsure.c.pruned == 1
    own = {name: table.c[name] for name in FIELDS[:-1] if name in table.c}
    return select(*map((others | own).__getitem__, FIELDS)).select_from(table)


def read_held(connection: Connection, query: Executable, values: Any = None) -> list[Held]:
    return list(starmap(Held, connection.execute(query, values).all()))


def amend(connection: Connection, backend: Backend, changes: Sequence[Change]) -> None:
    for table in (results, unsure):
        stored = table is results
        if pairs := [pair for pair in changes if pair[0].stored == stored and pair[0] != pair[1]]:
            old, new = (_columns(side, FIELDS) for side in zip(*pairs, strict=True))
            changed = {name: new[name] for name in FIELDS if new[name] != old[name]}
            backend.update(connection, table, {name: old[name] for name in IDENTITY}, changed)
            if not changed.keys().isdisjoint(TALLIED):
                tally(connection, backend, old, -1)
                tally(connection, backend, new, +1)


def remove(connection: Connection, backend: Backend, gone: Sequence[Held]) -> None:
    dropped = [held for held in gone if not held.stored]
    stored = [held for held in gone if held.stored]
    for table, rows in ((results, stored), (unsure, dropped), (sample, dropped), (draws, gone)):
        if rows:
            backend.delete(connection, table, fields(rows, IDENTITY))
    tally(connection, backend, _columns(gone, TALLIED), -1)


def _columns(rows: Sequence[Held], names: Sequence[str]) -> Columns:
    columns = fields(rows, names)
    return columns | {"millis": to_millis(columns["created_at"])}
