"""One member of a consumer group.

The group's offset never passes a row that is not stored. So whoever takes over a partition reads
again each post that may be missing, and meets it before its deletion; should the former owner
still commit that post, the store knows it as erased.
"""

import logging
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition
from msgspec import json
from xxhash import xxh3_64_hexdigest

from monitor.conditions import Condition, State, position_name
from monitor.config import KafkaSettings
from monitor.records import Batch, Checkpoint, Gap
from monitor.sources import KAFKA
from monitor.sources.kafka.client import Client
from monitor.sources.kafka.messages import Unpacker, time_of, unbroken_runs
from monitor.sources.kafka.window import MOST, Window
from monitor.sources.live import Source
from monitor.sources.live.link import Closed

log = logging.getLogger(__name__)

GATHER = 0.1  # seconds, as are the rest
PAUSE_AFTER = 1.0
HANDOVER = 2.0  # to commit what was read of a partition that another worker waits for


class Mark(NamedTuple):
    """How far a partition was read. It outlives the group's offsets, and dates a gap."""

    offset: int  # the next to read
    time: datetime  # of the last one read


class Worker(Source[KafkaSettings]):
    """It never waits long for the pipeline, so a stalled one holds up no rebalance."""

    section = KafkaSettings
    batch_age = 0.01  # its batches are whole already

    def __post_init__(self) -> None:
        self._client, self._topic = Client(self.settings), self.settings.topic
        self._window = Window()
        self._marks: dict[int, Mark | None] = {}  # for each partition that this worker owns
        self._open()

    def follow(self) -> None:
        try:
            while True:
                log.info("kafka: reading the topic %s in the group %s", self._topic, self._group)
                self._consumer.subscribe(
                    [self._topic],
                    on_assign=self._take_on,
                    on_revoke=self._hand_over,
                    on_lost=self._lose,
                )
                while self.watches is self._joined_for:
                    if self.link.stop.is_set():
                        raise Closed
                    self._poll()
                self.close()
                self._open()
        except KafkaException as error:
            raise self._client.explain(error.args[0]) from None

    def acknowledge(self, checkpoint: Checkpoint) -> None:
        self._window.settle(checkpoint.bytes_read)

    def close(self) -> None:
        """A broker that is too slow to take the last offsets causes only repeats."""
        with suppress(KafkaException):
            self._store_offsets()
        with suppress(KafkaException):
            self._consumer.close()

    def _open(self) -> None:
        # Members split a topic between them, so they must all store the same thing in one place.
        self._joined_for = self.watches
        watches = sorted(self._joined_for, key=lambda watch: watch.name)
        work = json.encode([self.saved.database_id, watches, *self.saved.criteria])
        self._group = self.settings.group or f"sentiment-monitor-{xxh3_64_hexdigest(work)}"
        self._unpacker = Unpacker(self._topic, [watch.name for watch in self._joined_for])
        self._paused: set[int] = set()
        own = {"group.id": self._group, "stats_cb": self._take_statistics}
        self._consumer = self._client.open(Consumer, own)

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
        messages = self._consumer.consume(room or 1, GATHER)
        errors = list(filter(None, map(Message.error, messages)))
        for error in errors:
            self._client.check(error)
            log.warning("%s", self._client.explain(error))
        self._client.check()
        self._pass_on([m for m in messages if not m.error()] if errors else messages)

    def _pass_on(self, messages: list[Message]) -> None:
        batch, offsets = Batch([], Checkpoint(KAFKA)), {}
        for partition, first, run in unbroken_runs(messages):
            if partition not in self._marks:  # revoked while these were gathered
                continue
            values = [value or b"" for value in map(Message.value, run)]
            batch.checkpoint.gaps += self._expired_before(partition, first, run[0])
            self._unpacker.unpack(batch, partition, first, values)
            batch.checkpoint.bytes_read += len(values) + sum(map(len, values))
            self._marks[partition] = mark = Mark(first + len(run), time_of(run[-1]))
            batch.checkpoint.positions[self._position(partition)] = json.encode(mark).decode()
            offsets[partition] = mark.offset
        with self.link.lock:  # this group's offsets pass only what was matched for its watches
            if offsets and self.watches is self._joined_for and not self.link.stop.is_set():
                self._window.add(len(messages), batch.checkpoint.bytes_read, offsets)
                self.link.send(batch)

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
        return [Gap(KAFKA, start, end, cause)]

    def _store_offsets(self) -> None:
        """librdkafka commits them each second, and before it gives up a partition."""
        if offsets := self._window.take_committed():
            stored = [TopicPartition(self._topic, *place) for place in offsets.items()]
            self._consumer.store_offsets(offsets=stored)

    def _take_on(self, _: Consumer, assigned: list[TopicPartition]) -> None:
        saved = self.saved.positions()
        for each in assigned:
            mark = saved.get(self._position(each.partition), "null")
            self._marks[each.partition] = json.decode(mark, type=Mark | None)
        log.info("kafka: holds partitions %s", ", ".join(map(str, sorted(self._marks))) or "none")

    def _hand_over(self, _: Consumer, revoked: list[TopicPartition]) -> None:
        if not self.link.closed.is_set():
            self._window.wait_until_empty(HANDOVER)
            self._store_offsets()
        self._let_go(revoked)

    def _lose(self, _: Consumer, lost: list[TopicPartition]) -> None:
        log.warning("kafka: this worker lost its place in the group, and joins again")
        self._let_go(lost)

    def _let_go(self, partitions: list[TopicPartition]) -> None:
        for each in partitions:
            self._window.disown(each.partition)
            self._marks.pop(each.partition, None)

    def _take_statistics(self, statistics: str) -> None:
        """They tell its condition, as a dead broker is merely silent."""
        if condition := self._condition_in(json.decode(statistics)):
            self._client.report(condition)
        else:
            self._client.report_trouble()
        self.link.condition = self._client.condition

    def _condition_in(self, statistics: dict[str, Any]) -> Condition | None:
        """None if it cannot read."""
        group, brokers = statistics["cgrp"], statistics["brokers"].values()
        if group["state"] != "up":
            return None
        if group["join_state"] != "steady" or not group["rebalance_cnt"]:
            return Condition(State.CONNECTING, "the group is sharing out the partitions")
        if not self._marks:
            return Condition(State.LIVE, "standing by, as other workers hold every partition")
        up = {b["nodeid"] for b in brokers if b["state"] == "UP" and b["source"] != "internal"}
        partitions = statistics["topics"].get(self._topic, {}).get("partitions", {}).values()
        ends = {each["partition"]: each["hi_offset"] for each in partitions if each["broker"] in up}
        if self._marks.keys() - ends.keys():
            return None
        behind = sum(ends[number] - mark.offset for number, mark in self._marks.items() if mark)
        if behind > MOST:
            roughly = float(f"{behind:.1g}")
            return Condition(State.CATCHING_UP, f"about {roughly:,.0f} messages behind")
        return Condition(State.LIVE)

    def _paused_partitions(self) -> list[TopicPartition]:
        """Revoked ones too: librdkafka would keep them paused if they came back."""
        return [TopicPartition(self._topic, partition) for partition in self._paused]

    def _position(self, partition: int) -> str:
        return position_name(KAFKA, str(partition), f"{self._group}/{self._topic}")
