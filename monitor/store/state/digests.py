"""Which digests have been sent, so that each reaches each address once, whoever sends it."""

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Row, select

from monitor.store.database import Database
from monitor.store.engines import overwriting
from monitor.store.schema import digests
from monitor.times import to_text


class Issue(NamedTuple):
    """One digest for one address."""

    scope: str
    ended_at: str
    address: str


def is_due(database: Database, issue: Issue) -> bool:
    return all(map(_is_due, database.read(select(digests.c.due_at).filter_by(**issue._asdict()))))


def claim_digest(database: Database, issue: Issue, lease: timedelta) -> int | None:
    """Gives the number of this attempt, if one is due. Unless sent, it is due after the lease."""
    with database.writing() as connection:
        row = connection.execute(select(digests).filter_by(**issue._asdict())).first()
        if row and not _is_due(row):
            return None
        attempt = row.attempts + 1 if row else 1
        claim = {"attempts": attempt, "due_at": to_text(datetime.now(UTC) + lease), "sent_at": None}
        connection.execute(overwriting(database.backend, digests), issue._asdict() | claim)
    return attempt


def settle_digest(database: Database, issue: Issue, retry_after: timedelta | None) -> None:
    """With no time to retry after, it was sent."""
    now = datetime.now(UTC)
    due, sent = (to_text(now + retry_after), None) if retry_after else (None, to_text(now))
    unsent = digests.update().filter_by(**issue._asdict(), sent_at=None)
    with database.writing() as connection:
        connection.execute(unsent.values(due_at=due, sent_at=sent))


def _is_due(row: Row[*tuple[Any, ...]]) -> bool:
    return row.due_at is not None and row.due_at <= to_text(datetime.now(UTC))
