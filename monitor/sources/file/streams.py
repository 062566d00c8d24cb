"""A file's content in blocks of UTF-8. An empty block means that there is nothing new yet."""

import codecs
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

from monitor.errors import MonitorError
from monitor.sources.file.archives import compression_of, unpack

BLOCK_BYTES = 1 << 18  # a block, and what is made from it, should fit the processor's cache
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Stopped(Exception):
    """The user asked to stop. Unlike at the end of a file, half a line is not a record."""


def read_blocks(file: BufferedReader, name: str, size: int) -> Iterator[bytes]:
    """The bytes as they come, decompressed if need be."""
    if compression := compression_of(file):
        return unpack(file, compression, name, size)
    return iter(lambda: file.read1(size), b"")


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
