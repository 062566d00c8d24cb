"""Stored results, newest first."""

from collections.abc import Generator
from contextlib import closing
from numbers import Integral
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from monitor.app.filters import Names, Time, make_filter
from monitor.config import load_settings
from monitor.errors import UsageError
from monitor.store.database import open_database
from monitor.store.read.queries import Filter, find_results, read_series


def query(
    *,
    keywords: Names = None,
    sentiment: Names = None,
    source: Names = None,
    since: Time = None,
    until: Time = None,
    min_confidence: float | None = None,
    search: str | None = None,
    limit: int | None = None,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> Generator[dict[str, Any], None, None]:
    """Streams the rows of `monitor query`. A bad option or database raises at the call."""
    settings = load_settings(config, db=db, min_confidence=min_confidence)
    least = None if min_confidence is None else settings.min_confidence
    wanted = make_filter(keywords, source, since, until, "UTC", sentiment, least, search)
    if limit is not None and not (isinstance(limit, Integral) and 0 <= limit <= 10**15):
        raise UsageError(f"--limit cannot be {limit!r}: give a whole number from 0 to 10^15")

    def rows() -> Generator[dict[str, Any], None, None]:
        with open_database(settings.db) as database:
            yield {}
            with closing(find_results(database, wanted, limit and int(limit))) as results:
                yield from map(asdict, results)

    stream = rows()
    next(stream)  # opens the database
    return stream


def list_series(db: str | None, config: Path | None) -> list[tuple[str, str]]:
    """The keywords and sources that a query could ask for."""
    with open_database(load_settings(config, db=db).db) as database:
        return read_series(database, Filter())
