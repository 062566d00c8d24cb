"""Erases old text and authors, and past a second horizon whole rows. Totals stay."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, and_, func, select

from monitor.store.database import Database
from monitor.store.engines import overwriting
from monitor.store.schema import (
    IDENTITY,
    SPANS,
    about,
    aliases,
    draws,
    erased,
    forgotten,
    metadata,
    results,
    sample,
    skipped,
    totals,
    unsure,
)
from monitor.store.write.columns import PERSONAL
from monitor.times import EPOCH, to_text

ROWS_PER_TRANSACTION = 5000  # so that a running monitor never waits long for the lock
STRAY = timedelta(days=1)  # a post dated further ahead would never grow old
NAME_BYTES, ROW_BYTES = 60, 200  # about what an author and link take, and a row with its indexes
WORTH_COMPACTING = 0.1  # of the file

Series = tuple[str, str]


class Tidied(NamedTuple):
    pruned: int  # stored results that lost their text
    forgotten: int  # rows that went, stored or not


def tidy(
    database: Database,
    retention: timedelta | None,
    forget_after: timedelta | None,
    compact: bool = False,
) -> Tidied:
    """Applies both horizons. Then gives the space back if asked to, or if that is worth it."""
    now = datetime.now(UTC)
    gone = forget(database, now - forget_after) if forget_after else 0
    ages = [age for age in (retention, forget_after) if age]
    pruned = prune(database, now - min(ages)) if ages else 0
    if compact or database.slack() > WORTH_COMPACTING * database.size():
        database.compact()
    return Tidied(pruned, gone)


def prune(database: Database, before: datetime) -> int:
    """Returns how many stored results lost their text. Posts with no time have no age, and stay."""
    nameless = {"author_hash": None, "say": None, "pruned": 1}
    old = to_text(before)
    stray = max(old, to_text(datetime.now(UTC) + STRAY))
    pruned = 0
    for series in _series(database):
        for times in (("", old), (stray, "~")):
            for page in _pages(database, results, series, *times, results.c.text.is_not(None)):
                with database.writing() as connection:
                    _note_slack(connection, results, page, NAME_BYTES)
                    pruned += connection.execute(results.update().where(page), PERSONAL).rowcount
            for page in _pages(database, unsure, series, *times, unsure.c.pruned == 0):
                with database.writing() as connection:
                    connection.execute(unsure.update().where(page), nameless)
    with database.writing() as connection:
        due = (sample.c.created_at < old) | (sample.c.created_at >= stray)
        if texts := connection.execute(sample.delete().where(due)).rowcount:
            add_slack(connection, texts * ROW_BYTES)
    return pruned


def forget(database: Database, before: datetime) -> int:
    """Removes the rows of older posts. The writer then takes any post of their times for a copy."""
    until, gone = to_text(before.replace(second=0, microsecond=0)), 0
    for series in _series(database):
        if not _close(database, series, until):
            continue
        for table in (results, unsure, skipped):
            for page in _pages(database, table, series, "", until):
                with database.writing() as connection:
                    _note_slack(connection, table, page, ROW_BYTES)
                    gone += connection.execute(table.delete().where(page)).rowcount
    if gone:
        with database.writing() as connection:
            for table, names in ((sample, IDENTITY), (draws, IDENTITY), (aliases, ["post_id"])):
                owners = (results, unsure, erased) if table is aliases else (results, unsure)
                same = [[owner.c[name] == table.c[name] for name in names] for owner in owners]
                connection.execute(
                    table.delete().where(*(~select(1).where(*s).exists() for s in same))
                )
    return gone


def clear(database: Database) -> None:
    """Empties every table. Only the demo starts over like this."""
    with database.writing() as connection:
        for table in reversed(metadata.sorted_tables):
            if table is not about:
                connection.execute(table.delete())


def _series(database: Database) -> list[Series]:
    days = select(totals.c.keyword, totals.c.source).filter_by(span=SPANS[-1]).distinct()
    return [(keyword, source) for keyword, source in database.read(days)]


def _close(database: Database, series: Series, until: str) -> bool:
    """Marks the times from its first post to `until` as forgotten, if there are any."""
    key = dict(zip(("keyword", "source"), series, strict=True))
    with database.writing() as connection:
        first = connection.scalar(select(func.min(totals.c.start)).filter_by(span=SPANS[0], **key))
        if first is None or (since := to_text(EPOCH + timedelta(seconds=first))) >= until:
            return False
        until = max(until, connection.scalar(select(forgotten.c.until).filter_by(**key)) or "")
        times = {"since": since, "until": until}
        connection.execute(overwriting(database.backend, forgotten), key | times)
    return True


def _pages(
    database: Database,
    table: Table,
    series: Series,
    since: str,
    until: str,
    *conditions: ColumnElement[bool],
) -> Iterator[ColumnElement[bool]]:
    """Each stands for the next few of these rows, which the caller takes out of their number."""
    time, (keyword, source) = table.c.created_at, series
    due = and_(table.c.keyword == keyword, table.c.source == source, *conditions)
    times = select(time).where(due, time < until).order_by(time).limit(ROWS_PER_TRANSACTION)
    while rows := database.read(times.where(time >= since)):
        [first], [since] = rows[0], rows[-1]
        yield and_(due, time >= first, time <= since)


def _note_slack(connection: Connection, table: Table, page: ColumnElement[bool], each: int) -> None:
    text = func.coalesce(func.sum(func.length(results.c.text)), 0) if table is results else 0
    freed = select(func.count() * each + text).select_from(table).where(page).scalar_subquery()
    add_slack(connection, freed)


def add_slack(connection: Connection, erased: int | ColumnElement[int]) -> None:
    connection.execute(about.update().values(slack=about.c.slack + erased))
