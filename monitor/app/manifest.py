"""What a paper needs to state, so that a report can be repeated."""

from datetime import UTC, datetime
from importlib import metadata
from typing import Any

import msgspec

from monitor.insight.allowances import CAUTIOUS, measured
from monitor.insight.audit import Audit
from monitor.insight.caveats import caveats, read_skipped, read_unsettled
from monitor.insight.gaps import gaps_by_keyword
from monitor.insight.totals import keyword_totals, time_range
from monitor.store.database import Database
from monitor.store.read.lookup import read_threshold
from monitor.store.read.queries import Filter
from monitor.store.read.sums import from_millis
from monitor.store.read.watches import read_watches
from monitor.store.state.audits import read_rounds
from monitor.store.state.feeds import oldest_first

FILTERS = ("keywords", "sources", "since", "until", "search", "phrases", "langs", "reposts")


def read_manifest(database: Database, wanted: Filter, min_confidence: float) -> dict[str, Any]:
    """Plain data, as JSON would give it."""
    rows, watches = keyword_totals(database, wanted), read_watches(database)
    keywords, rounds = [row.keyword for row in rows], read_rounds(database)
    start, end = time_range(database, wanted) or (None, None)
    highest_dropped, lowest_stored = read_threshold(database, keywords)
    manifest = {
        "version": metadata.version("sentiment-monitor"),
        "made_at": datetime.now(UTC).replace(microsecond=0),
        "database_id": database.id,
        "filter": {name: getattr(wanted, name) for name in FILTERS},
        "range": {"start": start, "end": end},
        "models": {
            name: {"measured": name in measured(), "allowance": measured().get(name, CAUTIOUS)}
            for name in sorted({name for row in rows for name in row.models.split()})
        },
        "threshold": {
            "min_confidence": min_confidence,
            "highest_dropped": highest_dropped,
            "lowest_stored": lowest_stored,
        },
        "watches": {
            keyword: [{"since": d.since, "definition": d.watch} for d in watches.get(keyword, ())]
            for keyword in keywords
        },
        "unsettled": dict(read_unsettled(database, wanted)),
        "skipped_languages": dict(read_skipped(database, wanted)),
        "gaps": oldest_first(gaps_by_keyword(database, wanted)),
        "audit": {
            keyword: {
                "labels": len(Audit(database, keyword, rounds.get(keyword, [])).answers),
                "drawn_from": [
                    {"since": from_millis(a), "until": from_millis(b), "undated": u, "posts": posts}
                    for _, (a, b, u), posts in rounds.get(keyword, ())
                ],
            }
            for keyword in keywords
        },
        "notes": [each.message for each in caveats(database, wanted, rows)],
    }
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(manifest))
    return plain
