"""Reads one file into batches, going on from a saved position where that still holds."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from threading import Event as Flag
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace
from xxhash import xxh3_64_hexdigest

from monitor.errors import MonitorError
from monitor.formats.decoder import Decoder
from monitor.formats.fields import list_names, locate
from monitor.formats.parsing import Malformed
from monitor.formats.rows import RowDecoder
from monitor.records import Batch, Checkpoint, Event, Skipped
from monitor.sources.file.chunks import Chunk, Layout, NoPosts
from monitor.sources.file.listing import display_name, is_pipe
from monitor.sources.file.opening import open_blocks
from monitor.sources.file.options import FileOptions
from monitor.sources.file.position import Position, decode_position, position_name, stamp_of
from monitor.sources.file.scanner import Scanner
from monitor.sources.file.table import Table
from monitor.sources.file.vetting import Vetting

FEED = "replay"

log = logging.getLogger(__name__)


class _Changed(Exception):
    """The file is not the one that the saved position was taken in."""


def read_file(
    path: str, options: FileOptions, positions: dict[str, str], stop: Flag
) -> Iterator[Batch | None]:
    """None says that nothing new has come. `positions` is kept up to date."""
    key = None if is_pipe(path) else position_name(path)
    saved = decode_position(positions.get(key)) if key else None
    try:
        yield from _Reading(path, key, options, positions, saved).batches(stop)
    except _Changed:
        log.info("%s has changed: reading it from its start", display_name(path))
        yield from _Reading(path, key, options, positions, None, edited=True).batches(stop)


class _Reading:
    """One pass over a file. To the decoders it is the records' origin."""

    def __init__(
        self,
        path: str,
        key: str | None,
        options: FileOptions,
        positions: dict[str, str],
        saved: Position | None,
        edited: bool = False,
    ) -> None:
        self._path, self._key, self._options = path, key, options
        self._positions, self._saved = positions, saved
        self._name = display_name(path)
        self._stamp = stamp_of(path) if key else ""
        self._vetting = Vetting(
            self._name,
            options,
            is_feed=saved is not None,
            live=options.follow or not key,
            edited=edited,
        )
        self._line_of: Callable[[int], int] = int
        self._bytes_read: Callable[[], int] = int
        self._reported_bytes = 0
        self.id_prefix = ""
        self.count = 0

    def batches(self, stop: Flag) -> Iterator[Batch | None]:
        if self._saved and self._saved.stamp == self._stamp and not self._options.follow:
            log.info("%s was already read with these settings, and has not changed", self._name)
            yield Batch([], Checkpoint(FEED, bytes_read=Path(self._path).stat().st_size))
            return
        with open_blocks(self._path, self._options, stop) as (blocks, self._bytes_read):
            scanner = Scanner(blocks, self._name)
            try:
                yield from self._scan(scanner)
            except NoPosts:
                rotated = self._options.follow and self._key and self._stamp != stamp_of(self._path)
                if not (rotated and scanner.ended):
                    raise

    def reject(self, index: int, error: Malformed) -> Skipped:
        return self._vetting.reject(self._line_of(index), error)

    def _scan(self, scanner: Scanner) -> Iterator[Batch | None]:
        wanted = self._options.text_names()
        while not (layout := scanner.find_layout(self._options, wanted, patient=not self._key)):
            yield None
        position = self._resume(scanner, self._saved) if self._saved else self._position(scanner)
        decoder = self._decoder(layout)
        for chunk in scanner.chunks(layout, single=self._options.speed is not None):
            if chunk is None:
                yield None
                continue
            before = self._position(scanner)
            events = self._decode(decoder, chunk, scanner.lines)
            scanner.pass_over(chunk)
            position = self._position(scanner)
            if scanner.in_tail:
                position = replace(before, tail=position)
            if (released := self._vetting.release(events, self.id_prefix)) is not None:
                yield self._batch(released, position)
        if not self._vetting.is_feed:
            raise self._vetting.no_posts()
        yield self._batch([], replace(position, stamp=self._stamp))

    def _position(self, scanner: Scanner) -> Position:
        return Position(scanner.mark, self.count, self.id_prefix)

    def _resume(self, scanner: Scanner, saved: Position) -> Position:
        if not scanner.skip_to(saved.mark):
            raise _Changed
        reached = saved.tail if saved.tail and scanner.skip_tail(saved.tail.mark) else saved
        self.id_prefix, self.count = reached.id_prefix, reached.records
        log.info("%s: going on from line %s", self._name, f"{scanner.lines + 1:,}")
        return saved

    def _decoder(self, layout: Layout) -> Decoder | RowDecoder:
        if not isinstance(layout, Table):
            return Decoder(self._options)
        found = locate(layout.header.names, self._options)
        for role, name in self._options.named().items():
            if name and role not in found:
                raise MonitorError(
                    f"{self._name} has no {name!r} column for --{role}-field, "
                    f"only {list_names(layout.header.names)}"
                )
        return RowDecoder(self._options)

    def _decode(self, decoder: Decoder | RowDecoder, chunk: Chunk, lines: int) -> list[Event]:
        self.id_prefix = self.id_prefix or _id_prefix(chunk.records)
        self._line_of = lambda index: lines + chunk.line_of(index) + 1
        return decoder.decode_all(chunk.records, self)

    def _batch(self, events: list[Event], position: Position) -> Batch:
        moved = {self._key: position.encode()} if self._key else {}
        self._positions |= moved
        bytes_read = self._bytes_read()
        progress, self._reported_bytes = bytes_read - self._reported_bytes, bytes_read
        return Batch(events, Checkpoint(FEED, moved, bytes_read=progress))


def _id_prefix(records: Sequence[Any]) -> str:
    """From the first record, which neither a new name, nor repacking, nor an append changes."""
    for record in records:
        if isinstance(record, Struct):
            cells = asdict(record) | {"time": ""}  # which may be parsed already, or not yet
            return xxh3_64_hexdigest("\0".join(cells.values()).encode())[:12] + "-"
        if not isinstance(record, Malformed) and (text := bytes(record).strip()).startswith(b"{"):
            return xxh3_64_hexdigest(text.replace(b"\r", b""))[:12] + "-"
    return ""
