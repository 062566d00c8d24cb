"""A file's content in blocks of UTF-8. An empty block means that there is nothing new yet."""

import codecs
import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain
from typing import Any

from monitor.errors import MonitorError

BLOCK_BYTES = 1 << 20
_COMPRESSIONS = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh\d",
    "xz": rb"\xfd7zXZ\x00",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Stopped(Exception):
    """The user asked to stop. Unlike at the end of a file, half a line is not a record."""


def compression_of(file: BufferedReader) -> str | None:
    head = file.peek(6)
    return next((name for name, magic in _COMPRESSIONS.items() if re.match(magic, head)), None)


def read_blocks(file: BufferedReader, name: str, size: int) -> Iterator[bytes]:
    """The bytes as they come, decompressed if need be."""
    if not (compression := compression_of(file)):
        yield from iter(lambda: file.read1(size), b"")
        return

    from xopen import xopen

    opener: Any = xopen
    pieces: list[bytes] = []
    gathered, least = 0, size if file.seekable() else 1
    try:
        with opener(file, "rb", threads=0, format=compression) as unpacked:
            while piece := unpacked.read1(size):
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


def as_utf8(blocks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
    """Drops a byte-order mark, and turns the line ends of old Macs into newlines."""
    head = b""
    for block in blocks:
        if len(head := head + block) >= 4:
            break
        yield b""
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    encoding = codecs.lookup(_MARKS.get(mark) or encoding or "utf-8").name
    blocks = chain([head[len(mark) :]], blocks)
    if not encoding.startswith("utf-8"):
        blocks = _transcode(blocks, name, encoding)
    head = next(blocks)
    returns_only = b"\n" not in head and b"\r" in head[:-1]
    for block in chain([head], blocks):
        yield block.replace(b"\r", b"\n") if returns_only else block


def _transcode(blocks: Iterator[bytes], name: str, encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in blocks:
            yield decoder.decode(block).encode()
        decoder.decode(b"", final=True)
    except UnicodeError:
        raise MonitorError(
            f"{name} is not {encoding} text: name its encoding with --encoding"
        ) from None
