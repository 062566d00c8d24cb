"""Cuts a stream of blocks into chunks of whole records, and keeps the exact place."""

from collections.abc import Collection, Iterator

from xxhash import xxh3_128

from monitor.errors import MonitorError
from monitor.formats.fields import Fields
from monitor.formats.parsing import Malformed
from monitor.sources.file.chunks import MAX_RECORD_BYTES, Chunk, Layout
from monitor.sources.file.json_array import JsonArray
from monitor.sources.file.layouts import find_layout
from monitor.sources.file.position import Mark

_TOO_LONG = f"a record is longer than {MAX_RECORD_BYTES >> 20} MB"


class Scanner:
    def __init__(self, blocks: Iterator[bytes], name: str) -> None:
        self._blocks, self._name = blocks, name
        self._buffer = b""
        self._digest = xxh3_128()
        self._offset = 0
        self.ended = False
        self.lines = 0  # before the chunk that was given out last
        self.in_tail = False  # whether that chunk is a last record with no newline

    @property
    def mark(self) -> Mark:
        return Mark(self._offset, self.lines, self._digest.hexdigest())

    def find_layout(
        self, fields: Fields, wanted: Collection[str], patient: bool = True
    ) -> Layout | None:
        """Reads another block. None if that is not yet enough to tell."""
        paused = not self._fill() and not patient
        return find_layout(
            self._buffer, self._name, fields, wanted, whole=self.ended, paused=paused
        )

    def skip_to(self, mark: Mark) -> bool:
        """Whether the file up to the mark is what it was."""
        while self._offset + len(self._buffer) < mark.offset:
            self._take(len(self._buffer))
            if not self._fill():
                return False
        self._take(mark.offset - self._offset)
        self.lines = mark.lines
        return self.mark == mark

    def skip_tail(self, tail: Mark) -> bool:
        """Passes a record that had no newline, unless it has changed or grown since."""
        size = tail.offset - self._offset
        while len(self._buffer) <= size and self._fill():
            pass
        digest = self._digest.copy()
        digest.update(self._buffer[:size])
        closed = self.ended or self._buffer[size : size + 1] in (b"\r", b"\n")
        return closed and digest.hexdigest() == tail.digest and self.skip_to(tail)

    def chunks(self, layout: Layout, single: bool = False) -> Iterator[Chunk | None]:
        """None says that nothing new has come. `pass_over` each chunk before the next."""
        if (title := layout.start - self._offset) > 0:
            self.lines += self._buffer.count(b"\n", 0, title)
            self._take(title)
        while True:
            while not self._overlong(layout):
                if not (chunk := layout.split(self._buffer, last=False, single=single)).size:
                    break
                yield chunk
            if len(self._buffer) > MAX_RECORD_BYTES:
                yield from self._drop_line(layout)
            elif self.ended:
                break
            else:
                while not self._fill() and not self.ended:
                    yield None
        if self._buffer:
            self.in_tail = True
            yield layout.split(self._buffer, last=True, single=False)

    def pass_over(self, chunk: Chunk) -> None:
        self._take(chunk.size)
        self.lines += chunk.lines

    def _overlong(self, layout: Layout) -> bool:
        return (
            len(self._buffer) > MAX_RECORD_BYTES
            and not isinstance(layout, JsonArray)
            and self._buffer.find(b"\n", 0, MAX_RECORD_BYTES + 1) < 0
        )

    def _drop_line(self, layout: Layout) -> Iterator[Chunk | None]:
        if isinstance(layout, JsonArray):
            raise MonitorError(
                f"{self._name}:{self.lines + 1}: {_TOO_LONG}, or is not closed: "
                "save the posts as a plain array, or one to a line"
            )
        while b"\n" not in self._buffer and not self.ended:
            self._take(len(self._buffer))
            if not self._fill():
                yield None
        size = self._buffer.find(b"\n") + 1
        yield Chunk([Malformed(_TOO_LONG)], size or len(self._buffer), min(size, 1), int)

    def _fill(self) -> bool:
        """Whether more came."""
        block = next(self._blocks, None)
        self.ended = block is None
        self._buffer += block or b""
        return bool(block)

    def _take(self, size: int) -> None:
        self._digest.update(memoryview(self._buffer)[:size])
        self._buffer = self._buffer[size:]
        self._offset += size
