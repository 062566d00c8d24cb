"""Reads, changes and removes the rows of posts, with the totals kept in step."""

from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import Connection, Executable, Select, Table, literal, null, select

from monitor.store.engines import Backend
from monitor.store.schema import IDENTITY, IRRELEVANT, Int64, models, results, sample, unsure
from monitor.store.write.columns import COUNTS, Columns, fields, to_millis
from monitor.store.write.tally import TALLIED, tally


class Held(Struct, gc=False):
    """A row of `results` or `unsure`, without what only people read."""

    id: int | None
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

    def judge(
        self, sentiment: str, confidence: float, score: float, neutrality: float, model: str
    ) -> None:
        self.confidence, self.score, self.neutrality = confidence, score, neutrality
        self.model = model
        self.show(sentiment, self.user_label)

    def show(self, verdict: str, label: str | None) -> None:
        """The user's label goes before the model's verdict."""
        self.sentiment = verdict if label in (None, IRRELEVANT) else str(label)
        self.user_label, self.model_sentiment = label, label and verdict


FIELDS = Held.__struct_fields__[:-1]
Change = tuple[Held, Held]  # a row as it is, and as it shall be
_KEYS = {results: ("id",), unsure: IDENTITY, sample: IDENTITY}


def select_held(table: Table) -> Select[*tuple[Any, ...]]:
    others: dict[str, Any] = {"stored": literal(table is results), "drawn": literal(0)}
    others |= {name: null().cast(Int64) for name in COUNTS}
    others["pruned"] = results.c.text.is_(None) if table is results else unsure.c.pruned == 1
    own = {name: table.c[name] for name in FIELDS[:-1] if name in table.c}
    return select(*map((others | own).__getitem__, FIELDS))


def read_held(connection: Connection, query: Executable, values: Any = None) -> list[Held]:
    return list(starmap(Held, connection.execute(query, values).all()))


def amend(connection: Connection, backend: Backend, changes: Sequence[Change]) -> None:
    for table in (results, unsure):
        stored = table is results
        if pairs := [pair for pair in changes if pair[0].stored == stored and pair[0] != pair[1]]:
            old, new = map(_columns, zip(*pairs, strict=True))
            changed = {name: new[name] for name in FIELDS if new[name] != old[name]}
            backend.update(connection, table, {name: old[name] for name in _KEYS[table]}, changed)
            if "model" in changed:
                note_models(connection, backend, changed["model"])
            if not changed.keys().isdisjoint(TALLIED):
                tally(connection, backend, old, -1)
                tally(connection, backend, new, +1)


def note_models(connection: Connection, backend: Backend, names: Iterable[str]) -> None:
    new = backend.insert(models).on_conflict_do_nothing()
    connection.execute(new, [{"name": name} for name in set(names)])


def remove(connection: Connection, backend: Backend, gone: Sequence[Held]) -> None:
    dropped = [held for held in gone if not held.stored]
    stored = [held for held in gone if held.stored]
    for table, rows in ((results, stored), (unsure, dropped), (sample, dropped)):
        if rows:
            backend.delete(connection, table, fields(rows, _KEYS[table]))
    if gone:
        tally(connection, backend, _columns(gone), -1)


def _columns(rows: Sequence[Held]) -> Columns:
    columns = dict(zip(FIELDS, map(list, zip(*map(astuple, rows), strict=True)), strict=False))
    return columns | {"millis": to_millis(columns["created_at"])}
