"""Counts, once each, the matching posts that were skipped for their language."""

from sqlalchemy import Connection

from monitor.store.engines import Backend
from monitor.store.schema import IDENTITY, skipped
from monitor.store.write.columns import Columns, fields, pick, to_millis, without_defaults
from monitor.store.write.history import History, Past, keys_of
from monitor.store.write.tally import tally_skipped


def record(connection: Connection, backend: Backend, rows: Columns, past: Past) -> None:
    """Once the plan has brought `past` up to date: what was since scored or withdrawn goes."""
    gone = [
        history.skipped.pop(keyword)
        for history in past.histories.values()
        if history.skipped
        for keyword, row in list(history.skipped.items())
        if not _stands(history, keyword, row.version)
    ]
    if gone:
        old = fields(gone, skipped.c.keys())
        backend.delete(connection, skipped, {name: old[name] for name in IDENTITY})
        tally_skipped(connection, backend, old | {"millis": to_millis(old["created_at"])}, -1)

    new = []
    posts = zip(keys_of(rows), rows["keyword"], rows["version"], rows["created_at"], strict=True)
    for key, keyword, version, created_at in posts:
        history = past.histories[key]
        counted = keyword in history.skipped or past.is_forgotten(keyword, key[0], created_at)
        new.append(not counted and _stands(history, keyword, version))
        if new[-1]:
            history.skipped[keyword] = None
    if any(new):
        rows = pick(rows, new, (*skipped.c.keys(), "millis"))
        backend.append(connection, skipped, without_defaults(skipped, rows))
        tally_skipped(connection, backend, rows, +1)


def _stands(history: History, keyword: str, version: int) -> bool:
    return keyword not in history.rows and version >= history.newest
