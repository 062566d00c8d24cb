"""One member of a consumer group.

The group's offset never passes a row that is not stored. So whoever takes over a partition reads
again each post that may be missing, and meets it before its deletion; should the former owner
still commit that post, the store knows it as erased.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import NamedTuple, Self

import msgspec
from confluent_kafka import Consumer, KafkaException, Message, TopicPartition
from xxhash import xxh3_64_hexdigest

from monitor.config import Settings
from monitor.records import Batch, Checkpoint, Gap, Receipt
from monitor.sources.kafka.client import FEED, Client
from monitor.sources.kafka.messages import Unpacker, time_of, unbroken_runs
from monitor.sources.kafka.statistics import judge
from monitor.sources.kafka.window import Window
from monitor.store.database import Database
from monitor.store.state.feeds import read_positions
from monitor.store.state.health import LIVE_SCOPE, Condition, position_name

log = logging.getLogger(__name__)

BATCH_AGE = 0.1  # seconds, as are the rest
PAUSE_AFTER = 1.0
HANDOVER = 2.0  # to commit what was read of a partition that another worker waits for
GOODBYE = 0.8  # a broker that is slower to take the last offsets causes only repeats


class Mark(NamedTuple):
    """How far a partition was read. It outlives the group's offsets, and dates a gap."""

    offset: int  # the next to read
    time: datetime  # of the last one read

    def as_text(self) -> str:
        return msgspec.json.encode(self).decode()


def group_name(settings: Settings, database: Database) -> str:
    """Members split a topic between them, so they must all store the same thing in one place."""
    watches = sorted(settings.watch, key=lambda watch: watch.name)
    work = msgspec.json.encode([database.id, watches, settings.lang, settings.min_confidence])
    return settings.kafka.group or f"sentiment-monitor-{xxh3_64_hexdigest(work)}"


class Worker:
    """A thread of its own talks to Kafka, so a stalled pipeline holds up no rebalance."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.group = group_name(settings, database)
        self._database = database
        self._client = Client(settings.kafka)
        self._topic = settings.kafka.topic
        self._unpacker = Unpacker(self._topic, [watch.name for watch in settings.watch])
        self._window = Window()
        self._marks: dict[int, Mark | None] = {}  # for each partition that this worker owns
        self._paused: set[int] = set()
        self._read: SimpleQueue[Batch | Exception] = SimpleQueue()
        self._leaving = Event()
        self._thread: Thread | None = None
        own = {"group.id": self.group, "stats_cb": self._take_statistics}
        self._consumer = self._client.open(Consumer, own)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Commits the offsets of what was acknowledged, and leaves the group."""
        self._leaving.set()
        self._window.clear()
        if self._thread:
            self._thread.join(GOODBYE)
        else:
            self._consumer.close()

    def conditions(self) -> dict[str, Condition]:
        return {FEED: self._client.condition}

    def batches(self, stop: Event) -> Iterator[Batch]:
        self._thread = Thread(target=self._work, args=[stop], name=FEED, daemon=True)
        self._thread.start()
        while not stop.is_set():
            with suppress(Empty):
                read = self._read.get(timeout=BATCH_AGE)
                if isinstance(read, Exception):
                    raise read
                if not stop.is_set():
                    yield read

    def acknowledge(self, receipt: Receipt) -> None:
        """Call it for every receipt, in order."""
        self._window.settle(receipt.selection.checkpoint.bytes_read)

    def _work(self, stop: Event) -> None:
        log.info("kafka: reading the topic %s in the group %s", self._topic, self.group)
        try:
            self._consumer.subscribe(
                [self._topic],
                on_assign=self._take_on,
                on_revoke=self._hand_over,
                on_lost=self._lose,
            )
            while not (stop.is_set() or self._leaving.is_set()):
                self._poll()
        except KafkaException as error:
            self._read.put(self._client.explain(error.args[0]))
        except Exception as error:
            self._read.put(error)
        self._leaving.wait()
        with suppress(KafkaException):
            self._store_offsets()
        with suppress(KafkaException):
            self._consumer.close()

    def _poll(self) -> None:
        """Polls even when the pipeline is full, with its partitions paused, to stay a member."""
        room = self._window.wait_for_room(PAUSE_AFTER)
        self._store_offsets()
        if not room:
            self._paused.update(self._marks)
            self._consumer.pause(self._paused_partitions())
        elif self._paused:
            self._consumer.resume(self._paused_partitions())
            self._paused.clear()
        messages = self._consumer.consume(room or 1, BATCH_AGE)
        errors = list(filter(None, map(Message.error, messages)))
        for error in errors:
            self._client.check(error)
            log.warning("%s", self._client.explain(error))
        self._client.check()
        self._pass_on([m for m in messages if not m.error()] if errors else messages)

    def _pass_on(self, messages: list[Message]) -> None:
        batch, offsets = Batch([], Checkpoint(FEED)), {}
        for partition, first, run in unbroken_runs(messages):
            if partition not in self._marks:  # revoked while these were gathered
                continue
            values = [value or b"" for value in map(Message.value, run)]
            batch.checkpoint.gaps += self._expired_before(partition, first, run[0])
            self._unpacker.unpack(batch, partition, first, values)
            batch.checkpoint.bytes_read += len(values) + sum(map(len, values))
            self._marks[partition] = mark = Mark(first + len(run), time_of(run[-1]))
            batch.checkpoint.positions[self._position(partition)] = mark.as_text()
            offsets[partition] = mark.offset
        if offsets:
            self._window.add(len(messages), batch.checkpoint.bytes_read, offsets)
            self._read.put(batch)

    def _expired_before(self, partition: int, offset: int, message: Message) -> list[Gap]:
        """Compaction and transactions skip offsets too, but leave the log's start where it was."""
        mark = self._marks[partition]
        if not mark or offset <= mark.offset:
            return []
        named = TopicPartition(self._topic, partition)
        oldest, _ = self._consumer.get_watermark_offsets(named, cached=True)
        if oldest <= mark.offset:
            return []
        lost = min(oldest, offset) - mark.offset
        cause = f"{lost:,} message(s) of partition {partition} expired from Kafka unread"
        log.warning("kafka: %s: raise the topic's retention, or add workers", cause)
        start, end = sorted((mark.time, time_of(message)))
        return [Gap(FEED, start, end, cause)]

    def _store_offsets(self) -> None:
        """librdkafka commits them each second, and before it gives up a partition."""
        if offsets := self._window.take_committed():
            stored = [TopicPartition(self._topic, *place) for place in offsets.items()]
            self._consumer.store_offsets(offsets=stored)

    def _take_on(self, _: Consumer, assigned: list[TopicPartition]) -> None:
        saved = read_positions(self._database, LIVE_SCOPE)
        for each in assigned:
            mark = saved.get(self._position(each.partition), "null")
            self._marks[each.partition] = msgspec.json.decode(mark, type=Mark | None)
        log.info("kafka: holds partitions %s", ", ".join(map(str, sorted(self._marks))) or "none")

    def _hand_over(self, _: Consumer, revoked: list[TopicPartition]) -> None:
        if not self._leaving.is_set():
            self._window.wait_until_empty(HANDOVER)
            self._store_offsets()
        self._let_go(revoked)

    def _lose(self, _: Consumer, lost: list[TopicPartition]) -> None:
        log.warning("kafka: this worker lost its place in the group, and joins again")
        self._let_go(lost)

    def _let_go(self, partitions: list[TopicPartition]) -> None:
        self._window.disown([each.partition for each in partitions])
        for each in partitions:
            self._marks.pop(each.partition, None)

    def _take_statistics(self, statistics: str) -> None:
        offsets = {partition: mark and mark.offset for partition, mark in self._marks.items()}
        if condition := judge(statistics, self._topic, offsets):
            self._client.report(condition.state, condition.detail)
        else:
            self._client.report_trouble()

    def _paused_partitions(self) -> list[TopicPartition]:
        """Revoked ones too: librdkafka would keep them paused if they came back."""
        return [TopicPartition(self._topic, partition) for partition in self._paused]

    def _position(self, partition: int) -> str:
        return position_name(FEED, str(partition), f"{self.group}/{self._topic}")
