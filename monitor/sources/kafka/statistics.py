"""Reads a worker's condition off librdkafka's statistics, as a dead broker is merely silent."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from monitor.sources.kafka.window import MOST
from monitor.store.state.health import Condition, State


class _Broker(Struct):
    nodeid: int
    state: str
    source: str


class _Partition(Struct):
    broker: int
    hi_offset: int


class _Topic(Struct):
    partitions: dict[int, _Partition]


class _Group(Struct):
    state: str
    join_state: str
    rebalance_cnt: int


class _Statistics(Struct):
    brokers: dict[str, _Broker]
    topics: dict[str, _Topic]
    cgrp: _Group


def judge(text: str, topic: str, offsets: Mapping[int, int | None]) -> Condition | None:
    """None if it cannot read. `offsets` has the next to read of each partition that it owns."""
    statistics = msgspec.json.decode(text, type=_Statistics)
    group = statistics.cgrp
    if group.state != "up":
        return None
    if group.join_state != "steady" or not group.rebalance_cnt:
        return Condition(State.CONNECTING, "the group is sharing out the partitions")
    if not offsets:
        return Condition(State.LIVE, "standing by, as other workers hold every partition")
    known = statistics.topics.get(topic, _Topic({})).partitions
    up = {
        b.nodeid for b in statistics.brokers.values() if b.state == "UP" and b.source != "internal"
    }
    if any(number not in known or known[number].broker not in up for number in offsets):
        return None
    behind = sum(known[number].hi_offset - offset for number, offset in offsets.items() if offset)
    if behind > MOST:
        return Condition(State.CATCHING_UP, f"about {float(f'{behind:.1g}'):,.0f} messages behind")
    return Condition(State.LIVE)
