"""Stored alerts, and how far each keyword and source has been checked for them."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, func, select

from monitor.records import Outcome
from monitor.store.database import Database
from monitor.store.engines import overwriting
from monitor.store.read.queries import Filter
from monitor.store.schema.alerts import alerts, checks, deliveries
from monitor.store.state.feeds import read_outcomes
from monitor.times import to_text

QUIET = timedelta(hours=1)  # an incident is over once nothing has stood out for this long


class Alert(msgspec.Struct, frozen=True):
    """One incident. The figures are those of the window from `started_at` to `raised_at`."""

    keyword: str
    source: str
    kind: Literal["surge", "swing"]
    started_at: datetime
    raised_at: datetime
    ended_at: datetime  # so far
    authors: int
    expected_authors: float
    negative: float  # a share of the authors
    expected_negative: float


class Check(NamedTuple):
    """How far one keyword has been checked on one source."""

    minute: int  # the Unix minute from which it is still to be checked
    replayed: int  # what `count_replayed` gave


def read_alerts(database: Database, wanted: Filter) -> list[Alert]:
    """Those whose incidents touch the filter's keywords, sources and times, oldest first."""
    touching = alerts.c.ended_at >= to_text(wanted.start), alerts.c.started_at < to_text(wanted.end)
    query = select(alerts).where(*touching).order_by(alerts.c.raised_at, alerts.c.keyword)
    with database.reading() as connection:
        rows = connection.execute(query)
        return [to_alert(row) for row in rows if wanted.admits(row.keyword, row.source)]


def save_alerts(
    database: Database,
    found: Iterable[Alert],
    addresses: Sequence[str] = (),
    checked: Mapping[tuple[str, str], Check] | None = None,
) -> list[Alert]:
    """Returns the alerts that are new, and queues them for the addresses: with none, never sent.

    An alert within a stored incident only extends it, whichever worker found it.
    """
    new = []
    with database.writing() as connection:
        for alert in found:
            if not _extend(connection, alert):
                new.append(alert)
                connection.execute(alerts.insert(), row := as_row(alert))
                queued = {"keyword": alert.keyword, "raised_at": row["raised_at"], "attempts": 0}
                queued["due_at"] = to_text(datetime.now(UTC))
                for address in addresses:
                    connection.execute(deliveries.insert(), queued | {"address": address})
        if checked:
            rows = [{"keyword": k, "source": s} | c._asdict() for (k, s), c in checked.items()]
            connection.execute(overwriting(database.backend, checks), rows)
    return new


def read_checks(database: Database) -> dict[tuple[str, str], Check]:
    with database.reading() as connection:
        return {(k, s): Check(*rest) for k, s, *rest in connection.execute(select(checks))}


def count_replayed(database: Database) -> int:
    """Rises whenever a replay adds a post."""
    counts = read_outcomes(database).get("replay", {})
    return counts.get(Outcome.STORED, 0) + counts.get(Outcome.UNSURE, 0)


def as_row(alert: Alert) -> dict[str, Any]:
    fields = msgspec.structs.asdict(alert).items()
    return {name: to_text(cell) if isinstance(cell, datetime) else cell for name, cell in fields}


def to_alert(row: Row[*tuple[Any, ...]]) -> Alert:
    return msgspec.convert(row, Alert, from_attributes=True)


def _extend(connection: Connection, alert: Alert) -> bool:
    same = (
        alerts.c.keyword == alert.keyword,
        alerts.c.ended_at >= to_text(alert.started_at - QUIET),
        alerts.c.started_at <= to_text(alert.ended_at + QUIET),
    )
    if not (latest := connection.scalar(select(func.max(alerts.c.raised_at)).where(*same))):
        return False
    end = to_text(alert.ended_at)
    lengthen = alerts.update().where(*same, alerts.c.raised_at == latest, alerts.c.ended_at < end)
    connection.execute(lengthen.values(ended_at=end))
    return True
