"""Stored results, newest first or by reach."""

from collections.abc import Generator
from pathlib import Path
from typing import Any, cast, get_args

from msgspec.structs import asdict

from monitor.app.filters import Names, Time, check_limit, make_filter, one_of, with_theme
from monitor.config import load_settings
from monitor.store.database import open_database
from monitor.store.read.queries import Filter, Sort, find_results, read_series


def query(
    *,
    keywords: Names = None,
    sentiment: Names = None,
    source: Names = None,
    since: Time = None,
    until: Time = None,
    min_confidence: float | None = None,
    search: str | None = None,
    theme: str | None = None,
    lang: Names = None,
    reposts: bool = True,
    sort: str = "time",
    limit: int | None = None,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> Generator[dict[str, Any], None, None]:
    """Streams the rows of `monitor query`. A bad option or database raises at the call."""
    settings = load_settings(config, db=db, min_confidence=min_confidence)
    least = None if min_confidence is None else settings.min_confidence
    wanted = make_filter(
        keywords, source, since, until, "UTC", sentiment, least, search, lang=lang, reposts=reposts
    )
    order, most = one_of("--sort", sort, get_args(Sort)), check_limit(limit)

    def rows() -> Generator[dict[str, Any], None, None]:
        with open_database(settings.db) as database:
            themed = with_theme(database, wanted, theme, settings.theme)
            yield {}
            yield from map(asdict, find_results(database, themed, most, cast(Sort, order)))

    stream = rows()
    next(stream)  # opens the database
    return stream


def list_series(db: str | None, config: Path | None) -> list[tuple[str, str]]:
    """The keywords and sources that a query could ask for."""
    with open_database(load_settings(config, db=db).db) as database:
        return read_series(database, Filter())
