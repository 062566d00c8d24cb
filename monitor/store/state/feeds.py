"""Each feed's position, outcomes and gaps."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain

from sqlalchemy import Connection, select

from monitor.records import Checkpoint, Gap, Outcome
from monitor.store.database import Database
from monitor.store.engines import Backend, Columns, overwriting
from monitor.store.read.queries import Filter
from monitor.store.schema import gaps, outcomes, positions
from monitor.times import to_text


def save_checkpoint(
    connection: Connection,
    backend: Backend,
    checkpoint: Checkpoint,
    counts: dict[Outcome, int],
    scope: str,
    keywords: Iterable[str],
) -> None:
    if checkpoint.positions:
        rows = [{"scope": scope, "name": n, "position": p} for n, p in checkpoint.positions.items()]
        connection.execute(overwriting(backend, positions), rows)
    if counts:
        columns: Columns = {
            "feed": [checkpoint.feed] * len(counts),
            "outcome": [outcome.value for outcome in counts],
            "records": list(counts.values()),
        }
        backend.add_up(connection, outcomes, columns)
    for gap in checkpoint.gaps:
        times = {"started_at": to_text(gap.start), "ended_at": to_text(gap.end)}
        row = {"source": gap.source, "cause": gap.cause, **times}
        missed = [gap.keyword] if gap.keyword else keywords
        connection.execute(overwriting(backend, gaps), [row | {"keyword": k} for k in missed])


def read_positions(database: Database, scope: str) -> dict[str, str]:
    rows = database.read(select(positions).filter_by(scope=scope))
    return {row.name: row.position for row in rows}


def read_outcomes(database: Database) -> dict[str, dict[Outcome, int]]:
    """Where each feed's records went, over the database's whole life."""
    counts: dict[str, dict[Outcome, int]] = {}
    for feed, outcome, records in database.read(select(outcomes)):
        counts.setdefault(feed, {})[Outcome(outcome)] = records
    return counts


def read_gaps_by_keyword(database: Database, wanted: Filter) -> dict[str, list[Gap]]:
    """The gaps that touch the filter's keywords, sources and times."""
    touching = gaps.c.ended_at > to_text(wanted.start), gaps.c.started_at < to_text(wanted.end)
    found: dict[str, list[Gap]] = {}
    for keyword, source, start, end, cause in database.read(select(gaps).where(*touching)):
        if wanted.admits(keyword, source):
            times = datetime.fromisoformat(start), datetime.fromisoformat(end)
            found.setdefault(keyword, []).append(Gap(source, *times, cause))
    return found


def read_gaps(database: Database, wanted: Filter) -> list[Gap]:
    return oldest_first(read_gaps_by_keyword(database, wanted))


def oldest_first(by_keyword: dict[str, list[Gap]]) -> list[Gap]:
    """A gap that several keywords share comes once."""
    found = set(chain.from_iterable(by_keyword.values()))
    return sorted(found, key=lambda gap: (gap.start, gap.source, gap.end))
