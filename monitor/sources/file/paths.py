"""Reads every file and folder that the user named, once or for as long as they grow."""

import logging
import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Literal

from msgspec.structs import replace

from monitor.errors import MonitorError
from monitor.formats.survey import NoPosts
from monitor.records import Batch
from monitor.sources.file.options import FileOptions
from monitor.sources.file.pacing import pace
from monitor.sources.file.reader import read_file, stamp_of
from monitor.sources.file.streams import STDIN, Stopped, display_name, is_pipe, readable

POLL_SECONDS = 0.1
_PACKED = re.compile(r"(\.(gz|bz2|xz|zst|zstd|\d+))*$")  # with the numbers that rotation adds
_FEEDS = {".jsonl", ".ndjson", ".json", ".csv", ".tsv"}
_HIDDEN = (".", "~$")  # the latter: Excel has the workbook open
_MAYBE_FEEDS = {"", ".js", ".txt", ".log", ".tab", ".jl", ".jsonlines"}
_MAYBE_FEEDS |= {".xlsx", ".xls", ".xlsb", ".ods", ".parquet"}

log = logging.getLogger(__name__)

# What a file's name, or the user's naming it, says of its content.
Promise = Literal["feed", "maybe", "other"]


def read_files(
    paths: Sequence[str], options: FileOptions, saved: Mapping[str, str], stop: Event
) -> Iterator[Batch]:
    """A file that fails does not keep the others from being read: its error comes at the end."""
    return pace(_Files(options, saved, stop).batches(paths), options.speed, stop)


def total_bytes(paths: Sequence[str]) -> int | None:
    """What the batches' `bytes_read` will add up to, or None if a pipe leaves that open."""
    files = [path for path, promise in _list_files(paths).items() if promise != "other"]
    return None if any(map(is_pipe, files)) else sum(Path(path).stat().st_size for path in files)


def _list_files(paths: Sequence[str]) -> dict[str, Promise]:
    """In the order given, with each folder's files in the order of their names."""

    def refuse(error: OSError) -> None:
        raise error

    found: dict[str, Promise] = {}
    for path in paths:
        with readable(path):
            if path == STDIN or not stat.S_ISDIR(os.stat(path).st_mode):  # noqa: PTH116
                found[path] = "feed"
                continue
            for parent, folders, names in os.walk(path, onerror=refuse):
                folders[:] = sorted(n for n in folders if not n.startswith((".", "__MACOSX")))
                files = (
                    Path(parent, name) for name in sorted(names) if not name.startswith(_HIDDEN)
                )
                for file in filter(Path.is_file, files):
                    found.setdefault(str(file), _promise(file))
    return found


def _promise(file: Path) -> Promise:
    name = file.name.lower()
    suffix = Path(_PACKED.sub("", name, count=1)).suffix
    if suffix in _FEEDS:
        return "feed"
    could_be = suffix in _MAYBE_FEEDS or not suffix[1:].isalpha() or not name.endswith(suffix)
    return "maybe" if could_be else "other"


class _Files:
    """Throughout, None in place of a batch says that nothing new has come."""

    def __init__(self, options: FileOptions, saved: Mapping[str, str], stop: Event) -> None:
        self._options, self._positions, self._stop = options, dict(saved), stop
        self._failures: dict[str, MonitorError] = {}
        self._warnings: dict[str, str] = {}
        self._found_feed = False

    def batches(self, paths: Sequence[str]) -> Iterator[Batch | None]:
        files = _list_files(paths)
        with suppress(Stopped):
            if self._options.follow:
                yield from self._follow_all(files, [path for path in paths if path not in files])
            else:
                for path, promise in files.items():
                    yield from self._read(path, promise, alone=len(files) == 1)
        if failures := list(self._failures.values()):
            others = f"{len(failures)} files failed; the first: " if len(failures) > 1 else ""
            raise MonitorError(f"{others}{failures[0]}")
        if not self._found_feed and not self._stop.is_set():
            folders = ", ".join(map(display_name, paths))
            raise NoPosts(f"found no feed in {folders}: name the files to read")

    def _read(self, path: str, promise: Promise, alone: bool) -> Iterator[Batch | None]:
        if promise == "other":
            log.info("passing over %s: name it on the command line to read it", display_name(path))
            return
        try:
            options = replace(self._options, guess=promise == "feed")
            for batch in read_file(path, options, self._positions, self._stop):
                self._found_feed |= batch is not None
                yield batch
        except MonitorError as error:
            passed_over = isinstance(error, NoPosts) and promise == "maybe"
            if not passed_over:
                self._failures[path] = error
            # A followed file is tried again whenever it changes, and may fail alike each time.
            if (passed_over or not alone) and self._warnings.get(path) != str(error):
                self._warnings[path] = str(error)
                log.warning("%s%s", "passing over a file: " * passed_over, error)

    def _follow_all(self, files: dict[str, Promise], folders: list[str]) -> Iterator[Batch | None]:
        """Takes what each file has in turn, and looks for new files in the folders."""
        alone = len(files) == 1 and not folders
        tails = {path: self._follow(path, promise, alone) for path, promise in files.items()}
        while tails or folders:
            last_round = self._stop.is_set()
            for path, tail in list(tails.items()):
                for batch in tail:
                    yield batch
                    if batch is None:
                        break
                else:
                    del tails[path]
            if last_round:
                return
            self._stop.wait(POLL_SECONDS)
            with suppress(MonitorError):  # a folder may be away for a moment
                for path, promise in _list_files(folders).items():
                    if path not in files:
                        files[path], tails[path] = promise, self._follow(path, promise, alone)

    def _follow(self, path: str, promise: Promise, alone: bool) -> Iterator[Batch | None]:
        """Reads the file again whenever it was rotated or truncated."""
        while True:
            stamp = stamp_of(path)
            once = path == STDIN or promise == "other" or Path(path).is_fifo()
            yield from self._read(path, promise, alone)
            if once or (alone and self._failures):
                return
            while stamp_of(path) in (stamp, ""):
                yield None
            self._failures.pop(path, None)
