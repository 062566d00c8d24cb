"""Reads every file that the user named, once or for as long as they grow."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

from monitor.errors import MonitorError
from monitor.records import Batch
from monitor.sources.file.chunks import NoPosts
from monitor.sources.file.listing import STDIN, Promise, display_name, list_files
from monitor.sources.file.options import FileOptions
from monitor.sources.file.pacing import pace
from monitor.sources.file.position import stamp_of
from monitor.sources.file.reader import read_file
from monitor.sources.file.streams import Stopped

POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


def read_files(
    paths: Sequence[str], options: FileOptions, saved: Mapping[str, str], stop: Event
) -> Iterator[Batch]:
    """A file that fails does not keep the others from being read: its error comes at the end."""
    batches = _Replay(paths, options, saved, stop).batches()
    yield from pace(batches, options.speed, stop) if options.speed else filter(None, batches)


class _Replay:
    """Throughout, None in place of a batch says that nothing new has come."""

    def __init__(
        self, paths: Sequence[str], options: FileOptions, saved: Mapping[str, str], stop: Event
    ) -> None:
        self._paths, self._options, self._stop = paths, options, stop
        self._positions = dict(saved)
        self._failures: dict[str, MonitorError] = {}
        self._warnings: dict[str, str] = {}
        self._found_feed = False

    def batches(self) -> Iterator[Batch | None]:
        files = list_files(self._paths)
        with suppress(Stopped):
            if self._options.follow:
                yield from self._follow_all(files)
            else:
                for path, promise in files.items():
                    yield from self._read(path, promise, alone=len(files) == 1)
        if failures := list(self._failures.values()):
            others = f"{len(failures)} files failed; the first: " if len(failures) > 1 else ""
            raise MonitorError(f"{others}{failures[0]}")
        if not self._found_feed and not self._stop.is_set():
            folders = ", ".join(map(display_name, self._paths))
            raise NoPosts(f"found no feed in {folders}: name the files to read")

    def _read(self, path: str, promise: Promise, alone: bool) -> Iterator[Batch | None]:
        if promise is Promise.OTHER:
            log.info("passing over %s: name it on the command line to read it", display_name(path))
            return
        try:
            for batch in read_file(path, self._options, self._positions, self._stop):
                self._found_feed |= batch is not None
                yield batch
        except MonitorError as error:
            passed_over = isinstance(error, NoPosts) and promise is Promise.MAYBE
            if not passed_over:
                self._failures[path] = error
            if not alone or passed_over:
                self._warn(path, f"passing over a file: {error}" if passed_over else str(error))

    def _warn(self, path: str, message: str) -> None:
        """A followed file is tried again whenever it changes, and may fail alike each time."""
        if self._warnings.get(path) != message:
            self._warnings[path] = message
            log.warning("%s", message)

    def _follow_all(self, files: dict[str, Promise]) -> Iterator[Batch | None]:
        """Takes what each file has in turn, and looks for new files in the folders."""
        folders = [path for path in self._paths if path not in files]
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
                for path, promise in list_files(folders).items():
                    if path not in files:
                        files[path], tails[path] = promise, self._follow(path, promise, alone)

    def _follow(self, path: str, promise: Promise, alone: bool) -> Iterator[Batch | None]:
        """Reads the file again whenever it was rotated or truncated."""
        while True:
            stamp = stamp_of(path)
            once = path == STDIN or promise is Promise.OTHER or Path(path).is_fifo()
            yield from self._read(path, promise, alone)
            if once or (alone and self._failures):
                return
            while stamp_of(path) in (stamp, ""):
                yield None
            self._failures.pop(path, None)
