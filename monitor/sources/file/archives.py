"""Compressed files, told by their first bytes."""

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from monitor.errors import MonitorError

_MAGIC = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh\d",
    "xz": rb"\xfd7zXZ\x00",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
_GZIP_FRAMING = 31


def compression_of(file: BufferedReader) -> str | None:
    head = file.peek(6)
    return next((name for name, magic in _MAGIC.items() if re.match(magic, head)), None)


def unpack(file: BufferedReader, compression: str, name: str, size: int) -> Iterator[bytes]:
    """Blocks of about this size. All that can be recovered comes before any error."""
    pieces: list[bytes] = []
    gathered, least = 0, size if file.seekable() else 1
    try:
        for piece in (
            _gunzip(file, size) if compression == "gz" else _unpack(file, compression, size)
        ):
            pieces.append(piece)
            if (gathered := gathered + len(piece)) >= least:
                yield b"".join(pieces)
                pieces, gathered = [], 0
    except Exception as error:  # each decompressor has a class of its own
        yield b"".join(pieces)
        state = "is cut off" if isinstance(error, EOFError) else f"is damaged ({error})"
        raise MonitorError(
            f"{name} is incomplete: the archive {state}. The whole records before that point "
            "were read; fetch the file again for the rest"
        ) from None
    yield b"".join(pieces)


def _unpack(file: BufferedReader, compression: Any, size: int) -> Iterator[bytes]:
    from xopen import xopen

    with xopen(file, "rb", threads=0, format=compression) as opened:
        # An outer buffer would drop what it had gathered on meeting the cut.
        unpacked: Any = opened.raw if isinstance(opened, BufferedReader) else opened
        yield from iter(lambda: unpacked.read1(size), b"")


def _gunzip(file: BufferedReader, size: int) -> Iterator[bytes]:
    """The fast gzip readers drop the last block before a cut, so this drives the library itself."""
    from isal.isal_zlib import decompressobj

    packed = file.read1(size)
    while packed:
        member = decompressobj(_GZIP_FRAMING)
        while not member.eof:
            packed = packed or file.read1(size)
            piece = member.decompress(packed, size)
            if not (packed or piece):
                raise EOFError
            yield piece
            packed = member.unconsumed_tail
        packed = member.unused_data.lstrip(b"\0") or file.read1(size).lstrip(b"\0")
