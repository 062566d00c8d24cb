"""A file's content in blocks of UTF-8, be it finished, compressed, growing or a pipe.

An empty block means that there is nothing new yet.
"""

import codecs
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from io import BufferedReader
from itertools import chain
from pathlib import Path
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any

from monitor.errors import MonitorError
from monitor.sources.file.options import FileOptions
from monitor.sources.file.sheets import is_sheet, read_sheet

STDIN = "-"
BLOCK_BYTES = 1 << 18  # a block, and what is made from it, should fit the processor's cache
_PACED_BLOCK_BYTES = 1 << 15  # records are then cut off one by one, and each cut copies the rest
_PIPE_BYTES = 1 << 16
_MAX_AGE = 0.1  # seconds that a pipe's block stays open for more
_WITNESS_BYTES = 1024
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_MAGIC = {
    "gz": rb"\x1f\x8b",
    "bz2": rb"BZh\d",
    "xz": rb"\xfd7zXZ\x00",
    "zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
_GZIP_FRAMING = 31


class Stopped(Exception):
    """The user asked to stop. Unlike at the end of a file, half a line is not a record."""


@contextmanager
def open_blocks(
    path: str, options: FileOptions, stop: Event
) -> Iterator[tuple[Iterator[bytes], Callable[[], int]]]:
    """Blocks that raise Stopped on `stop`, and a way to ask how much has been read."""
    name = display_name(path)
    size = _PACED_BLOCK_BYTES if options.speed else BLOCK_BYTES
    with readable(path):
        if is_pipe(path):
            yield _as_utf8(_pipe_blocks(path, size, stop), name, options.encoding), lambda: 0
            return
        with Path(path).open("rb") as file:
            if is_sheet(file):
                with closing(read_sheet(path, name, options.sheet, as_csv=True)) as blocks:
                    yield until(stop, blocks), lambda: 0
                return
            growing = options.follow and not _compression_of(file)
            read = _tail_blocks(file, path, size) if growing else _read_blocks(file, name, size)
            yield _as_utf8(until(stop, read), name, options.encoding), file.raw.tell


@contextmanager
def readable(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = display_name(error.filename or path)
        raise MonitorError(f"cannot read {name}: {error.strerror}") from None


def is_pipe(path: str) -> bool:
    """Whether it can be read only once."""
    with readable(path):  # Path would take "" for "."
        return path == STDIN or not stat.S_ISREG(os.stat(path).st_mode)  # noqa: PTH116


def display_name(path: str) -> str:
    return "standard input" if path == STDIN else os.fsencode(path).decode(errors="replace")


def until(stop: Event, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Takes no block that it does not give."""
    while not stop.is_set():
        if (block := next(blocks, None)) is None:
            return
        yield block
    raise Stopped


def _as_utf8(blocks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[bytes]:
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
    returns_only = re.match(rb"[^\r\n]*+\r++[^\n]", head)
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


def _compression_of(file: BufferedReader) -> str | None:
    return next((name for name, magic in _MAGIC.items() if re.match(magic, file.peek(6))), None)


def _read_blocks(file: BufferedReader, name: str, size: int) -> Iterator[bytes]:
    """Decompresses if need be. All that can be recovered from an archive comes before its error."""
    if not (kind := _compression_of(file)):
        yield from iter(lambda: file.read1(size), b"")
        return
    pieces: list[bytes] = []  # a file may be packed line by line, and small blocks are slow
    gathered, least = 0, size if file.seekable() else 1
    try:
        for piece in _gunzip(file, size) if kind == "gz" else _unpack(file, kind, size):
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


def _tail_blocks(file: BufferedReader, path: str, size: int) -> Iterator[bytes]:
    """Ends once the file is truncated or rewritten, or is drained and another has its name."""

    def read(start: int, size: int) -> bytes:
        os.lseek(file.fileno(), start, os.SEEK_SET)  # the buffer would show the file as it was
        return os.read(file.fileno(), size)

    first, last, offset = b"", b"", 0
    while True:
        replaced, block = _is_replaced(file, path), read(offset, size)
        # A file that was truncated may already have grown past the offset again.
        rewritten = read(0, len(first)) != first or read(offset - len(last), len(last)) != last
        if rewritten or (replaced and not block):
            return
        first += block[: _WITNESS_BYTES - len(first)]
        last = (last + block[-_WITNESS_BYTES:])[-_WITNESS_BYTES:]
        offset += len(block)
        yield block


def _is_replaced(file: BufferedReader, path: str) -> bool:
    """Until the new file has content, its writer may still be adding to the old one."""
    try:
        named = Path(path).stat()
    except FileNotFoundError:
        return False
    return named.st_size > 0 and not os.path.samestat(named, os.fstat(file.fileno()))


def _pipe_blocks(path: str, size: int, stop: Event) -> Iterator[bytes]:
    """A thread does the reading, as nothing can interrupt a read that blocks."""
    if path == STDIN and sys.stdin is None:
        raise MonitorError("standard input is closed: pipe a feed in, or name a file")
    pieces: Queue[bytes | Exception | None] = Queue(16)  # None marks the end
    abandoned = Event()

    def pump() -> None:
        try:
            # Not sys.stdin.buffer: Python aborts at exit if a thread is still reading from that.
            source = sys.stdin.fileno() if path == STDIN else path
            with open(source, "rb", closefd=path != STDIN) as file:
                for piece in chain(_read_blocks(file, display_name(path), _PIPE_BYTES), [None]):
                    pieces.put(piece)
                    if abandoned.is_set():
                        return
        except Exception as error:
            pieces.put(error)

    Thread(target=pump, daemon=True).start()
    try:
        while not abandoned.is_set():
            if stop.is_set():  # one last block takes all that has left the pipe
                abandoned.set()
                size = sys.maxsize
            block, deadline = bytearray(), time.monotonic() + _MAX_AGE
            with suppress(Empty):
                while len(block) < size and (left := deadline - time.monotonic()) > 0:
                    if not isinstance(piece := pieces.get(timeout=left), bytes):
                        yield bytes(block)
                        if piece:
                            raise piece
                        return
                    block += piece
            yield bytes(block)
        raise Stopped
    finally:
        abandoned.set()
        with suppress(Empty):
            pieces.get_nowait()  # in case the thread is waiting for room
