"""What a user sees of a replay: progress, the first bad records, the summary and the alerts."""

import logging
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from operator import attrgetter

from monitor.cli.output import say
from monitor.cli.summary import describe
from monitor.insight.alerts.detection import find_alerts
from monitor.insight.alerts.wording import headline
from monitor.pipeline.runner import Pipeline
from monitor.records import Outcome, Receipt
from monitor.store.database import Database
from monitor.store.read.queries import read_models
from monitor.store.state.alerts import Alert

log = logging.getLogger(__name__)

PROBLEMS_SHOWN = 5
ALERTS_SHOWN = 20
_TIME = attrgetter("created_at")


def show_replay(pipeline: Pipeline, receipts: Iterable[Receipt], size: int | None) -> list[Alert]:
    """Drives a replay to its end. Returns the alerts that a live monitor would have raised."""
    started, database = time.monotonic(), pipeline.database
    other_models = read_models(database) - {pipeline.judge.name}
    outcomes: Counter[Outcome] = Counter()
    keywords: set[str] = set()
    extremes: list[datetime] = []
    try:
        with _progress_bar(size) as advance:
            for receipt in receipts:
                selection = receipt.selection
                room = max(0, PROBLEMS_SHOWN - outcomes[Outcome.MALFORMED])
                for problem in selection.problems[:room]:
                    log.warning("skipped %s", problem)
                outcomes.update(receipt.outcomes)
                keywords.update(selection.keywords)
                if other_models:
                    other_models.difference_update(receipt.verdicts.models)
                times = sorted([*extremes, *filter(None, map(_TIME, selection.posts))])
                extremes = times[:1] + times[-1:]
                advance(selection.checkpoint.bytes_read, outcomes.total())
    finally:
        if outcomes:
            say(f"{describe(outcomes)} ({time.monotonic() - started:.1f} s)")
    if not outcomes:
        say("Nothing new to read.")
    if outcomes[Outcome.NOT_MATCHED] and not keywords and not outcomes[Outcome.OTHER_LANGUAGE]:
        say("Nothing matched. A keyword is one literal phrase: repeat --keyword for several.")
    if outcomes[Outcome.OTHER_LANGUAGE] and not keywords:
        say("The model reads English only; --lang any scores other languages all the same.")
    if other_models:
        say(f"Posts already scored by {', '.join(sorted(other_models))} keep their verdicts.")
    if not (extremes and pipeline.settings.alerts.enabled):
        return []
    return _show_alerts(database, sorted(keywords), *extremes)


def _show_alerts(
    database: Database, keywords: list[str], first: datetime, last: datetime
) -> list[Alert]:
    alerts = find_alerts(database, keywords, first, last)
    for alert in alerts[:ALERTS_SHOWN]:
        say(f"Alert (not sent): {headline(alert)}")
    if len(alerts) > ALERTS_SHOWN:
        say(f"And {len(alerts) - ALERTS_SHOWN:,} more alerts.")
    return alerts


@contextmanager
def _progress_bar(size: int | None) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of the bytes just read and the records so far."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=size)
        yield lambda read, records: bar.update(task, advance=read, description=f"{records:,} read")
