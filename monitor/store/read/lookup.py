"""Finds the posts that a user names, whether stored or dropped."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Table, and_, func, select

from monitor.store.database import Database
from monitor.store.schema import results, sample, unsure

AT_ONCE = 10_000  # values in one query


class Key(NamedTuple):
    """Names one row of `results` or `unsure`."""

    keyword: str
    source: str
    post_id: str
    fingerprint: int


def same_post(one: Table, other: Table) -> ColumnElement[bool]:
    """To look up each row of `one` in `other`."""
    keyword, *rest = Key._fields
    # With the keyword to go by, SQLite would start from all of its posts in `other`.
    same_keyword = one.c[keyword] == other.c[keyword].concat("")
    return and_(same_keyword, *(one.c[name] == other.c[name] for name in rest))


def find_key(database: Database, result_id: int) -> Key | None:
    found = database.read(select(*results.c[Key._fields]).where(results.c.id == result_id))
    return Key(*found[0]) if found else None


def find_by_id(database: Database, ids: Collection[str]) -> Iterator[tuple[Key, str | None]]:
    """Each with its text, if that was kept."""
    stored = select(*results.c[Key._fields], results.c.text)
    dropped = select(*unsure.c[Key._fields], sample.c.text)
    dropped = dropped.outerjoin_from(unsure, sample, same_post(unsure, sample))
    for some in _in_lots(ids):
        for query, table in ((stored, results), (dropped, unsure)):
            for *key, text in database.read(query.where(table.c.post_id.in_(some))):
                yield Key(*key), text


def find_by_text(database: Database, texts: Collection[str]) -> Iterator[tuple[Key, str]]:
    """It has no index to help it."""
    for some in _in_lots(texts):
        for table in (results, sample):
            query = select(*table.c[Key._fields], table.c.text).where(table.c.text.in_(some))
            for *key, text in database.read(query):
                yield Key(*key), text


def read_labelled(database: Database) -> list[tuple[Key, str, str]]:
    """The key, text and label of each post that has them, whether it was drawn or chosen."""
    stored = select(*results.c[*Key._fields, "text", "user_label"]).where(
        results.c.user_label.is_not(None), results.c.text.is_not(None), results.c.excluded == 0
    )
    dropped = select(*unsure.c[Key._fields], sample.c.text, unsure.c.user_label)
    dropped = dropped.join_from(unsure, sample, same_post(unsure, sample))
    dropped = dropped.where(unsure.c.user_label.is_not(None), unsure.c.excluded == 0)
    rows = (*database.read(stored), *database.read(dropped))
    return sorted((Key(*key), text, label) for *key, text, label in rows)


def read_threshold(database: Database, keywords: Collection[str]) -> list[float | None]:
    """The highest confidence that was dropped, and the lowest that was stored."""
    ends = (func.max(unsure.c.confidence), unsure), (func.min(results.c.confidence), results)
    return [database.read(select(end).where(t.c.keyword.in_(keywords)))[0][0] for end, t in ends]


def _in_lots(values: Collection[str]) -> list[list[str]]:
    listed = list(values)
    return [listed[start : start + AT_ONCE] for start in range(0, len(listed), AT_ONCE)]
