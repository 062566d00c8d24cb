"""An author's same words have one say a day: the earliest post's. The rest are repeats."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec.structs import replace
from sqlalchemy import Connection, union_all
from xxhash import xxh3_64_intdigest

from monitor.store.engines import Backend
from monitor.store.schema import results, unsure
from monitor.store.write.columns import Columns
from monitor.store.write.held import Change, Held, amend, read_held, select_held

_BETWEEN = b"\xff"  # never part of UTF-8, so a whole batch can be cleaned as one text
# Links, handles, and the paths of bare links. Apart, as a fixed start is far quicker to find.
_ASIDE = [
    re.compile(pattern)
    for pattern in (rb"http[^\s\xff]+", rb"@[\w.@-]+", rb"/(?<=\w/)[\w/?=&%.-]+")
]
_IGNORED = b"0123456789., \t\r\n"
_HASH_BITS = 47  # under the day's, so that a day's says lie together in their index
_DAY = 86_400_000


def says(rows: Columns) -> list[int | None]:
    """A post with no author has none. Posts with no time all share one day."""
    authors = rows["author_hash"]
    if not any(authors):
        return [None] * len(authors)
    words = _BETWEEN.join(map(str.encode, rows["text"])).lower()
    for pattern in _ASIDE:
        words = pattern.sub(b"", words)
    keywords = {keyword: xxh3_64_intdigest(keyword.encode()) for keyword in set(rows["keyword"])}
    seeds = [
        keywords[k] ^ (author or 0) for k, author in zip(rows["keyword"], authors, strict=True)
    ]
    pieces = words.translate(None, _IGNORED).split(_BETWEEN)
    hashes = np.fromiter(map(xxh3_64_intdigest, pieces, seeds), np.uint64) >> 64 - _HASH_BITS
    days = (np.nan_to_num(np.array(rows["millis"]) // _DAY) % 2**16).astype(np.uint64)
    found = (days << _HASH_BITS | hashes).tolist()
    return [say if author else None for say, author in zip(found, authors, strict=True)]


def mark(
    connection: Connection,
    backend: Backend,
    new: Columns,
    changed: Sequence[Change],
    removed: Sequence[Held],
) -> None:
    """Sets `repeat` in the new rows, and in the held ones that gain or lose their say."""
    claimed = list(filter(None, new["say"]))
    learnt = [after.say for before, after in changed if after.say and not before.say]
    vacant = [held.say for held in removed if held.say and not held.repeat]
    rivals = _having(connection, backend, claimed + learnt, repeat=0)
    rivals += _having(connection, backend, vacant, repeat=1)
    contested = {held.say for held in rivals}
    if len(set(claimed)) < len(claimed):
        contested.update(say for say, count in Counter(claimed).items() if count > 1)
    if not contested:
        return

    order = ("created_at", "post_id", "fingerprint", "source")
    groups: defaultdict[int | None, list[tuple[Any, ...]]] = defaultdict(list)
    for held in rivals:
        groups[held.say].append(([str(getattr(held, name)) for name in order], held))
    for index in compress(range(len(new["say"])), map(contested.__contains__, new["say"])):
        groups[new["say"][index]].append(([str(new[name][index]) for name in order], index))
    changes = []
    for group in groups.values():
        _, first = min(group, key=itemgetter(0))
        for _, post in group:
            if isinstance(post, Held):
                changes.append((post, replace(post, repeat=int(post is not first))))
            else:
                new["repeat"][post] = int(post is not first)
    amend(connection, backend, changes)


def _having(connection: Connection, backend: Backend, says: list[int], repeat: int) -> list[Held]:
    if not says:
        return []
    parts = (
        select_held(table).where(backend.among(table.c.say, says), table.c.repeat == repeat)
        for table in (results, unsure)
    )
    return read_held(connection, union_all(*parts))
