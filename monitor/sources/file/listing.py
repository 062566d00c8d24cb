"""Which files the paths on a command line stand for."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import Path

from monitor.errors import MonitorError

STDIN = "-"
_PACKED = re.compile(r"(\.(gz|bz2|xz|zst|zstd|\d+))*$")  # with the numbers that rotation adds
_FEEDS = {".jsonl", ".ndjson", ".json", ".csv", ".tsv"}
_MAYBE_FEEDS = {"", ".js", ".txt", ".log", ".tab", ".jl", ".jsonlines"}


class Promise(Enum):
    """What a file's name, or the user's naming it, says of its content."""

    FEED = auto()
    MAYBE = auto()
    OTHER = auto()


def list_files(paths: Sequence[str]) -> dict[str, Promise]:
    """In the order given, with each folder's files in the order of their names."""
    found: dict[str, Promise] = {}
    for path in paths:
        if path != STDIN and stat.S_ISDIR(_mode(path)):
            for file in _walk(path):
                found.setdefault(str(file), _promise(file))
        else:
            found[path] = Promise.FEED
    return found


def total_bytes(paths: Sequence[str]) -> int | None:
    """What the batches' `bytes_read` will add up to, or None if a pipe leaves that open."""
    files = [path for path, promise in list_files(paths).items() if promise is not Promise.OTHER]
    return None if any(map(is_pipe, files)) else sum(Path(path).stat().st_size for path in files)


def is_pipe(path: str) -> bool:
    """Whether it can be read only once."""
    return path == STDIN or not stat.S_ISREG(_mode(path))


def display_name(path: str) -> str:
    return "standard input" if path == STDIN else os.fsencode(path).decode(errors="replace")


def _mode(path: str) -> int:
    try:
        return os.stat(path).st_mode  # noqa: PTH116  (Path would take "" for ".")
    except OSError as error:
        raise MonitorError(f"cannot read {display_name(path)}: {error.strerror}") from None


def _walk(folder: str) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise MonitorError(f"cannot read {display_name(error.filename)}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, files)


def _promise(file: Path) -> Promise:
    name = file.name.lower()
    suffix = Path(_PACKED.sub("", name, count=1)).suffix
    if suffix in _FEEDS:
        return Promise.FEED
    could_be = suffix in _MAYBE_FEEDS or not suffix[1:].isalpha() or not name.endswith(suffix)
    return Promise.MAYBE if could_be else Promise.OTHER
