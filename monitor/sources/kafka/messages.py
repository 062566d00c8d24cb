"""Turns a topic's messages into events: the relay's records, and those of any other format."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import groupby, pairwise
from typing import cast

from confluent_kafka import Message

from monitor.formats import relay
from monitor.formats.decoder import Decoder
from monitor.formats.parsing import NOT_A_POST, Malformed, Origin
from monitor.records import Batch, Gap, Outcome, Skipped


class Unpacker:
    def __init__(self, topic: str, keywords: Sequence[str]) -> None:
        self._topic, self._keywords = topic, keywords
        self._decoder = Decoder()

    def unpack(self, batch: Batch, partition: int, offset: int, values: Sequence[bytes]) -> None:
        """Adds to the batch the messages that follow one another from this offset."""
        for relayed, run in _by_format(values):
            # The decoder numbers a plain record with no id by the count + 1: its offset.
            reject = partial(_reject, partition, offset)
            place = Origin(f"{self._topic}-{partition}-", reject, count=offset - 1)
            if relayed:
                self._unpack_relayed(batch, run, place)
            else:
                batch.events += self._decoder.decode_all(run, place) or [NOT_A_POST]
            offset += len(run)

    def _unpack_relayed(self, batch: Batch, values: Sequence[bytes], place: Origin) -> None:
        for index, value in enumerate(values):
            try:
                item = relay.decode(value)
            except Malformed as error:
                item = place.reject(index, error)
            if isinstance(item, relay.Missed):
                spared = set(map(str.casefold, item.spared))
                batch.checkpoint.gaps += [
                    Gap(item.source, item.start, item.end, item.cause, keyword)
                    for keyword in self._keywords
                    if keyword.casefold() not in spared
                ]
            else:
                batch.events.append(item)


def _reject(partition: int, first: int, index: int, error: Malformed) -> Skipped:
    cause = str(error).partition("name the ")[0].rstrip(": ")  # those cures are for files
    return Skipped(Outcome.MALFORMED, f"partition {partition}, offset {first + index}: {cause}")


def unbroken_runs(messages: list[Message]) -> Iterator[tuple[int, int, list[Message]]]:
    """Each run of one partition with no offset left out: the partition, first offset, messages."""
    partitions = cast("list[int]", list(map(Message.partition, messages)))
    offsets = cast("list[int]", list(map(Message.offset, messages)))
    starts = [
        n
        for n, offset in enumerate(offsets)
        if not n or offset != offsets[n - 1] + 1 or partitions[n] != partitions[n - 1]
    ]
    for start, end in pairwise([*starts, len(messages)]):
        yield partitions[start], offsets[start], messages[start:end]


def time_of(message: Message) -> datetime:
    """Any producer sets it, so it may be missing or absurd."""
    seconds, now = message.timestamp()[1] / 1000, time.time()
    return datetime.fromtimestamp(seconds if 0 < seconds < now else now, UTC)


def _by_format(values: Sequence[bytes]) -> Iterator[tuple[bool, list[bytes]]]:
    """Whatever may be blank goes alone, as the decoder would not count it."""
    for (relayed, is_object), run in groupby(
        values, lambda value: (value.startswith(relay.PREFIX), value[:1] == b"{")
    ):
        if is_object:
            yield relayed, list(run)
        else:
            yield from ((False, [value]) for value in run)
