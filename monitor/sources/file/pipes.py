"""Reads standard input or a named pipe without ever waiting long on it."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event, Thread

from monitor.errors import MonitorError
from monitor.sources.file.listing import STDIN, display_name
from monitor.sources.file.streams import Stopped, read_blocks

MAX_AGE = 0.1  # seconds that a block stays open for more
_PIECE_BYTES = 1 << 16
_PIECES = 16

Piece = bytes | Exception | None  # None marks the end


def pipe_blocks(path: str, size: int, stop: Event) -> Iterator[bytes]:
    """A thread does the reading, as nothing can interrupt a read that blocks."""
    pieces: Queue[Piece] = Queue(_PIECES)
    abandoned = Event()
    Thread(target=_pump, args=(path, pieces, abandoned), daemon=True).start()
    try:
        while not stop.is_set():
            block, last = _gather(pieces, size)
            yield block
            if last is None:
                return
            if isinstance(last, Exception):
                raise last
        abandoned.set()
        yield _gather(pieces, sys.maxsize)[0]
        raise Stopped
    finally:
        abandoned.set()


def _gather(pieces: Queue[Piece], size: int) -> tuple[bytes, Piece]:
    """What comes before the block is full or old, and the last thing that came."""
    block = bytearray()
    last: Piece = b""
    deadline = time.monotonic() + MAX_AGE
    with suppress(Empty):
        while len(block) < size and (left := deadline - time.monotonic()) > 0:
            if not isinstance(last := pieces.get(timeout=left), bytes):
                break
            block += last
    return bytes(block), last


def _pump(path: str, pieces: Queue[Piece], abandoned: Event) -> None:
    def hand_over(piece: Piece) -> bool:
        while True:
            with suppress(Full):
                pieces.put(piece, timeout=2 * MAX_AGE)
                return not abandoned.is_set()
            if abandoned.is_set():
                return False

    try:
        if path == STDIN and sys.stdin is None:
            raise MonitorError("standard input is closed: pipe a feed in, or name a file")
        # Not sys.stdin.buffer: Python aborts at exit if a thread is still reading from that.
        with open(
            sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN
        ) as file:
            if all(map(hand_over, read_blocks(file, display_name(path), _PIECE_BYTES))):
                hand_over(None)
    except Exception as error:
        hand_over(error)
