"""What `run` and `replay` say at their start and at their end."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from monitor.cli.output import say
from monitor.records import Outcome

if TYPE_CHECKING:
    from monitor.config import Settings
    from monitor.store.database import Database

NAMED = 20  # watches, in the first line


def announce(settings: "Settings", database: "Database") -> None:
    names = ", ".join(watch.name for watch in settings.watch[:NAMED]) or "every post (keyword *)"
    if (more := len(settings.watch) - NAMED) > 0:
        names += f" and {more:,} more"
    say(f"Watching {names}; threshold {settings.min_confidence:g}; database {database.name}")


def describe(outcomes: Mapping[Outcome, int]) -> str:
    """Where every record went."""
    shown = [o for o in Outcome if outcomes.get(o) or o is Outcome.STORED]
    parts = ", ".join(f"{outcomes.get(outcome, 0):,} {outcome}" for outcome in shown)
    total = sum(outcomes.values())
    return f"{total:,} record{'s' * (total != 1)} read: {parts}"
