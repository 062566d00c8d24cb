"""Gives stored results new verdicts. A row's `model` tells whether it has had its turn.

One that falls under the threshold stays: its text could not be had again.
"""

from collections.abc import Iterator, Sequence

from sqlalchemy import func, select

from monitor.records import LABELS, Verdicts
from monitor.store.database import Database
from monitor.store.schema import IRRELEVANT, SPANS, UNDATED, results, totals
from monitor.store.write.columns import verdict_columns
from monitor.store.write.pages import KEYWORD, Page, read_pages, revise


def count_outdated(
    database: Database, keywords: Sequence[str], models: Sequence[str]
) -> dict[str, int]:
    """The posts that other models scored, stored or not, by language."""
    posts = sum(totals.c[name] for name in (*LABELS, IRRELEVANT, "repeats", "excluded"))
    query = select(totals.c.language, func.sum(posts)).where(
        totals.c.span.in_([UNDATED, SPANS[-1]]),
        totals.c.keyword.in_(keywords),
        totals.c.model.not_in(models),
    )
    return {code: int(count) for code, count in database.read(query.group_by(totals.c.language))}


def outdated_pages(
    database: Database, keywords: Sequence[str], languages: Sequence[str], models: Sequence[str]
) -> Iterator[Page]:
    post = results.c
    conditions = post.model.not_in(models), post.language.in_(languages), post.text.is_not(None)
    return read_pages(database, KEYWORD.in_(keywords), *conditions)


def save(database: Database, page: Page, verdicts: Verdicts) -> int:
    rows = list(zip(*verdict_columns(verdicts).values(), strict=True))
    return revise(database, page, lambda held, place: held.judge(*rows[place]))
