"""Erases old text and authors. Verdicts and totals stay."""

from datetime import datetime

from sqlalchemy import ColumnElement, Table, select, tuple_

from monitor.store.database import Database
from monitor.store.read.queries import Filter, read_series
from monitor.store.schema import about, metadata, results, unsure
from monitor.times import to_text

ROWS_PER_TRANSACTION = 5000  # so that a running monitor never waits long for the lock


def prune(database: Database, before: datetime) -> int:
    """Returns how many stored results lost their text. Posts with no time have no age, and stay."""
    # A link often spells out its author, so it goes too.
    blank = dict.fromkeys(("text", "author", "author_hash", "url"))
    nameless = {"author_hash": None, "pruned": 1}
    pruned = 0
    for pair in read_series(database, Filter()):
        pruned += _update(database, results, pair, before, results.c.text.is_not(None), blank)
        _update(database, unsure, pair, before, unsure.c.pruned == 0, nameless)
    return pruned


def clear(database: Database) -> None:
    """Empties every table. Only the demo starts over like this."""
    with database.writing() as connection:
        for table in reversed(metadata.sorted_tables):
            if table is not about:
                connection.execute(table.delete())


def _update(
    database: Database,
    table: Table,
    series: tuple[str, str],
    before: datetime,
    whole: ColumnElement[bool],
    values: dict[str, int | None],
) -> int:
    time = table.c.created_at
    due = (tuple_(table.c.keyword, table.c.source) == series) & (time < to_text(before)) & whole
    page = select(time).where(due).order_by(time).limit(ROWS_PER_TRANSACTION)
    count, start = 0, ""
    while rows := database.read(page.where(time >= start)):
        [first], [start] = rows[0], rows[-1]
        with database.writing() as connection:
            update = table.update().where(due, time >= first, time <= start).values(values)
            count += connection.execute(update).rowcount
    return count
