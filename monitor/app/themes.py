"""What the posts of a range are about."""

from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from monitor.app.filters import Names, Time, check_limit, make_filter, with_theme
from monitor.config import load_settings
from monitor.insight.themes import Theme, read_themes
from monitor.store.database import open_database

COLUMNS = (*Theme.__struct_fields__, "covered", "sampled")


def themes(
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
    limit: int = 8,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> list[dict[str, Any]]:
    """The rows of `monitor themes`: those of the settings and up to `limit` more, largest first."""
    settings = load_settings(config, db=db, min_confidence=min_confidence)
    least = None if min_confidence is None else settings.min_confidence
    wanted = make_filter(
        keywords, source, since, until, "UTC", sentiment, least, search, lang=lang, reposts=reposts
    )
    most = check_limit(limit) or 0
    with open_database(settings.db) as database:
        wanted = with_theme(database, wanted, theme, settings.theme)
        found = read_themes(database, wanted, settings.theme, most)
    return [
        asdict(one)
        | {"phrases": list(one.phrases), "examples": [post.text for post in one.examples]}
        | {"covered": found.covered, "sampled": found.sampled}
        for one in found.themes
    ]
