"""Reads a worker's condition off librdkafka's statistics, as a dead broker is merely silent."""

import json
from collections.abc import Mapping

from monitor.conditions import Condition, State
from monitor.sources.kafka.window import MOST


def read_condition(text: str, topic: str, offsets: Mapping[int, int | None]) -> Condition | None:
    """None if it cannot read. `offsets` has the next to read of each partition that it owns."""
    statistics = json.loads(text)
    group, brokers = statistics["cgrp"], statistics["brokers"].values()
    if group["state"] != "up":
        return None
    if group["join_state"] != "steady" or not group["rebalance_cnt"]:
        return Condition(State.CONNECTING, "the group is sharing out the partitions")
    if not offsets:
        return Condition(State.LIVE, "standing by, as other workers hold every partition")
    up = {b["nodeid"] for b in brokers if b["state"] == "UP" and b["source"] != "internal"}
    partitions = statistics["topics"].get(topic, {}).get("partitions", {}).values()
    ends = {each["partition"]: each["hi_offset"] for each in partitions if each["broker"] in up}
    if offsets.keys() - ends.keys():
        return None
    behind = sum(ends[number] - offset for number, offset in offsets.items() if offset)
    if behind > MOST:
        return Condition(State.CATCHING_UP, f"about {float(f'{behind:.1g}'):,.0f} messages behind")
    return Condition(State.LIVE)
