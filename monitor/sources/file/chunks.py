"""What a layout does: it cuts whole records off the front of a buffer."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from msgspec import Struct

from monitor.errors import MonitorError

MAX_RECORD_BYTES = 16 << 20


class NoPosts(MonitorError):
    """The file is not a feed, or nothing in it is a post."""


class Chunk(Struct):
    records: Sequence[Any]  # JSON, or a table's rows; a Malformed stands for a broken one
    size: int  # bytes taken from the buffer
    lines: int  # newlines among them
    line_of: Callable[[int], int]  # how many of those come before the record with this index


class Layout(Protocol):
    start: int  # bytes of title and header before the first record

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        """Every whole record, or a single one. The last buffer's end closes a record."""
