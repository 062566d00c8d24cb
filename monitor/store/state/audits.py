"""The posts that were drawn for an audit, and what they were labelled.

Each post has a lot, a hash that has nothing to do with its mood. The lowest lots of a range are
a simple random sample of it, and an audit asks for them in that order.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, and_, bindparam, func, or_, select
from sqlalchemy import text as sql

from monitor.store.database import Database
from monitor.store.read.lookup import Key, same_post
from monitor.store.read.queries import Filter
from monitor.store.read.sums import Range, from_millis, read_measures, to_millis
from monitor.store.schema import (
    SPANS,
    UNDATED,
    audits,
    chance,
    draws,
    lotteries,
    results,
    sample,
    totals,
    unsure,
)
from monitor.times import to_text

LOTS = 2**31 - 1  # a prime; each lot is below it
_UNSAMPLED = "negative + neutral + positive - stored - drawn"

Series = Sequence[tuple[str, str]]  # one keyword, with each of its sources


class Round(NamedTuple):
    number: int
    range: Range
    posts: int  # how many there were to draw from


class Candidate(NamedTuple):
    lot: int
    key: Key
    millis: int | None
    text: str | None  # None once pruned
    model: str


class Draw(NamedTuple):
    """A drawn post that still counts, as it now is."""

    key: Key
    round: int
    lot: int
    answered: int | None  # its place in the order of answers
    label: str | None
    millis: int | None
    language: str
    repost: bool
    verdict: str
    score: float
    model: str
    drawn_under: str  # the model at the time, which cannot have learnt its label
    adapted: str | None  # a model that has
    unseen_score: float | None  # what that one would have scored without it, if it differs


def read_rounds(database: Database) -> dict[str, list[Round]]:
    """By keyword, oldest first."""
    found = defaultdict(list)
    for row in database.read(select(audits).order_by(audits.c.round)):
        span = Range(row.since, row.until, bool(row.undated))
        found[row.keyword].append(Round(row.round, span, row.posts))
    return dict(found)


def read_draws(database: Database, keyword: str) -> list[Draw]:
    """In the order in which they are asked. Only a label that was asked for is given."""
    found = []
    for table in (results, unsure):
        post, draw = table.c, draws.c
        query = select(
            *draw[Key._fields],
            *draw["round", "turn", "answered"],
            *post["user_label", "created_at", "language", "repost"],
            func.coalesce(post.model_sentiment, post.sentiment),
            *post["score", "model"],
            *draw["model", "adapted", "unseen_score"],
        ).join_from(draws, table, same_post(draws, table))
        for row in database.read(query.where(draw.keyword == keyword, _has_a_say(table))):
            number, lot, answered, label, time, *rest = row[4:]
            answer = (answered, label) if answered and label else (None, None)
            found.append(Draw._make([Key(*row[:4]), number, lot, *answer, _millis(time), *rest]))
    return sorted(found, key=lambda draw: draw.lot)


def read_drawn_texts(database: Database, keyword: str) -> dict[Key, str]:
    """Of the drawn posts that still have one."""
    return {
        Key(*key): text
        for table in (results, sample)
        for *key, text in database.read(
            select(*draws.c[Key._fields], table.c.text)
            .join_from(draws, table, same_post(draws, table))
            .where(draws.c.keyword == keyword, table.c.text.is_not(None))
        )
    }


def read_candidates(
    database: Database, series: Series, span: Range, below: float
) -> list[Candidate]:
    """One keyword's posts with a lot in the lowest share `below`, lowest first."""
    keyword, sources = series[0][0], [source for _, source in series]
    # A stored post's lot is a scramble of its id, which the index by time holds.
    mixed = (results.c.id % LOTS * 1_583_458_089 + 742_938_285) % LOTS
    lot = mixed * (mixed + 950_706_376) % LOTS
    stored = select(lot, *results.c[*Key._fields, "created_at", "text", "model"])
    stored = stored.where(results.c.keyword == keyword, results.c.source.in_(sources))
    stored = stored.where(lot < int(below * LOTS), _has_a_say(results))
    dropped = select(sample.c.lot * LOTS, *sample.c[*Key._fields, "created_at", "text"])
    dropped = dropped.add_columns(unsure.c.model)
    dropped = dropped.join_from(sample, unsure, same_post(sample, unsure))
    dropped = dropped.where(sample.c.keyword == keyword, sample.c.lot < below, _has_a_say(unsure))
    return sorted(
        Candidate(int(lot), Key(*key), _millis(time), text, model)
        for query, table in ((stored, results), (dropped, sample))
        for inside in _inside(table, span)
        for lot, *key, time, text, model in database.read(query.where(inside))
    )


def read_sampled_share(database: Database, keyword: str, span: Range) -> float:
    """Every dropped post of the range has its text if its lot is in this lowest share."""
    first, last = (to_text(from_millis(time))[:7] for time in (span.start, span.end - 1))
    month = lotteries.c.month
    months = or_(and_(month >= first, month <= last), *[month == ""] * span.undated)
    busiest = select(func.max(lotteries.c.posts)).where(lotteries.c.keyword == keyword, months)
    return chance(database.read(busiest)[0][0] or 1)


def count_unsampled(database: Database, wanted: Filter) -> tuple[int, int]:
    """Dropped posts that had no chance of keeping their text: those with a time, and with none."""
    found = dict(map(tuple, read_measures(database, wanted, ["span"], [_UNSAMPLED])))
    undated = found.pop(UNDATED, 0)
    return sum(found.values()), undated


def read_end_of_unsampled(database: Database, series: Series, span: Range) -> int:
    """After this time, the range has none. It looks for the last day, then hour, then minute."""
    column, since = totals.c, span.start // 1000
    query = select(func.max(column.start)).where(
        column.keyword == series[0][0],
        column.source.in_([source for _, source in series]),
        column.start * 1000 < span.end,
        sql(f"{_UNSAMPLED} > 0"),
    )
    for size in reversed(SPANS):
        [(last,)] = database.read(query.where(column.span == size, column.start > since - size))
        since = max(since, last or 0)
    return (since + SPANS[0]) * 1000


def save_round(database: Database, keyword: str, new: Round, drawn: Sequence[Candidate]) -> None:
    """If two people draw at once, they draw the same posts, and the first round stands."""
    since, until, undated = new.range
    row = {"since": since, "until": until, "undated": int(undated), "posts": new.posts}
    rows = [
        each.key._asdict() | {"round": new.number, "turn": each.lot, "model": each.model}
        for each in drawn
    ]
    with database.writing() as connection:
        last = select(func.max(audits.c.round)).where(audits.c.keyword == keyword)
        if (connection.scalar(last) or 0) < new.number:
            connection.execute(audits.insert().values(keyword=keyword, round=new.number, **row))
            connection.execute(database.backend.insert(draws).on_conflict_do_nothing(), rows)


def read_drawn(database: Database) -> dict[Key, bool]:
    """Whether each has been answered."""
    rows = database.read(select(*draws.c[*Key._fields, "answered"]))
    return {Key(*key): answered is not None for *key, answered in rows}


def mark_answered(connection: Connection, keys: Iterable[Key], answered: bool = True) -> None:
    last = connection.scalar(select(func.max(draws.c.answered))) or 0
    places = enumerate(keys, last + 1)
    _update(connection, {key: {"answered": n if answered else None} for n, key in places})


def save_unseen_scores(database: Database, model: str, scores: dict[Key, float | None]) -> None:
    with database.writing() as connection:
        _update(connection, {k: {"adapted": model, "unseen_score": s} for k, s in scores.items()})


def _update(connection: Connection, values: dict[Key, dict[str, Any]]) -> None:
    if values:
        update = draws.update().where(*(draws.c[n] == bindparam(f"the_{n}") for n in Key._fields))
        names = [f"the_{name}" for name in Key._fields]
        rows = [dict(zip(names, key, strict=True)) | row for key, row in values.items()]
        connection.execute(update, rows)


def _has_a_say(table: Table) -> ColumnElement[bool]:
    return and_(table.c.repeat == 0, table.c.excluded == 0)


def _inside(table: Table, span: Range) -> list[ColumnElement[bool]]:
    """One condition at a time, so that each is a run of the index."""
    time = table.c.created_at
    start, end = (to_text(from_millis(millis)) for millis in span[:2])
    return [and_(time >= start, time < end), *[time.is_(None)] * span.undated]


def _millis(time: str | None) -> int | None:
    return None if time is None else to_millis(datetime.fromisoformat(time))
