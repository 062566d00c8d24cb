"""Erases the text, author and link of old posts, and removes the rows of older ones."""

from datetime import timedelta
from pathlib import Path

from monitor.app.filters import as_typed
from monitor.config import load_settings
from monitor.errors import UsageError
from monitor.store.database import open_database
from monitor.store.write.retention import tidy
from monitor.times import parse_duration


def prune(
    *,
    older_than: str | timedelta | None = None,
    forget_after: str | timedelta | None = None,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> dict[str, int]:
    """`monitor prune`. Counts the results that were `pruned`, and the rows `forgotten`."""
    settings = load_settings(config, db=db)
    ages = [
        usual if given is None else parse_duration(as_typed(given))
        for given, usual in (
            (older_than, settings.retention),
            (forget_after, settings.forget_after),
        )
    ]
    if not any(ages):
        raise UsageError("say how old a post must be, as in --older-than 30d")
    patience = settings.lock_timeout.total_seconds()
    # Opened first for reading, which refuses to create one.
    with open_database(settings.db), open_database(settings.db, True, patience) as database:
        return tidy(database, ages[0], ages[1], compact=True)._asdict()
