"""Stored alerts, how far each feed has been checked for them, and the queue of those to send."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection, func, select

from monitor.records import Outcome
from monitor.store.database import Database
from monitor.store.engines import overwriting
from monitor.store.read.queries import Filter
from monitor.store.schema import alerts, checks, deliveries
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
    named: bool = True  # false if the posts name no authors, so that `authors` counts posts


class Check(NamedTuple):
    """How far one keyword has been checked on one source."""

    minute: int  # the Unix minute from which it is still to be checked
    replayed: int  # what `count_replayed` gave


class Delivery(NamedTuple):
    alert: Alert
    address: str
    attempt: int  # from 1


def read_alerts(database: Database, wanted: Filter) -> list[Alert]:
    """Those whose incidents touch the filter's keywords, sources and times, oldest first."""
    touching = alerts.c.ended_at >= to_text(wanted.start), alerts.c.started_at < to_text(wanted.end)
    query = select(alerts).where(*touching).order_by(alerts.c.raised_at, alerts.c.keyword)
    rows = [row for row in database.read(query) if wanted.admits(row.keyword, row.source)]
    return msgspec.convert(rows, list[Alert], strict=False, from_attributes=True)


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
                row = as_row(alert) | {"named": int(alert.named)}
                connection.execute(alerts.insert(), row)
                queued = {"keyword": alert.keyword, "raised_at": row["raised_at"], "attempts": 0}
                queued["due_at"] = to_text(datetime.now(UTC))
                for address in addresses:
                    connection.execute(deliveries.insert(), queued | {"address": address})
        if checked:
            rows = [{"keyword": k, "source": s} | c._asdict() for (k, s), c in checked.items()]
            connection.execute(overwriting(database.backend, checks), rows)
    return new


def read_checks(database: Database) -> dict[tuple[str, str], Check]:
    return {(k, s): Check(*rest) for k, s, *rest in database.read(select(checks))}


def count_replayed(database: Database) -> int:
    """Rises whenever a replay adds a post."""
    counts = read_outcomes(database).get("replay", {})
    return counts.get(Outcome.STORED, 0) + counts.get(Outcome.UNSURE, 0)


def as_row(record: msgspec.Struct) -> dict[str, Any]:
    fields = msgspec.structs.asdict(record).items()
    return {name: to_text(cell) if isinstance(cell, datetime) else cell for name, cell in fields}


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


def claim_delivery(database: Database, address: str, lease: timedelta) -> Delivery | None:
    """Takes the one that is most overdue. Unless it is sent, it is due again after the lease."""
    queued = deliveries.c
    due = (
        select(alerts, queued.attempts)
        .where(alerts.c.keyword == queued.keyword, alerts.c.raised_at == queued.raised_at)
        .where(queued.address == address, queued.due_at <= to_text(datetime.now(UTC)))
        .order_by(queued.due_at)
        .limit(1)
    )
    if not database.read(due):  # spares the writers
        return None
    with database.writing() as connection:
        if not (row := connection.execute(due).first()):
            return None
        alert = msgspec.convert(row, Alert, strict=False, from_attributes=True)
        delivery = Delivery(alert, address, row.attempts + 1)
        again = to_text(datetime.now(UTC) + lease)
        _update(connection, delivery, attempts=delivery.attempt, due_at=again)
    return delivery


def mark_sent(database: Database, delivery: Delivery) -> None:
    with database.writing() as connection:
        _update(connection, delivery, due_at=None, sent_at=to_text(datetime.now(UTC)))


def postpone(database: Database, delivery: Delivery, wait: timedelta) -> None:
    with database.writing() as connection:
        _update(connection, delivery, due_at=to_text(datetime.now(UTC) + wait))


def _update(connection: Connection, delivery: Delivery, **values: object) -> None:
    alert, address, _ = delivery
    key = {"keyword": alert.keyword, "raised_at": to_text(alert.raised_at), "address": address}
    connection.execute(deliveries.update().filter_by(**key, sent_at=None).values(values))
