"""Opens a path in the way that suits it: as a pipe, a growing file or a finished one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from monitor.errors import MonitorError
from monitor.sources.file.archives import compression_of
from monitor.sources.file.listing import display_name, is_pipe
from monitor.sources.file.options import FileOptions
from monitor.sources.file.pipes import pipe_blocks
from monitor.sources.file.streams import BLOCK_BYTES, Stopped, as_utf8, read_blocks
from monitor.sources.file.tailing import tail_blocks

_PACED_BLOCK_BYTES = 1 << 15  # records are then cut off one by one, and each cut copies the rest


@contextmanager
def open_blocks(
    path: str, options: FileOptions, stop: Event
) -> Iterator[tuple[Iterator[bytes], Callable[[], int]]]:
    """Blocks of UTF-8, which raise Stopped on `stop`, and a way to ask how much has been read."""
    name = display_name(path)
    size = _PACED_BLOCK_BYTES if options.speed else BLOCK_BYTES
    try:
        if is_pipe(path):
            yield as_utf8(pipe_blocks(path, size, stop), name, options.encoding), lambda: 0
            return
        with Path(path).open("rb") as file:
            growing = options.follow and not compression_of(file)
            blocks = tail_blocks(file, path, size) if growing else read_blocks(file, name, size)
            yield as_utf8(_until(stop, blocks), name, options.encoding), file.raw.tell
    except OSError as error:
        raise MonitorError(f"cannot read {name}: {error.strerror}") from None


def _until(stop: Event, blocks: Iterator[bytes]) -> Iterator[bytes]:
    for block in blocks:
        if stop.is_set():
            raise Stopped
        yield block
