"""The queue of alerts to be sent, which any number of workers can share."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, and_, select

from monitor.store.database import Database
from monitor.store.schema.alerts import alerts, deliveries
from monitor.store.state.alerts import Alert, to_alert
from monitor.times import to_text


class Delivery(NamedTuple):
    alert: Alert
    address: str
    attempt: int  # from 1


def claim_delivery(database: Database, address: str, lease: timedelta) -> Delivery | None:
    """Takes the one that is most overdue. Unless it is settled, it is due again after the lease."""
    queued = deliveries.c
    due = (
        select(alerts, queued.attempts)
        .where(alerts.c.keyword == queued.keyword, alerts.c.raised_at == queued.raised_at)
        .where(queued.address == address, queued.due_at <= to_text(datetime.now(UTC)))
        .order_by(queued.due_at)
        .limit(1)
    )
    with database.reading() as connection:  # spares the writers when nothing is due
        if not connection.execute(due).first():
            return None
    with database.writing() as connection:
        if not (row := connection.execute(due).first()):
            return None
        delivery = Delivery(to_alert(row), address, row.attempts + 1)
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
    unsent = and_(
        deliveries.c.keyword == delivery.alert.keyword,
        deliveries.c.raised_at == to_text(delivery.alert.raised_at),
        deliveries.c.address == delivery.address,
        deliveries.c.sent_at.is_(None),
    )
    connection.execute(deliveries.update().where(unsent).values(values))
