"""What the database already holds of the posts that a batch speaks of."""

from collections import defaultdict
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Select, Table, bindparam, or_, select, union, union_all

from monitor.records import AccountDeletion, Deletion, Post, Selection
from monitor.store.engines import Backend
from monitor.store.schema import aliases, erased, results, unsure, wanted
from monitor.store.write.columns import Columns
from monitor.store.write.held import Held, read_held, select_held

Key = tuple[str, str, int]  # source, post_id, fingerprint
Targets = dict[int, list[Key]]  # the posts that each withdrawal may concern, by place


class History(Struct):
    """One post: its row for each keyword, and the version that erased it, if any did."""

    rows: dict[str, Held] = {}
    erased: int | None = None


def _held_in(table: Table) -> Select[*tuple[Any, ...]]:
    same = (table.c.post_id == wanted.c.post_id) & (table.c.fingerprint == wanted.c.fingerprint)
    return select_held(table).join_from(wanted, table, same)


def _between(table: Table) -> Select[str]:
    post_id = table.c.post_id
    return select(post_id).where(post_id >= bindparam("first"), post_id <= bindparam("last"))


_TABLES = (results, unsure, erased)
_HELD = union_all(_held_in(results), _held_in(unsure))
_ERASED = select(erased).join_from(wanted, erased, erased.c.post_id == wanted.c.post_id)
_ALIASED = select(aliases).join_from(wanted, aliases, aliases.c.alias == wanted.c.post_id)
_ANY_BETWEEN = select(or_(*(_between(table).exists() for table in _TABLES)))
_OF_ACCOUNT = union(*(_between(t).where(t.c.source == bindparam("source")) for t in _TABLES))


def look_up(
    connection: Connection, backend: Backend, selection: Selection, rows: Columns
) -> tuple[defaultdict[Key, History], Targets]:
    backend.ensure_scratch(connection, wanted)
    targets = _find_targets(connection, backend, selection)
    withdrawn = [post_id for keys in targets.values() for _, post_id, _ in keys]
    ids = rows["post_id"] + withdrawn
    histories: defaultdict[Key, History] = defaultdict(History)
    # Most feeds come in the order of their ids, and then one probe clears the whole batch.
    if not ids or not connection.scalar(_ANY_BETWEEN, {"first": min(ids), "last": max(ids)}):
        return histories, targets
    _want(connection, backend, ids, rows["fingerprint"] + [0] * len(withdrawn))
    for held in read_held(connection, _HELD):
        histories[held.source, held.post_id, held.fingerprint].rows[held.keyword] = held
    for post_id, source, version in connection.execute(_ERASED):
        histories[source, post_id, 0].erased = version
    return histories, targets


def _want(connection: Connection, backend: Backend, ids: list[str], prints: list[int]) -> None:
    if len(set(ids)) < len(ids):  # a repeat would fetch the same rows again
        pairs = dict.fromkeys(zip(ids, prints, strict=True))
        ids, prints = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    connection.execute(wanted.delete())
    backend.append(connection, wanted, {"post_id": ids, "fingerprint": prints})


def _find_targets(connection: Connection, backend: Backend, selection: Selection) -> Targets:
    events = {place: event for place, (event, _) in selection.withdrawals.items()}
    real_ids: dict[tuple[str, str], str] = {}
    if deleted := [event.post_id for event in events.values() if isinstance(event, Deletion)]:
        _want(connection, backend, deleted, [0] * len(deleted))
        real_ids = {(row.source, row.alias): row.post_id for row in connection.execute(_ALIASED)}
        real_ids |= {(p.source, p.alias): p.post_id for p in selection.posts if p.alias}

    def ids(event: Post | Deletion | AccountDeletion) -> set[str]:
        if not isinstance(event, AccountDeletion):
            return {real_ids.get((event.source, event.post_id), event.post_id)}
        source, prefix = event.source, event.prefix
        bounds = {"source": source, "first": prefix, "last": prefix + "\U0010ffff"}
        in_batch = {post.post_id for post in selection.posts if post.post_id.startswith(prefix)}
        return in_batch.union(connection.scalars(_OF_ACCOUNT, bounds))

    return {
        place: [(event.source, post_id, 0) for post_id in ids(event)]
        for place, event in events.items()
    }
