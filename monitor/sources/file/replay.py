"""Reads every file that the user named, once or for as long as they grow."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from threading import Event

from monitor.errors import MonitorError
from monitor.records import Batch
from monitor.sources.file.chunks import NoPosts
from monitor.sources.file.listing import Promise, display_name, is_pipe, list_files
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
        self._failures: list[MonitorError] = []
        self._found_feed = False

    def batches(self) -> Iterator[Batch | None]:
        files = list_files(self._paths)
        with suppress(Stopped):
            if self._options.follow:
                yield from self._follow_all(files)
            else:
                for path, promise in files.items():
                    yield from self._read(path, promise, alone=len(files) == 1)
        if len(self._failures) > 1:
            raise MonitorError(
                f"{len(self._failures)} files failed; the first: {self._failures[0]}"
            )
        if self._failures:
            raise self._failures[0]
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
            if isinstance(error, NoPosts) and promise is Promise.MAYBE:
                log.warning("passing over a file: %s", error)
                return
            self._failures.append(error)
            if not alone:
                log.warning("%s", error)

    def _follow_all(self, files: dict[str, Promise]) -> Iterator[Batch | None]:
        """Takes what each file has in turn, and looks for new files in the folders."""
        folders = [path for path in self._paths if path not in files]
        alone = len(files) == 1 and not folders
        tails: dict[str, Iterator[Batch | None]] = {}
        ended: set[str] = set()
        while folders or len(ended) < len(files):
            for path, promise in files.items():
                if path not in ended:
                    tail = tails.setdefault(path, self._follow(path, promise, alone))
                    for batch in tail:
                        yield batch
                        if batch is None:
                            break
                    else:
                        ended.add(path)
            if self._stop.wait(POLL_SECONDS) and not any(map(is_pipe, files.keys() & {"-"})):
                raise Stopped
            with suppress(MonitorError):  # a folder may be away for a moment
                files = list_files(folders) | files if folders else files

    def _follow(self, path: str, promise: Promise, alone: bool) -> Iterator[Batch | None]:
        """Reads the file again whenever it was rotated or truncated."""
        while True:
            stamp, failures = stamp_of(path), len(self._failures)
            once = path == "-" or (bool(stamp) and is_pipe(path))
            yield from self._read(path, promise, alone)
            if once or promise is Promise.OTHER or (alone and len(self._failures) > failures):
                return
            while stamp_of(path) in (stamp, ""):
                yield None
