"""Goes over the stored posts a page at a time, so that a running monitor never waits long."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select

from monitor.store.database import Database
from monitor.store.schema import results
from monitor.store.write.held import Held, amend, read_held, select_held

IDS_PER_PAGE = 8192
# As an expression, lest an engine go by the keyword's index and read it all for every page.
KEYWORD = results.c.keyword.concat("")


class Page(NamedTuple):
    done: float  # the share of all rows that lie on this page or before it
    ids: Sequence[int]
    keywords: Sequence[str]
    texts: Sequence[Any]  # None once pruned
    languages: Sequence[str]


def read_pages(database: Database, *conditions: ColumnElement[bool]) -> Iterator[Page]:
    """In order of id, up to the last that there is at the start."""
    id_, ends = results.c.id, (select(end(results.c.id)) for end in (func.min, func.max))
    [(first, last)] = database.read(select(*(end.scalar_subquery() for end in ends)))
    query = select(*results.c["id", "keyword", "text", "language"]).where(*conditions).order_by(id_)
    for start in range(first, last + 1, IDS_PER_PAGE) if last else ():
        end = min(start + IDS_PER_PAGE - 1, last)
        if rows := database.read(query.where(id_.between(start, end))):
            yield Page((end - first + 1) / (last - first + 1), *zip(*rows, strict=True))


def revise(database: Database, page: Page, change: Callable[[Held, int], None]) -> int:
    """Calls `change` on each row that is still there, with its place on the page. Counts them."""
    places = {id_: place for place, id_ in enumerate(page.ids)}
    query = select_held(results).where(database.backend.among(results.c.id, page.ids))
    with database.writing() as connection:
        changes = [(copy(held), held) for held in read_held(connection, query)]
        for _, held in changes:
            change(held, places[held.id or 0])
        amend(connection, database.backend, changes)
    return len(changes)
