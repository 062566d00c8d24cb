"""Two keywords side by side, or one before and after a time."""

import logging
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from monitor.app.filters import Names, Time, as_typed, make_filter
from monitor.app.keywords import named_keywords
from monitor.config import load_settings
from monitor.errors import UsageError
from monitor.insight.caveats import caveats
from monitor.insight.comparison import Comparison, compare_sides
from monitor.insight.periods import parse_zone
from monitor.insight.totals import keyword_moods
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter
from monitor.times import parse_moment

log = logging.getLogger(__name__)


def compare(
    a: str,
    b: str | None = None,
    *,
    split: Time = None,
    source: Names = None,
    since: Time = None,
    until: Time = None,
    tz: str = "UTC",
    lang: Names = None,
    reposts: bool = True,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> dict[str, Any]:
    """The row of `monitor compare`. `difference` is `a` less `b`, or after less before."""
    if (b is None) == (split is None):
        raise UsageError("give two keywords, or one keyword and a time to --split it at")
    wanted = make_filter(
        [a] if b is None else [a, b], source, since, until, tz, lang=lang, reposts=reposts
    )
    time = None if split is None else parse_moment(as_typed(split), parse_zone(tz))
    with open_database(load_settings(config, db=db).db) as database:
        for caveat in caveats(database, wanted, audits=False):
            log.warning("%s", caveat.message)
        if time:
            return asdict(compare_periods(database, wanted, time))
        return asdict(compare_keywords(database, wanted, str(a), str(b)))


def compare_keywords(database: Database, wanted: Filter, a: str, b: str) -> Comparison:
    if len(names := named_keywords(database, [a, b])) < 2:
        raise UsageError("those are one keyword: name another, or a time to --split it at")
    return _compared(database, {name: replace(wanted, keywords=[name]) for name in names})


def compare_periods(database: Database, wanted: Filter, split: datetime) -> Comparison:
    """The filter names one keyword. The first side is from `split` on."""
    if len(names := named_keywords(database, wanted.keywords)) != 1:
        raise UsageError("name one keyword to compare before and after")
    if not wanted.start < split < wanted.end:
        raise UsageError("the split must lie between `since` and `until`")
    wanted = replace(wanted, keywords=names)
    sides = {"after": replace(wanted, since=split), "before": replace(wanted, until=split)}
    return _compared(database, {f"{names[0]} {name}": side for name, side in sides.items()})


def _compared(database: Database, sides: dict[str, Filter]) -> Comparison:
    a, b = sides.items()
    if found := compare_sides(database, *a, *b):
        return found
    empty = next(name for name, side in sides.items() if not keyword_moods(database, side))
    raise UsageError(f"there is nothing to compare: no post fits {empty}")
