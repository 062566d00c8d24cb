"""Wires a live feed to the pipeline, with its heartbeat, retention, alerts and view."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Event
from typing import Protocol

from monitor.cli.live_view import Tally, show_tally
from monitor.cli.output import say
from monitor.cli.summary import announce, describe
from monitor.config import Settings
from monitor.insight.alerts.watcher import watch_for_alerts
from monitor.pipeline.runner import Pipeline
from monitor.records import Batch, Outcome, Receipt
from monitor.sources.live import TOKENS, open_hub, read_token
from monitor.sources.live.background import PATIENCE, repeating, stopping_after
from monitor.sources.live.heartbeat import Conditions, beating
from monitor.store.database import Database, open_database
from monitor.store.state.feeds import read_positions
from monitor.store.state.health import LIVE_SCOPE, State
from monitor.store.write.retention import prune

log = logging.getLogger(__name__)

PRUNE_EVERY = timedelta(minutes=10).total_seconds()


class Feed(Protocol):
    def batches(self, stop: Event) -> Iterator[Batch]: ...

    def conditions(self) -> Conditions: ...


def run_monitor(
    settings: Settings, sources: Sequence[str], duration: timedelta | None, serve: bool, stop: Event
) -> None:
    for source in sources:
        if source in TOKENS:
            read_token(source)  # before a database is created
    with ExitStack() as stack:
        if serve:
            from monitor.web.server import serving

            stack.enter_context(serving(settings))
        database = stack.enter_context(open_database(settings.db, True, PATIENCE, stop))
        pipeline = Pipeline(settings, database, LIVE_SCOPE)
        settings = pipeline.settings
        keywords = [watch.name for watch in settings.watch]
        tally = Tally(keywords, settings.min_confidence)
        pipeline.judge.judge(["The first score may compile the model's loops."])
        feed, acknowledge = _open_feed(stack, sources, settings, database)
        announce(settings, database)
        platforms = () if "kafka" in sources else sources
        stack.enter_context(watch_for_alerts(database, settings, platforms))
        stack.callback(_sum_up, tally.outcomes, feed.conditions)
        stack.enter_context(beating(database, keywords, feed.conditions, stop))
        if settings.retention:
            chore = partial(_prune, database, settings.retention)
            stack.enter_context(repeating(chore, PRUNE_EVERY, stop))
        stack.enter_context(show_tally(tally, feed.conditions, stop))
        stack.enter_context(stopping_after(duration, stop))
        for receipt in pipeline.run(feed.batches(stop)):
            acknowledge(receipt)
            tally.add(receipt)


def _open_feed(
    stack: ExitStack, sources: Sequence[str], settings: Settings, database: Database
) -> tuple[Feed, Callable[[Receipt], None]]:
    """Kafka keeps its positions itself, so it must hear of each commit."""
    if "kafka" in sources:
        from monitor.sources.kafka.worker import Worker

        worker = stack.enter_context(Worker(settings, database))
        return worker, worker.acknowledge
    saved = read_positions(database, LIVE_SCOPE)
    return open_hub(sources, settings, database, saved), lambda _: None


def _prune(database: Database, retention: timedelta) -> None:
    if count := prune(database, datetime.now(UTC) - retention):
        log.info("retention: erased the text and author of %d result(s)", count)


def _sum_up(outcomes: dict[str, Counter[Outcome]], conditions: Callable[[], Conditions]) -> None:
    for source, counts in outcomes.items():
        if counts:
            say(f"{source}: {describe(counts)}")
    for source, condition in conditions().items():
        if not outcomes.get(source) and condition.state is not State.FAILED:
            say(f"{source}: nothing was read; it was {condition.state} at the end")
    if wasted := outcomes.get("x", Counter())[Outcome.NOT_MATCHED]:
        say(f"x: {wasted:,} post(s) were paid for but not matched.")
