"""The batches that the pipeline holds and has not yet committed."""

import time
from collections import deque
from threading import Condition

from msgspec import Struct

FEWEST = 256  # messages
MOST = 32_768
MOST_BYTES = 64 * 2**20
BATCHES = 4  # to a full window: one for each stage of the pipeline, and one waiting
TARGET = 0.6  # seconds from reading a message to committing it


class _Pending(Struct):
    messages: int
    size: int
    offsets: dict[int, int]  # the next to read, by partition
    load: int  # messages in the window, with these
    read_at: float


class Window:
    """Admits only what the pipeline can finish in a moment, however slow its model is.

    So a worker that must stop, or give up a partition, can first finish what it has read.
    """

    def __init__(self) -> None:
        self._changed = Condition()
        self._pending: deque[_Pending] = deque()
        self._committed: dict[int, int] = {}
        self._limit = FEWEST

    def wait_for_room(self, seconds: float) -> int:
        """How many messages to read next, or 0 if it is still full."""
        with self._changed:
            return self._changed.wait_for(self._room, seconds)

    def wait_until_empty(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._pending, seconds)

    def add(self, messages: int, size: int, offsets: dict[int, int]) -> None:
        with self._changed:
            load = messages + sum(each.messages for each in self._pending)
            self._pending.append(_Pending(messages, size, offsets, load, time.monotonic()))

    def settle(self, size: int) -> None:
        """Batches are committed in order and may be merged, so their size tells which are done."""
        with self._changed:
            while size > 0:
                done = self._pending.popleft()
                size -= done.size
                self._committed |= done.offsets
                affordable = done.load * TARGET / max(time.monotonic() - done.read_at, 1e-3)
                self._limit = int(max(FEWEST, min(affordable, 2 * self._limit, MOST)))
            self._changed.notify_all()

    def take_committed(self) -> dict[int, int]:
        """The offsets up to which every row is stored, for partitions that have moved."""
        with self._changed:
            offsets, self._committed = self._committed, {}
            return offsets

    def disown(self, partition: int) -> None:
        """What is pending of it will still be stored, but moves no offset."""
        with self._changed:
            for offsets in (self._committed, *(each.offsets for each in self._pending)):
                offsets.pop(partition, None)

    def _room(self) -> int:
        batch = self._limit // BATCHES
        fits = batch + sum(each.messages for each in self._pending) <= self._limit
        return batch if fits and sum(each.size for each in self._pending) < MOST_BYTES else 0
