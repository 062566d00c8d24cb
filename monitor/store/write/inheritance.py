"""Recognises the plain records that schema 1 holds, where they are now read another way.

A record with no id was then known by its place in a file, and its text or time may since be read
better. Such a post is found by its content, and goes on under the identity that it has here.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import product
from math import nan
from typing import Any

from sqlalchemy import Connection, case, func, select
from xxhash import xxh3_64_intdigest

from monitor.records import PLAIN_SOURCE, Post
from monitor.store.engines import Backend
from monitor.store.schema import inherited, results, unsure
from monitor.store.write.columns import Columns, fingerprint
from monitor.store.write.history import keys_of
from monitor.times import EPOCH, MILLISECOND, to_text

_FROM_PLACE = re.compile(r"[0-9a-f]{12}-\d{10}")
_PRINT = case((inherited.c.source == PLAIN_SOURCE, inherited.c.content), else_=0)
_AUTHOR = func.coalesce(
    *(
        select(table.c.author_hash)
        .where(table.c.post_id == inherited.c.post_id, table.c.fingerprint == _PRINT)
        .limit(1)
        .scalar_subquery()
        for table in (results, unsure)
    )
)
_OLD = select(inherited, _PRINT.label("fingerprint"), _AUTHOR.label("author_hash"))


def adopt(
    connection: Connection,
    backend: Backend,
    parts: Sequence[Columns],
    posts: Sequence[Sequence[Post]],
) -> None:
    """Gives the rows of each part their old identities, where they have one."""
    if connection.scalar(select(select(inherited).exists())):
        for rows, own in zip(parts, posts, strict=True):
            _adopt(connection, backend, rows, own)


def _adopt(connection: Connection, backend: Backend, rows: Columns, posts: Sequence[Post]) -> None:
    contents = [list(dict.fromkeys(_contents(post))) for post in posts]
    among = backend.among(inherited.c.content, [each for some in contents for each in some])
    if not (found := connection.execute(_OLD.where(among)).all()):
        return
    misfiled = {old for old in found if old.source == "x" and "~" not in old.post_id}
    by_id = {(o.content, o.post_id.partition("~")[0]): o for o in found if o not in misfiled}
    by_heir = {old.heir: old for old in found}
    unclaimed: defaultdict[tuple[int, bool], dict[int | None, list[Any]]] = defaultdict(dict)
    for old in sorted(found, reverse=True, key=lambda old: old.post_id):
        if old.heir is None:
            numbered = not (old in misfiled or _FROM_PLACE.match(old.post_id))
            unclaimed[old.content, numbered].setdefault(old.author_hash, []).append(old)

    def candidates(index: int, heir: int) -> Iterator[Any]:
        yield by_heir.get(heir)
        for content in contents[index]:
            yield by_id.get((content, rows["post_id"][index].partition("~")[0]))
        author = rows["author_hash"][index]
        # Only a Bluesky URI outranks an id that the record had.
        kinds = {False, posts[index].source == "bluesky"}
        for waiting in filter(None, map(unclaimed.get, product(contents[index], kinds))):
            # Where it was read another way, its author may be too.
            others = waiting if posts[index].former or posts[index].misfiled or not author else ()
            for known in (author, None, *others):
                if waiting.get(known):
                    by_heir[heir] = claims[heir] = waiting[known].pop()  # each has one heir
                    yield claims[heir]

    claims: dict[int, Any] = {}
    for index, key in enumerate(list(keys_of(rows))):
        heir = xxh3_64_intdigest("\0".join(map(str, key)).encode()) >> 1
        if same := next(filter(None, candidates(index, heir)), None):
            for name in ("source", "post_id", "fingerprint"):
                rows[name][index] = getattr(same, name)
    if claims:
        keys = {n: [getattr(old, n) for old in claims.values()] for n in ("content", "post_id")}
        backend.update(connection, inherited, keys, {"heir": list(claims)})


def _contents(post: Post) -> Iterator[int]:
    """What schema 1 may have made of it. Its time may have gone unread."""
    if post.misfiled:
        for mark in (to_text(post.created_at or EPOCH), post.misfiled, None):
            yield xxh3_64_intdigest(f"{mark} {post.post_id.partition('~')[0]}".encode()) >> 1
    if not (post.former or post.source == PLAIN_SOURCE or "~" in post.post_id):
        return
    text, time = post.former or (post.text, post.created_at)
    readings: list[tuple[str, datetime | None]] = [(text, time), (text, None)]
    if text != post.text:
        readings += [(post.text, post.created_at), (post.text, None)]
    for text, time in readings:
        yield fingerprint((time - EPOCH) // MILLISECOND if time else nan, text)
        if post.source != PLAIN_SOURCE:
            yield xxh3_64_intdigest(f"{time} {text}".encode()) >> 1
