"""A JSON record on each line."""

from io import BytesIO

from monitor.sources.file.chunks import Chunk


class JsonLines:
    start = 0

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        stream = BytesIO(buffer)
        lines = stream.readlines(1 if single else -1)
        size = stream.tell()
        if lines and not last and not lines[-1].endswith(b"\n"):
            size -= len(lines.pop())
        return Chunk(lines, size, len(lines) - last, int)
