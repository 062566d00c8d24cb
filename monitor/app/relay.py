"""Follows live sources into Kafka. A position is saved once the broker has all before it."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta
from itertools import chain
from threading import Event

from msgspec.structs import replace

from monitor.app.following import PATIENCE, Following, choose_sources
from monitor.app.reloading import SettingsFile
from monitor.config import Settings
from monitor.errors import UsageError
from monitor.records import Outcome
from monitor.sources import KAFKA
from monitor.sources.kafka.publisher import Publisher
from monitor.sources.live.link import Clock
from monitor.store.database import open_database
from monitor.store.state.feeds import save_checkpoint
from monitor.store.state.health import LIVE_SCOPE

log = logging.getLogger(__name__)


def relay(
    settings: Settings,
    sources: Sequence[str],
    limit: timedelta | None,
    stop: Event,
    file: SettingsFile | None = None,
) -> dict[str, dict[str, int]]:
    """Returns how many records of each source were published, and why the others were not."""
    if KAFKA in map(str.lower, sources):
        raise UsageError("the relay writes to Kafka: to read it, use `monitor run --source kafka`")
    kinds = choose_sources(settings, sources)
    published = Counter[str]()
    with (
        closing(Publisher(settings.kafka, stop)) as publisher,
        open_database(settings.db, True, PATIENCE, stop) as database,
    ):
        # Workers could not tell history from news, and would send alerts for it.
        following = Following(replace(settings, history=None), kinds, database, stop, Clock())
        names, topic = ", ".join(following.keywords), settings.kafka.topic
        log.info("Relaying %s to the topic %s; database %s", names, topic, database.name)
        with following.at_work(limit, lambda: publisher.overrule(following.hub.conditions()), file):
            for batch in chain.from_iterable(
                following.spells() if publisher.wait_for_topic() else ()
            ):
                keywords = following.keywords
                checkpoint, left_out = batch.checkpoint, publisher.publish(batch, keywords)
                counts = Counter(each.outcome for each in left_out)  # the workers count the rest
                with database.writing() as connection:
                    save_checkpoint(
                        connection, database.backend, checkpoint, counts, LIVE_SCOPE, keywords
                    )
                problems = [each.problem for each in left_out if each.outcome is Outcome.MALFORMED]
                following.count(checkpoint.feed, counts, problems)
                published[checkpoint.feed] += len(batch.events) - len(left_out)
    return {
        name: {"published": count} | {o.value: n for o, n in following.counts[name].items()}
        for name, count in published.items()
    }
