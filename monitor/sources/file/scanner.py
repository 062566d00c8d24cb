"""Cuts a stream of blocks into chunks of whole records, and keeps the exact place."""

from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from typing import Any, Protocol

from msgspec import Struct
from xxhash import xxh3_128

from monitor.errors import MonitorError
from monitor.formats.parsing import Malformed

MAX_RECORD_BYTES = 16 << 20
MAX_BLANK_LINES = 1_100_000  # a whole sheet of empty rows, and ten more for each record
_TOO_LONG = f"a record is longer than {MAX_RECORD_BYTES >> 20} MB"


class Chunk(Struct):
    records: Sequence[Any]  # JSON, or a table's rows; a Malformed stands for a broken one
    size: int  # bytes taken from the buffer
    lines: int  # newlines among them
    line_of: Callable[[int], int]  # how many of those come before the record with this index
    blank: int = 0  # lines that hold nothing


class Layout(Protocol):
    start: int  # bytes of title and header before the first record
    by_line: bool  # whether a record that is too long can be skipped up to a newline

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        """Every whole record, or a single one. The last buffer's end closes a record."""


class Mark(Struct, frozen=True):
    """A point between two records, in the file's decompressed UTF-8."""

    offset: int = 0
    lines: int = 0
    digest: str = ""  # of everything before it


class Scanner:
    def __init__(self, blocks: Iterator[bytes], name: str) -> None:
        self._blocks, self.name = blocks, name
        self.buffer = b""
        self._digest = xxh3_128()
        self._offset = self._lines = self._blank = 0
        self.ended = False
        self.tail_start: Mark | None = None  # set on reaching a last record with no newline

    @property
    def mark(self) -> Mark:
        return Mark(self._offset, self._lines, self._digest.hexdigest())

    def skip_to(self, mark: Mark) -> bool:
        """Whether the file up to the mark is what it was."""
        while self._offset + len(self.buffer) < mark.offset:
            self._take(len(self.buffer))
            if not self.fill():
                return False
        self._take(mark.offset - self._offset)
        self._lines = mark.lines
        return self.mark == mark

    def skip_tail(self, tail: Mark) -> bool:
        """Passes a record that had no newline, unless it has changed or grown since."""
        size = tail.offset - self._offset
        while len(self.buffer) <= size and self.fill():
            pass
        digest = self._digest.copy()
        digest.update(self.buffer[:size])
        closed = self.ended or self.buffer[size : size + 1] in (b"\r", b"\n")
        return closed and digest.hexdigest() == tail.digest and self.skip_to(tail)

    def chunks(
        self, layout: Layout, single: bool = False
    ) -> Iterator[tuple[Sequence[Any], Callable[[int], int]] | None]:
        """The records up to `mark`, and the line of each by its index. None if nothing is new."""
        title = max(layout.start - self._offset, 0)
        while len(self.buffer) < title and self.fill():
            pass
        self._lines += self.buffer.count(b"\n", 0, title)
        self._take(title)
        while True:
            while not (layout.by_line and self._line_is_too_long()):
                if not (chunk := layout.split(self.buffer, last=False, single=single)).size:
                    break
                self._blank += chunk.blank - 10 * len(chunk.records)
                if self._blank > MAX_BLANK_LINES:
                    raise MonitorError(f"{self.name} is little but blank lines: remove them")
                yield self._pass_over(chunk)
            if len(self.buffer) > MAX_RECORD_BYTES:
                if not layout.by_line:
                    raise MonitorError(
                        f"{self.name}:{self._lines + 1}: {_TOO_LONG}, or is not closed: "
                        "save the posts as a plain array, or one to a line"
                    )
                while b"\n" not in self.buffer and not self.ended:
                    self._take(len(self.buffer))
                    if not self.fill():
                        yield None
                size, lines = len(BytesIO(self.buffer).readline()), int(b"\n" in self.buffer)
                yield self._pass_over(Chunk([Malformed(_TOO_LONG)], size, lines, int))
            elif self.ended:
                break
            else:
                while not self.fill() and not self.ended:
                    yield None
        if self.buffer:
            self.tail_start = self.mark
            yield self._pass_over(layout.split(self.buffer, last=True, single=False))

    def _pass_over(self, chunk: Chunk) -> tuple[Sequence[Any], Callable[[int], int]]:
        first = self._lines + 1
        self._take(chunk.size)
        self._lines += chunk.lines
        return chunk.records, lambda index: first + chunk.line_of(index)

    def has_line_after(self, start: int) -> bool:
        return self.buffer.find(b"\n", start) >= 0 or len(self.buffer) > MAX_RECORD_BYTES

    def _line_is_too_long(self) -> bool:
        size = len(self.buffer)
        return size > MAX_RECORD_BYTES and self.buffer.find(b"\n", 0, MAX_RECORD_BYTES + 1) < 0

    def fill(self) -> bool:
        """Whether more came."""
        block = next(self._blocks, None)
        self.ended = block is None
        self.buffer += block or b""
        return bool(block)

    def _take(self, size: int) -> None:
        self._digest.update(memoryview(self.buffer)[:size])
        self.buffer = self.buffer[size:]
        self._offset += size


def whole_lines(buffer: bytes, last: bool, single: bool = False) -> tuple[list[bytes], int]:
    """The lines at the buffer's front, and their size. Only the last buffer's end closes one."""
    stream = BytesIO(buffer)
    lines = stream.readlines(1 if single else -1)
    unfinished = lines.pop() if lines and not last and not lines[-1].endswith(b"\n") else b""
    return lines, stream.tell() - len(unfinished)
