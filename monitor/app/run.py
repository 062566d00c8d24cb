"""Follows live sources into the database, with a heartbeat, retention and alerts."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import timedelta
from functools import lru_cache, partial
from pathlib import Path
from threading import Event
from typing import Any

from monitor.app import look_ups
from monitor.app.chores import repeating
from monitor.app.filters import as_typed
from monitor.app.following import PATIENCE, Following, Kinds, choose_sources
from monitor.app.reloading import SettingsFile
from monitor.app.scoring import load_judge
from monitor.config import Settings
from monitor.insight.alerts.watcher import alerting
from monitor.pipeline.stages import commit, select
from monitor.records import Judge, Receipt, by_name
from monitor.sources import KAFKA
from monitor.sources.live.bluesky.appview import choose_address
from monitor.sources.live.link import Clock
from monitor.store.database import Database, open_database
from monitor.store.state.health import LIVE_SCOPE
from monitor.store.write.reach import switch_look_ups
from monitor.store.write.retention import tidy
from monitor.store.write.writer import Writer
from monitor.times import parse_duration

log = logging.getLogger(__name__)

TIDY_EVERY = timedelta(minutes=10).total_seconds()
DIGEST_EVERY = 20.0  # seconds between looks at whether one is due


def run(
    keywords: str | Sequence[str] | None = None,
    *,
    source: str | Sequence[str] | None = None,
    duration: str | timedelta | None = None,
    stop: Event | None = None,
    history: str | timedelta | int | None = None,
    min_confidence: float | None = None,
    lang: str | None = None,
    model: str | Path | None = None,
    referee: bool | None = None,
    referee_model: str | None = None,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> dict[str, Any]:
    """Follows keywords until `duration` (such as "10m") is over, `stop` is set, or Ctrl-C.

    Returns where the records went, and under "sources" the same for each, with its last state.
    """
    file = SettingsFile(
        config,
        keywords,
        min_confidence=min_confidence,
        lang=lang,
        model=model,
        referee=referee,
        referee_model=referee_model,
        db=db,
        history=history,
        x__history=history,
    )
    settings = file.settings
    kinds = choose_sources(settings, source)
    limit = None if duration is None else parse_duration(as_typed(duration))
    ending = Event()  # not `stop`, which the caller may share between monitors

    def follow() -> dict[str, Any]:
        with start_run(settings, kinds, limit, ending, file=file) as (following, receipts):
            deque(receipts, maxlen=0)
            sources = {
                name: condition._asdict() | by_name(following.counts[name])
                for name, condition in following.hub.conditions().items()
            }
        return by_name(sum(following.counts.values(), Counter())) | {"sources": sources}

    # In another thread, so that a KeyboardInterrupt never strikes in the middle of the work.
    with ThreadPoolExecutor(1) as pool:
        try:
            job = pool.submit(follow)
            with suppress(KeyboardInterrupt):
                while not (wait([job], 0.1).done or (stop and stop.is_set())):
                    pass
        finally:
            ending.set()
        return job.result()


@contextmanager
def start_run(
    settings: Settings,
    kinds: Kinds,
    limit: timedelta | None,
    stop: Event,
    judge: Judge | None = None,
    clock: Clock | None = None,
    file: SettingsFile | None = None,
) -> Iterator[tuple[Following, Iterator[Receipt]]]:
    """The wiring behind `run`, for a caller that watches each commit. Leaving it sets `stop`."""
    judge = judge or load_judge(settings)
    with open_database(settings.db, True, PATIENCE, stop) as database, ExitStack() as stack:
        following = Following(settings, kinds, database, stop, clock or Clock())
        judge.judge(["The first score may compile the model's loops."])
        conditions = following.hub.conditions
        stack.enter_context(following.at_work(limit, conditions, file, settings.alerts.enabled))
        for chore, pause in _chores(following):
            stack.enter_context(repeating(chore, pause, stop))
        yield following, stack.enter_context(closing(_receipts(following, judge)))


def _receipts(following: Following, judge: Judge) -> Generator[Receipt, None, None]:
    """Each set of watches gets its own pipeline, while the sources stay connected."""
    database, hub = following.database, following.hub
    platforms = [] if KAFKA in following.counts else list(following.counts)
    for batches in following.spells():
        settings, watches = following.settings, following.settings.watch
        writer = Writer(
            database, settings.min_confidence, watches, LIVE_SCOPE, sample=settings.audit_sample
        )
        with alerting(database, settings.alerts, following.keywords, platforms, settings.theme):
            for receipt in commit(select(batches, watches, settings.lang), judge, writer):
                selection = receipt.selection
                hub.acknowledge(selection.checkpoint)
                following.count(selection.checkpoint.feed, receipt.outcomes, selection.problems)
                yield receipt


def _chores(following: Following) -> Iterator[tuple[Callable[[], object], float]]:
    """Each with the seconds between its rounds."""
    settings, database, sources = following.settings, following.database, following.counts
    if settings.retention or settings.forget_after:
        yield partial(_tidy, database, settings), TIDY_EVERY
    address = choose_address(settings.bluesky, reads_hosts="bluesky" in sources)
    if sources.keys() & {"bluesky", KAFKA}:
        switch_look_ups(database, on=bool(address))
        if address:
            yield look_ups.LookUps(database, address, following.stop).catch_up, look_ups.LOOK_EVERY
    if settings.digest.every:
        from monitor.app.digest.sending import digest_chores  # Apprise is slow to load

        senders = lru_cache(1)(partial(digest_chores, database, settings))  # until a reload

        def send(number: int) -> None:
            senders(tuple(following.keywords))[number]()

        for number in range(len(senders(tuple(following.keywords)))):
            yield partial(send, number), DIGEST_EVERY


def _tidy(database: Database, settings: Settings) -> None:
    pruned, forgotten = tidy(database, settings.retention, settings.forget_after)
    if pruned or forgotten:
        log.info(
            "retention: erased the text of %d result(s), and %d whole row(s)", pruned, forgotten
        )
