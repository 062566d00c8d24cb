"""The authors who are heard most, and their mood."""

from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from monitor.app.filters import Names, Time, check_limit, make_filter, one_of, with_theme
from monitor.config import load_settings
from monitor.store.database import open_database
from monitor.store.read.authors import RANKINGS, top_authors


def authors(
    *,
    keywords: Names = None,
    sentiment: Names = None,
    source: Names = None,
    since: Time = None,
    until: Time = None,
    search: str | None = None,
    theme: str | None = None,
    lang: Names = None,
    reposts: bool = True,
    sort: str = "reach",
    limit: int = 20,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> list[dict[str, Any]]:
    """The rows of `monitor authors`."""
    settings = load_settings(config, db=db)
    wanted = make_filter(
        keywords, source, since, until, "UTC", sentiment, None, search, lang=lang, reposts=reposts
    )
    ranking, most = one_of("--sort", sort, RANKINGS), check_limit(limit) or 0
    with open_database(settings.db) as database:
        wanted = with_theme(database, wanted, theme, settings.theme)
        return list(map(asdict, top_authors(database, wanted, most, ranking)))
