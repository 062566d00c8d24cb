"""What the database already holds of the posts that a batch speaks of."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Select, Table, bindparam, func, select, union, union_all

from monitor.records import AccountDeletion, Deletion, Post, Selection
from monitor.store.engines import Backend
from monitor.store.schema import (
    DELETED,
    aliases,
    erased,
    erased_accounts,
    forgotten,
    results,
    skipped,
    unsure,
    wanted,
)
from monitor.store.write.columns import Columns
from monitor.store.write.held import Held, read_held, select_held

Key = tuple[str, str, int]  # source, post_id, fingerprint
Targets = dict[int, list[Key]]  # the posts that each withdrawal may concern, by place


class History(Struct):
    """One post: its row for each keyword, and the version that erased it, if any did."""

    rows: dict[str, Held] = {}
    skipped: dict[str, Any] = {}  # its rows of `skipped`, likewise
    erased: int | None = None
    banned: bool = False  # its account is deleted

    @property
    def newest(self) -> int:
        versions = [held.version for held in self.rows.values()]
        return DELETED if self.banned else max([self.erased or 0, *versions])


class Past(Struct):
    histories: defaultdict[Key, History]
    targets: Targets
    forgotten: dict[tuple[str, str], tuple[str, str]]  # the times, for a keyword and source

    def is_forgotten(self, keyword: str, source: str, created_at: str | None) -> bool:
        """Whether totals may count such a post though its row is gone."""
        since, until = self.forgotten.get((keyword, source), ("", ""))
        return created_at is not None and since <= created_at < until


def keys_of(rows: Columns) -> Iterator[Key]:
    return zip(rows["source"], rows["post_id"], rows["fingerprint"], strict=True)


def _wanted(query: Select[*tuple[Any, ...]], table: Table) -> Select[*tuple[Any, ...]]:
    same = (table.c.post_id == wanted.c.post_id) & (table.c.fingerprint == wanted.c.fingerprint)
    return query.join_from(wanted, table, same)


def _between(table: Table) -> Select[str]:
    post_id = table.c.post_id
    return select(post_id).where(post_id >= bindparam("first"), post_id <= bindparam("last"))


_TABLES = (results, unsure, skipped, erased)
_HELD = union_all(*(_wanted(select_held(table), table) for table in (results, unsure)))
_SKIPPED = _wanted(select(skipped), skipped)
_ERASED = select(erased).join_from(wanted, erased, erased.c.post_id == wanted.c.post_id)
_ALIASED = select(aliases).join_from(wanted, aliases, aliases.c.alias == wanted.c.post_id)
_OF_ACCOUNT = union(*(_between(t).where(t.c.source == bindparam("source")) for t in _TABLES))
_PREFIX = erased_accounts.alias().c.prefix
_NEAREST = select(func.max(_PREFIX)).where(wanted.c.post_id >= _PREFIX).scalar_subquery()
_BANNED = select(wanted.c.post_id, erased_accounts).join_from(
    wanted, erased_accounts, erased_accounts.c.prefix == _NEAREST
)
_ANY = select(*(_between(table).exists() for table in _TABLES), select(erased_accounts).exists())


def look_up(
    connection: Connection, backend: Backend, selection: Selection, parts: Sequence[Columns]
) -> Past:
    """Of the posts in `parts`, and of those that the selection withdraws."""
    backend.ensure_scratch(connection, wanted)
    horizons = {
        (k, s): (since, until) for k, s, since, until in connection.execute(select(forgotten))
    }
    past = Past(defaultdict(History), _find_targets(connection, backend, selection), horizons)
    ids = [post_id for keys in past.targets.values() for _, post_id, _ in keys]
    ids += filter(None, parts[0]["alias"])
    prints = [0] * len(ids)
    for rows in parts:
        ids += rows["post_id"]
        prints += rows["fingerprint"]
    if not ids:
        return past
    # Most feeds come in the order of their ids, and then one probe clears the whole batch.
    found = connection.execute(_ANY, {"first": min(ids), "last": max(ids)}).one()
    if not any(found):
        return past
    _want(connection, backend, ids, prints)
    histories, (*_, any_skipped, any_erased, any_banned) = past.histories, found
    for held in read_held(connection, _HELD):
        histories[held.source, held.post_id, held.fingerprint].rows[held.keyword] = held
    for row in connection.execute(_SKIPPED) if any_skipped else ():
        histories[row.source, row.post_id, row.fingerprint].skipped[row.keyword] = row
    for post_id, source, version in connection.execute(_ERASED) if any_erased else ():
        histories[source, post_id, 0].erased = version
    for post_id, prefix, source in connection.execute(_BANNED) if any_banned else ():
        if post_id.startswith(prefix):
            histories[source, post_id, 0].banned = True
    return past


def _want(connection: Connection, backend: Backend, ids: list[str], prints: list[int]) -> None:
    if len(set(ids)) < len(ids):  # a repeat would fetch the same rows again
        pairs = dict.fromkeys(zip(ids, prints, strict=True))
        ids, prints = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    connection.execute(wanted.delete())
    backend.append(connection, wanted, {"post_id": ids, "fingerprint": prints})


def _find_targets(connection: Connection, backend: Backend, selection: Selection) -> Targets:
    if not (events := {place: event for place, (event, _) in selection.withdrawals.items()}):
        return {}
    posts = selection.posts + [post for post, _ in selection.skipped]
    posts += [event for event in events.values() if isinstance(event, Post)]
    real_ids: dict[tuple[str, str], str] = {}
    if deleted := [event.post_id for event in events.values() if isinstance(event, Deletion)]:
        _want(connection, backend, deleted, [0] * len(deleted))
        real_ids = {(row.source, row.alias): row.post_id for row in connection.execute(_ALIASED)}
        real_ids |= {(p.source, p.alias): p.post_id for p in selection.posts if p.alias}

    def ids(event: Post | Deletion | AccountDeletion) -> set[str]:
        if not isinstance(event, AccountDeletion):
            return {event.post_id, real_ids.get((event.source, event.post_id), event.post_id)}
        source, prefix = event.source, event.prefix
        bounds = {"source": source, "first": prefix, "last": prefix + "\U0010ffff"}
        in_batch = {post.post_id for post in posts if post.post_id.startswith(prefix)}
        return in_batch.union(connection.scalars(_OF_ACCOUNT, bounds))

    return {
        place: [(event.source, post_id, 0) for post_id in ids(event)]
        for place, event in events.items()
    }
