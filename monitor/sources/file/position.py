"""How far a file has been read, in a form that shows whether it is still the same file."""

from __future__ import annotations

import os
from pathlib import Path

import msgspec
from msgspec import Struct


class Mark(Struct, frozen=True):
    """A point between two records, in the file's decompressed UTF-8."""

    offset: int = 0
    lines: int = 0
    digest: str = ""  # of everything before it


class Position(Struct, omit_defaults=True):
    mark: Mark
    records: int  # before the mark, blank ones aside
    id_prefix: str
    tail: Position | None = None  # past a last record with no newline, which may yet grow
    stamp: str = ""  # the file as it was when read to its end

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


def decode_position(saved: str | None) -> Position | None:
    """One that cannot be understood only costs reading the file again."""
    try:
        return msgspec.json.decode(saved or "", type=Position)
    except msgspec.DecodeError:
        return None


def position_name(path: str) -> str:
    return os.fsencode(Path(path).resolve()).decode(errors="backslashreplace")


def stamp_of(path: str) -> str:
    """Differs after any write or replacement. Empty while there is no such file."""
    try:
        status = Path(path).stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
