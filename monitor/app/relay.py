"""Follows live sources into Kafka. A position is saved once the broker has all before it."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta
from threading import Event

from msgspec.structs import replace

from monitor.app.chores import stopping_after
from monitor.app.following import PATIENCE, Counts, choose_sources, open_hub
from monitor.app.heartbeat import beating
from monitor.config import Settings
from monitor.errors import UsageError
from monitor.records import Outcome
from monitor.sources import KAFKA
from monitor.sources.kafka.publisher import Publisher
from monitor.sources.live.clock import Clock
from monitor.store.database import open_database
from monitor.store.read.queries import as_stored
from monitor.store.state.feeds import save_checkpoint
from monitor.store.state.health import LIVE_SCOPE

log = logging.getLogger(__name__)


def relay(
    settings: Settings, sources: Sequence[str], limit: timedelta | None, stop: Event
) -> dict[str, dict[str, int]]:
    """Returns how many records of each source were published, and why the others were not."""
    if KAFKA in map(str.lower, sources):
        raise UsageError("the relay writes to Kafka: to read it, use `monitor run --source kafka`")
    kinds = choose_sources(settings, sources)
    published, skipped = Counter[str](), Counts(kinds)
    with (
        closing(Publisher(settings.kafka, stop)) as publisher,
        open_database(settings.db, True, PATIENCE, stop) as database,
    ):
        settings = replace(settings, watch=as_stored(database, settings.watch))
        keywords, topic = [watch.name for watch in settings.watch], settings.kafka.topic
        hub = open_hub(kinds, settings, database, stop, Clock())
        names = ", ".join(keywords)
        log.info("Relaying %s to the topic %s; database %s", names, topic, database.name)
        with (
            hub,
            beating(database, keywords, lambda: publisher.overrule(hub.conditions()), stop),
            stopping_after(limit, stop),
        ):
            for batch in hub.batches(stop) if publisher.wait_for_topic() else ():
                checkpoint, left_out = batch.checkpoint, publisher.publish(batch, keywords)
                counts = Counter(each.outcome for each in left_out)  # the workers count the rest
                with database.writing() as connection:
                    save_checkpoint(
                        connection, database.backend, checkpoint, counts, LIVE_SCOPE, keywords
                    )
                problems = [each.problem for each in left_out if each.outcome is Outcome.MALFORMED]
                skipped.add(checkpoint.feed, counts, problems)
                published[checkpoint.feed] += len(batch.events) - len(left_out)
    return {
        name: {"published": count} | {outcome.value: n for outcome, n in skipped[name].items()}
        for name, count in published.items()
    }
