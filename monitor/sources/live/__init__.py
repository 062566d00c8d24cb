"""Live feeds. Each source reads in a thread of its own, under one reconnect policy.

source.follow ──► Link ──► Hub.batches
(one connection)  (bounded queue, positions, gaps)
"""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from monitor.config import Settings
from monitor.errors import UsageError
from monitor.sources.live.clock import Clock
from monitor.sources.live.hub import Hub
from monitor.sources.live.link import Link
from monitor.sources.live.retry import Source
from monitor.store.database import Database
from monitor.store.state.health import PLATFORMS, USUAL_LAG, position_name
from monitor.times import to_text

TOKENS = {"x": "X_BEARER_TOKEN", "mastodon": "MASTODON_TOKEN"}


def open_hub(
    names: Sequence[str],
    settings: Settings,
    database: Database,
    saved: Mapping[str, str],
    clock: Clock | None = None,
) -> Hub:
    """Checks the settings, and connects nothing yet. `saved` holds the positions to resume from.

    Only X uses the database: for its spend, and to tell its rules from those of others.
    """
    keywords, clock = [watch.name for watch in settings.watch], clock or Clock()
    saved = {**saved, **_handed_over(names, keywords, saved, clock.now())}
    return Hub(
        [
            (_build(name, settings, database), Link(name, keywords, saved, clock))
            for name in dict.fromkeys(names)
        ]
    )


def read_token(source: str) -> str:
    variable = TOKENS[source]
    token = os.environ.get(variable, "").strip().removeprefix("Bearer ")
    if not token:
        raise UsageError(f"{source} needs a token: set {variable} (see docs/live.md)")
    if not re.fullmatch("[!-~]+", token):
        raise UsageError(f"{variable} holds a space or an odd character: copy the token again")
    return token


def _handed_over(
    names: Sequence[str], keywords: Sequence[str], saved: Mapping[str, str], now: datetime
) -> dict[str, str]:
    """A keyword that moves to new sources goes on from where the old ones left it."""
    positions: dict[str, str] = {}
    for keyword in keywords:
        known = {s: saved[key] for s in PLATFORMS if (key := position_name(s, keyword)) in saved}
        left = max(known.values(), default=None)
        if left and left < to_text(now - USUAL_LAG) and known.keys().isdisjoint(names):
            positions |= {position_name(name, keyword): left for name in names}
    return positions


def _build(name: str, settings: Settings, database: Database) -> Source:
    match name:
        case "bluesky":
            from monitor.sources.live.bluesky import Bluesky

            return Bluesky(settings.bluesky)
        case "mastodon":
            from monitor.sources.live.mastodon import Mastodon

            return Mastodon(settings.mastodon, settings.watch, read_token(name))
        case "x":
            from monitor.sources.live.x import X

            return X(settings.x, settings.watch, read_token(name), database)
    raise UsageError(f"{name!r} is not a live source: choose bluesky, mastodon or x")
