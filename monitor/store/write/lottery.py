"""Keeps the text of a random few of the dropped posts, so that an audit can ask about them.

A post's lot is a hash, and a month's chance follows from how many posts were drawn in it. So the
sample does not depend on how they were batched, and a resumed run equals an unbroken one.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from sqlalchemy import ColumnElement, Connection, Exists, Table, bindparam, select
from xxhash import xxh3_64_intdigest

from monitor.store.engines import Backend
from monitor.store.schema import IDENTITY, SAMPLE_SIZE, chance, draws, lotteries, sample, unsure
from monitor.store.write.columns import Columns, pick


def _has_row(table: Table, *conditions: ColumnElement[bool]) -> Exists:
    same = (table.c[name] == sample.c[name] for name in IDENTITY)
    return select(table.c.keyword).where(*same, *conditions).exists()


# A post that has been asked about keeps its text, which `train` learns from.
_TRIM = sample.delete().where(
    sample.c.keyword == bindparam("keyword"),
    sample.c.month == bindparam("month"),
    sample.c.lot >= bindparam("chance"),
    ~_has_row(draws),
    ~_has_row(unsure, unsure.c.user_label.concat("").is_not(None)),
)


def draw(connection: Connection, backend: Backend, rows: Columns, undone: Sequence[int]) -> None:
    """Among the rows marked `drawn`. The `undone` ones count, but are not kept."""
    if not any(rows["drawn"]):
        return
    lasting = [True] * len(rows["drawn"])
    for index in undone:
        lasting[index] = False
    posts = pick(rows, rows["drawn"], (*IDENTITY, "created_at", "text"))
    posts["month"] = [time[:7] if time else "" for time in posts["created_at"]]
    hashes = map(xxh3_64_intdigest, map(str.encode, posts["post_id"]), posts["fingerprint"])
    posts["lot"] = [(each >> 11) / 2**53 for each in hashes]

    months = list(zip(posts["keyword"], posts["month"], strict=True))
    chances = _enter(connection, backend, Counter(months))
    entries = zip(posts["lot"], months, compress(lasting, rows["drawn"]), strict=True)
    if any(won := [kept and lot < chances[month] for lot, month, kept in entries]):
        backend.append(connection, sample, pick(posts, won))
    if full := [{"keyword": k, "month": m, "chance": c} for (k, m), c in chances.items() if c < 1]:
        connection.execute(_TRIM, full)


def _enter(
    connection: Connection, backend: Backend, counts: Counter[tuple[str, str]]
) -> dict[tuple[str, str], float]:
    """Counts the posts in, and gives each keyword and month its new chance."""
    keywords, months = zip(*counts, strict=True)
    entered = {"keyword": keywords, "month": months, "posts": list(counts.values())}
    backend.add_up(connection, lotteries, entered)
    within = lotteries.c.month.in_(set(months))
    full = connection.execute(select(lotteries).where(within, lotteries.c.posts > SAMPLE_SIZE))
    posts = {(keyword, month): posts for keyword, month, posts in full}
    return {month: chance(posts.get(month, 0)) for month in counts}
