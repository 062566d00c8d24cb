"""Erases the text, author and link of old posts."""

from datetime import UTC, datetime

from monitor.config import Settings
from monitor.errors import UsageError
from monitor.store.database import open_database
from monitor.store.write import retention
from monitor.times import parse_duration


def prune(settings: Settings, older_than: str | None) -> tuple[int, datetime]:
    """Returns how many results lost their text, and the time before which they were posted."""
    age = settings.retention if older_than is None else parse_duration(older_than)
    if not age:
        raise UsageError("say how old a post must be, as in --older-than 30d")
    before, patience = datetime.now(UTC) - age, settings.lock_timeout.total_seconds()
    # Opened first for reading, which refuses to create one.
    with open_database(settings.db), open_database(settings.db, True, patience) as database:
        return retention.prune(database, before), before
