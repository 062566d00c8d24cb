"""Recorded gaps, keyword by keyword."""

from datetime import datetime

from sqlalchemy import select

from monitor.records import Gap
from monitor.store.database import Database
from monitor.store.read.queries import Filter
from monitor.store.schema.feeds import gaps
from monitor.times import to_text

TOPIC = "kafka"  # it carries every platform, so what it lost concerns them all


def read_gaps_by_keyword(database: Database, wanted: Filter) -> dict[str, list[Gap]]:
    """The gaps that touch the filter's keywords, sources and times."""
    query = select(gaps)
    if wanted.since:
        query = query.where(gaps.c.ended_at > to_text(wanted.since))
    if wanted.until:
        query = query.where(gaps.c.started_at < to_text(wanted.until))
    found: dict[str, list[Gap]] = {}
    any_source = Filter(keywords=wanted.keywords)
    with database.reading() as connection:
        for keyword, source, start, end, cause in connection.execute(query):
            if (any_source if source == TOPIC else wanted).admits(keyword, source):
                times = datetime.fromisoformat(start), datetime.fromisoformat(end)
                found.setdefault(keyword, []).append(Gap(source, *times, cause))
    return found
