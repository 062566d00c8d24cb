"""The alerts that were raised, and a test of where they go."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from monitor.config import load_settings
from monitor.errors import MonitorError, UsageError
from monitor.insight.alerts.detection import find_alerts
from monitor.store.database import open_database
from monitor.store.read.activity import has_pruned
from monitor.store.read.queries import Filter
from monitor.store.state.alerts import as_row, read_alerts

log = logging.getLogger(__name__)


def list_alerts(
    wanted: Filter, detect: bool, db: str | None, config: Path | None
) -> list[dict[str, Any]]:
    """Oldest first. `detect` searches the stored posts afresh."""
    with open_database(load_settings(config, db=db).db) as database:
        if detect:
            if has_pruned(database, wanted):
                log.warning("pruned posts were not searched, as their authors are no longer known")
            found = find_alerts(
                database, wanted.keywords, wanted.since, wanted.until, wanted.sources
            )
        else:
            found = read_alerts(database, wanted)
    return list(map(as_row, found))


def send_test(config: Path | None) -> Iterator[str]:
    """Yields the name of each address that takes a message, and then raises for the others."""
    from monitor.insight.alerts.sending import parse_addresses  # Apprise is slow to load

    if not (urls := load_settings(config).alerts.urls):
        raise UsageError("there is nowhere to send alerts: set MONITOR_ALERTS__URLS")
    failures = []
    for address in parse_addresses(urls):
        try:
            address.send("Sentiment monitor: test", "Alerts will arrive here.")
            yield address.name
        except MonitorError as error:
            failures.append(str(error))
    if failures:
        raise MonitorError("; ".join(failures))
