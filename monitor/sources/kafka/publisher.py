"""Publishes batches to the topic, and waits until the broker has them."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from threading import Event

from confluent_kafka import KafkaError, KafkaException, Producer

from monitor.conditions import Condition, State
from monitor.config import KafkaSettings
from monitor.errors import MonitorError
from monitor.formats import relay
from monitor.records import Batch, Gap, Outcome, Skipped
from monitor.sources.kafka.client import Client

NAP = 0.1  # seconds, as are the rest
ANSWER_WITHIN = 1.0
GRACE_AFTER_STOP = 1.0


class Publisher:
    def __init__(self, settings: KafkaSettings, stop: Event) -> None:
        self._stop, self._give_up_at = stop, float("inf")
        self._client = Client(settings)
        own = {"on_delivery": self._client.fail, "delivery.report.only.error": True}
        self._producer = self._client.open(Producer, own)

    def close(self) -> None:
        self._producer.purge(blocking=False)

    def overrule(self, sources: Mapping[str, Condition]) -> Mapping[str, Condition]:
        """While Kafka is down, so is each source."""
        own = self._client.condition
        return dict.fromkeys(sources, own) if own.state is State.DOWN else sources

    def wait_for_topic(self) -> bool:
        """False if it is stopped first. Call it before a source connects, as X bills each post."""
        while not self._stop.is_set():
            try:
                found = self._producer.list_topics(self._client.topic, ANSWER_WITHIN)
                error = found.topics[self._client.topic].error
            except KafkaException as failure:
                error = failure.args[0]
                self._producer.poll(NAP)  # brings the error that says why
            else:
                self._client.check(error)
            self._client.check()
            if not error:
                self._client.report(Condition(State.LIVE))
                return True
            self._client.report_trouble()
            self._stop.wait(NAP)
        return False

    def publish(self, batch: Batch, keywords: Sequence[str]) -> list[Skipped]:
        """Returns what it left out."""
        items = *_merged(batch.checkpoint.gaps, keywords), *batch.events
        left_out = list(filter(None, map(self._send, items)))
        while self._producer.flush(NAP):
            self._keep_waiting()
        self._client.check()
        self._client.report(Condition(State.LIVE))
        return left_out

    def _send(self, item: relay.Publishable | relay.Missed | Skipped) -> Skipped | None:
        if isinstance(item, Skipped):
            return item
        value, key = relay.encode(item), relay.key_of(item)
        while True:
            try:
                self._producer.produce(self._client.topic, value, key)
            except BufferError:
                self._producer.flush(NAP)
                self._keep_waiting()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.MSG_SIZE_TOO_LARGE:
                    raise self._client.explain(error.args[0]) from None
                problem = f"{len(value):,} bytes is more than message.max.bytes in [kafka.client]"
                return Skipped(Outcome.MALFORMED, problem)
            else:
                return None

    def _keep_waiting(self) -> None:
        self._client.check()
        self._client.report_trouble()
        if self._stop.is_set():
            self._give_up_at = min(self._give_up_at, time.monotonic() + GRACE_AFTER_STOP)
        if time.monotonic() > self._give_up_at:
            raise MonitorError(
                "Kafka did not confirm the last posts: the next start reads them again"
            )


def _merged(gaps: Sequence[Gap], keywords: Sequence[str]) -> Iterator[relay.Missed]:
    """One record for each period, where the sources give one for each keyword."""
    missed: dict[tuple[str, datetime, datetime, str], set[str]] = defaultdict(set)
    for gap in gaps:
        period = gap.source, gap.start, gap.end, gap.cause
        missed[period].update([gap.keyword] if gap.keyword else keywords)
    for period, words in missed.items():
        yield relay.Missed(*period, tuple(word for word in keywords if word not in words))
