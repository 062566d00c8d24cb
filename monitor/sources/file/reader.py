"""Reads one file into batches, going on from a saved position where that still holds."""

import logging
from collections.abc import Callable, Iterator, Sequence
from threading import Event as Flag
from typing import Any

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from monitor.errors import MonitorError
from monitor.formats.dates import AmbiguousDate
from monitor.formats.decoder import Decoder
from monitor.formats.fields import list_names, locate
from monitor.formats.parsing import Malformed, NotUtf8
from monitor.formats.rows import RowDecoder
from monitor.records import Batch, Checkpoint, Event, Outcome, Skipped
from monitor.sources.file.chunks import Chunk, Layout, NoPosts
from monitor.sources.file.listing import display_name, is_pipe
from monitor.sources.file.opening import open_blocks
from monitor.sources.file.options import FileOptions
from monitor.sources.file.position import Position, decode_position, position_name, stamp_of
from monitor.sources.file.scanner import Scanner
from monitor.sources.file.table import Table

FEED = "replay"
# A file is given up if it opens with this many malformed records, or records, and no post.
MAX_OPENING_MALFORMED = 10_000
MAX_OPENING_RECORDS = 1_000_000
_MAX_UNDECODABLE = 10
_ATTRIBUTES = {"time": "created_at", "author": "author", "lang": "lang", "url": "url"}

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
        yield from _Reading(path, key, options, positions).batches(saved, stop)
    except _Changed:
        log.info("%s has changed: reading it from its start", display_name(path))
        yield from _Reading(path, key, options, positions).batches(None, stop)


class _Reading:
    """One pass over a file. To the decoders it is the records' origin."""

    def __init__(
        self, path: str, key: str | None, options: FileOptions, positions: dict[str, str]
    ) -> None:
        self._path, self._key, self._options, self._positions = path, key, options, positions
        self._name = display_name(path)
        self._stamp = stamp_of(path) if key else ""
        self.id_prefix = ""
        self.count = 0
        self._line_of: Callable[[int], int] = int
        self._bytes_read: Callable[[], int] = int
        self._malformed = self._undecodable = self._reported_bytes = 0
        self._first_problem = self._first_undecodable = ""
        # Nothing is given out until a post shows that this is a feed, so a failure leaves no trace.
        self._held: list[Event] | None = []

    def batches(self, saved: Position | None, stop: Flag) -> Iterator[Batch | None]:
        if saved and saved.stamp == self._stamp and not self._options.follow:
            log.info("%s was already read with these settings, and has not changed", self._name)
            yield Batch([], Checkpoint(FEED, bytes_read=int(self._stamp.partition(":")[0])))
            return
        with open_blocks(self._path, self._options, stop) as (blocks, self._bytes_read):
            scanner = Scanner(blocks, self._name)
            try:
                yield from self._scan(scanner, saved)
            except NoPosts:
                rotated = self._options.follow and self._key and self._stamp != stamp_of(self._path)
                if not (rotated and scanner.ended):
                    raise

    def _scan(self, scanner: Scanner, saved: Position | None) -> Iterator[Batch | None]:
        wanted = self._options.text_names()
        while not (layout := scanner.find_layout(wanted, patient=self._key is None)):
            yield None
        position = self._resume(scanner, saved) if saved else self._position(scanner)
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
            if (released := self._release(events)) is not None:
                yield self._batch(released, position)
        if self._held is not None:
            raise self._no_posts()
        yield self._batch([], replace(position, stamp=self._stamp))

    def reject(self, index: int, error: Malformed) -> Skipped:
        problem = f"{self._name}:{self._line_of(index)}: {error}"
        if isinstance(error, AmbiguousDate):
            raise MonitorError(problem)
        if isinstance(error, NotUtf8):
            self._undecodable += 1
            self._first_undecodable = self._first_undecodable or problem
        self._malformed += 1
        self._first_problem = self._first_problem or problem
        return Skipped(Outcome.MALFORMED, problem)

    def _position(self, scanner: Scanner) -> Position:
        return Position(scanner.mark, self.count, self.id_prefix)

    def _resume(self, scanner: Scanner, saved: Position) -> Position:
        if not scanner.skip_to(saved.mark):
            raise _Changed
        reached = saved.tail if saved.tail and scanner.skip_tail(saved.tail.mark) else saved
        self.id_prefix, self.count, self._held = reached.id_prefix, reached.records, None
        log.info("%s: going on from line %s", self._name, f"{scanner.lines + 1:,}")
        return saved

    def _decoder(self, layout: Layout) -> Decoder | RowDecoder:
        if not isinstance(layout, Table):
            return Decoder(self._options)
        found = locate(layout.header, self._options)
        for role, name in self._options.named().items():
            if name and role not in found:
                raise MonitorError(
                    f"{self._name} has no {name!r} column for --{role}-field, "
                    f"only {list_names(layout.header)}"
                )
        return RowDecoder(layout.header, self._options)

    def _decode(self, decoder: Decoder | RowDecoder, chunk: Chunk, lines: int) -> list[Event]:
        self.id_prefix = self.id_prefix or _id_prefix(chunk.records)
        self._line_of = lambda index: lines + chunk.line_of(index) + 1
        events = decoder.decode_all(chunk.records, self)
        # A stray line in a long or otherwise damaged file says little about the file's encoding.
        early = self._held is not None or self._undecodable >= _MAX_UNDECODABLE
        if early and 2 * self._undecodable > self._malformed and not self._options.encoding:
            raise MonitorError(f"{self._first_undecodable} (or utf-8, to skip such lines)")
        return events

    def _release(self, events: list[Event]) -> list[Event] | None:
        if self._held is None:
            return events
        self._held += events
        if any(type(event) is not Skipped for event in events):
            events, self._held = self._held, None
            self._check_named_fields(events)
            return events
        if self._malformed >= MAX_OPENING_MALFORMED or len(self._held) >= MAX_OPENING_RECORDS:
            raise self._no_posts()
        return None

    def _check_named_fields(self, events: list[Event]) -> None:
        """Any JSON record may lack a key, so a misspelt one shows only in what comes out."""
        for role, name in self._options.named().items():
            if (
                name
                and role in _ATTRIBUTES
                and not any(getattr(event, _ATTRIBUTES[role], None) for event in events)
            ):
                log.warning("%s: its first posts have no %r for --%s-field", self._name, name, role)

    def _no_posts(self) -> NoPosts:
        if not (records := len(self._held or ())):
            return NoPosts(f"{self._name} holds no posts: it has no records")
        reason = self._first_problem or (
            "they are counts, notices or rows with no text. If the text is in another field, "
            "name it with --text-field"
        )
        return NoPosts(f"{self._name} holds no posts in the {records:,} record(s) read: {reason}")

    def _batch(self, events: list[Event], position: Position) -> Batch:
        moved = {self._key: position.encode()} if self._key else {}
        self._positions |= moved
        bytes_read = self._bytes_read()
        progress, self._reported_bytes = bytes_read - self._reported_bytes, bytes_read
        return Batch(events, Checkpoint(FEED, moved, bytes_read=progress))


def _id_prefix(records: Sequence[Any]) -> str:
    """From the first record, which neither a new name, nor repacking, nor an append changes."""
    for record in records:
        if isinstance(record, list | tuple):
            return xxh3_64_hexdigest("\0".join(record).encode())[:12] + "-"
        if not isinstance(record, Malformed) and (text := bytes(record).strip()).startswith(b"{"):
            return xxh3_64_hexdigest(text.replace(b"\r", b""))[:12] + "-"
    return ""
