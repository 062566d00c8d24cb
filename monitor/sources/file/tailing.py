"""Reads a file that is still being written."""

import os
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

_WITNESS_BYTES = 1024


def tail_blocks(file: BufferedReader, path: str, size: int) -> Iterator[bytes]:
    """Ends once the file is truncated or rewritten, or is drained and another has its name."""
    first = last = b""
    offset = 0
    while True:
        replaced = _is_replaced(file, path)
        block = _read_at(file, offset, size)
        # A file that was truncated may already have grown past the offset again.
        if _read_at(file, 0, len(first)) + _read_at(file, offset - len(last), len(last)) != (
            first + last
        ):
            return
        if replaced and not block:
            return
        first += block[: _WITNESS_BYTES - len(first)]
        last = (last + block[-_WITNESS_BYTES:])[-_WITNESS_BYTES:]
        offset += len(block)
        yield block


def _read_at(file: BufferedReader, offset: int, size: int) -> bytes:
    """Past the buffer, which would show the file as it used to be."""
    os.lseek(file.fileno(), offset, os.SEEK_SET)
    return os.read(file.fileno(), size)


def _is_replaced(file: BufferedReader, path: str) -> bool:
    """Until the new file has content, its writer may still be adding to the old one."""
    try:
        named = Path(path).stat()
    except FileNotFoundError:
        return False
    return named.st_size > 0 and not os.path.samestat(named, os.fstat(file.fileno()))
