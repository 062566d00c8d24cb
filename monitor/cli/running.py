"""Wires a live feed to the pipeline, with its heartbeat, retention, alerts and view."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Event, Timer

from monitor.cli.live_view import Tally, show_tally
from monitor.cli.output import say
from monitor.cli.summary import announce, describe
from monitor.config import Settings
from monitor.insight.alerts.watcher import watch_for_alerts
from monitor.pipeline.runner import Pipeline
from monitor.records import Outcome
from monitor.sources.live import open_hub
from monitor.sources.live.background import repeating
from monitor.sources.live.heartbeat import beating
from monitor.store.database import Database, open_database
from monitor.store.feeds import read_positions
from monitor.store.health import LIVE_SCOPE
from monitor.store.retention import prune

log = logging.getLogger(__name__)

PATIENCE = timedelta(days=7).total_seconds()  # for a lock; meanwhile `status` shows the stall
PRUNE_EVERY = timedelta(minutes=10).total_seconds()


def run_monitor(
    settings: Settings, sources: Sequence[str], duration: timedelta | None, stop: Event
) -> None:
    keywords = [watch.name for watch in settings.watch]
    tally = Tally(keywords, settings.min_confidence)
    with open_database(settings.db, True, PATIENCE, stop) as database, ExitStack() as stack:
        feed = open_hub(sources, settings, database, read_positions(database, LIVE_SCOPE))
        pipeline = Pipeline(settings, database, LIVE_SCOPE)
        announce(settings, database)
        pipeline.judge.judge(["The first score may compile the model's loops."])
        stack.enter_context(watch_for_alerts(database, settings))
        stack.callback(_sum_up, tally.outcomes)
        stack.enter_context(beating(database, keywords, feed.conditions, stop))
        if settings.retention:
            chore = partial(_prune, database, settings.retention)
            stack.enter_context(repeating(chore, PRUNE_EVERY, stop))
        stack.enter_context(show_tally(tally, feed.conditions, stop))
        if duration:
            timer = Timer(duration.total_seconds(), stop.set)
            timer.start()
            stack.callback(timer.cancel)
        stack.callback(stop.set)  # if the pipeline fails, the sources must hang up too
        for receipt in pipeline.run(feed.batches(stop)):
            tally.add(receipt)


def _prune(database: Database, retention: timedelta) -> None:
    if count := prune(database, datetime.now(UTC) - retention):
        log.info("retention: erased the text and author of %d result(s)", count)


def _sum_up(outcomes: dict[str, Counter[Outcome]]) -> None:
    for source, counts in outcomes.items():
        if counts:
            say(f"{source}: {describe(counts)}")
    if wasted := outcomes.get("x", Counter())[Outcome.NOT_MATCHED]:
        say(f"x: {wasted:,} post(s) were paid for but not matched.")
