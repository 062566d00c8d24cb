"""Reads one file into batches, going on from a saved position where that still holds.

A bad record is skipped. A file that is being misread fails, and leaves no trace if it has no post.
"""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from math import inf
from pathlib import Path
from threading import Event as Flag
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from monitor.errors import MonitorError
from monitor.formats.decoder import Decoder
from monitor.formats.identity import Copies
from monitor.formats.parsing import Malformed, Misread, NotUtf8, Origin
from monitor.formats.plain import Plain, Rows
from monitor.formats.survey import NoPosts
from monitor.records import Batch, Checkpoint, Event, Outcome, Skipped
from monitor.sources.file.layouts import find_columns, find_layout
from monitor.sources.file.options import FileOptions
from monitor.sources.file.scanner import Layout, Mark, Scanner
from monitor.sources.file.streams import display_name, is_pipe, open_blocks
from monitor.sources.file.table import Table
from monitor.times import DateOrder, TimeReader

FEED = "replay"
# A file is given up if it opens with this many malformed records, or records, and no post.
MAX_OPENING_MALFORMED = 10_000
MAX_OPENING_RECORDS = 1_000_000
_ATTRIBUTES = {"time": "created_at", "author": "author", "lang": "lang", "url": "url"}

log = logging.getLogger(__name__)

Reopen = Callable[[], Iterator[bytes]]  # the same blocks again, from the start


class Position(Struct, omit_defaults=True):
    mark: Mark
    counted: bool = False  # posts before the mark have no id, so their copies must be counted
    tail: "Position | None" = None  # past a last record with no newline, which may yet grow
    stamp: str = ""  # the file as it was when read to its end


class _Changed(Exception):
    """The file is not the one that the saved position was taken in."""


def read_file(
    path: str, options: FileOptions, positions: dict[str, str], stop: Flag
) -> Iterator[Batch | None]:
    """None says that nothing new has come. `positions` is kept up to date."""
    name = display_name(path)
    if is_pipe(path):
        with open_blocks(path, options, stop) as (blocks, _):
            yield from read_stream(blocks, name, options)
        return
    key, stamp = os.fsencode(Path(path).resolve()).decode(errors="backslashreplace"), stamp_of(path)
    try:
        saved = msgspec.json.decode(positions.get(key, ""), type=Position)
    except msgspec.DecodeError:  # which only costs reading the file again
        saved = None
    if saved and saved.stamp == stamp and not options.follow:
        log.info("%s was already read with these settings, and has not changed", name)
        yield Batch([], Checkpoint(FEED, bytes_read=Path(path).stat().st_size))
        return

    def reopen() -> Iterator[bytes]:
        with open_blocks(path, replace(options, follow=False, speed=None), stop) as (blocks, _):
            yield from blocks

    with open_blocks(path, options, stop) as (blocks, tell):
        scanner, reported = Scanner(blocks, name), 0
        try:
            for step in _Reading(scanner, options, reopen).steps(saved, stamp):
                if step is None:
                    yield None
                    continue
                positions[key] = msgspec.json.encode(step[1]).decode()
                before, reported = reported, int(stamp.split(":")[1]) if step[1].stamp else tell()
                yield Batch(step[0], Checkpoint(FEED, {key: positions[key]}, [], reported - before))
        except _Changed:
            log.info("%s has changed: reading it from its start", name)
            del positions[key]
            yield from read_file(path, options, positions, stop)
        except NoPosts:
            if not (options.follow and scanner.ended and stamp != stamp_of(path)):  # not rotated
                raise


def read_stream(
    blocks: Iterator[bytes], name: str, options: FileOptions, reopen: Reopen | None = None
) -> Iterator[Batch | None]:
    """The same for what has no position, and perhaps can be read only once."""
    for step in _Reading(Scanner(blocks, name), options, reopen).steps(None, ""):
        yield Batch(step[0], Checkpoint(FEED)) if step else None


def stamp_of(path: str) -> str:
    """Differs after any write or replacement. Empty while there is no such file."""
    try:
        status = Path(path).stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class _Reading:
    """One pass over a file."""

    def __init__(self, scanner: Scanner, options: FileOptions, reopen: Reopen | None) -> None:
        self._scanner, self._name, self._options = scanner, scanner.name, options
        self._reopen, self._live = reopen, options.follow or not reopen
        self._layout: Layout
        self._plain: Plain
        self._records: Sequence[Any] = ()
        self._line_of: Callable[[int], int] = int
        self._malformed = self._undecodable = 0
        self._first_problem = self._first_undecodable = ""
        times = TimeReader(options.date_order, options.time_format, cache(self._look_ahead))
        self._copies = Copies()
        self._origin = Origin("", self._reject, times=times, copies=self._copies)

    def steps(
        self, saved: Position | None, stamp: str
    ) -> Iterator[tuple[list[Event], Position] | None]:
        """Events with the position after them. They are held until a post shows it is a feed."""
        scanner, options, origin = self._scanner, self._options, self._origin
        while not (layout := find_layout(scanner, options.text_names(), not options.follow)):
            yield None
        self._layout, decoder = layout, Decoder(options)
        position, is_feed = saved, saved is not None
        held: list[Event] = []
        if isinstance(layout, Table):
            while not (scanner.ended or scanner.has_line_after(layout.start)):
                scanner.fill()  # the columns are told by the first rows
                yield None
            self._plain = Plain(find_columns(scanner, layout, options))
            self._line_of = list(layout.above).__getitem__
            held = [] if saved else self._decode(layout.above_header(), decoder, origin)
        if saved:
            self._resume(saved)
        for chunk in scanner.chunks(layout, single=options.speed is not None):
            if chunk is None:
                yield None
                continue
            self._records, self._line_of = chunk
            events = self._decode(self._records, decoder, origin)
            position = Position(scanner.mark, bool(self._copies.runs))
            if scanner.tail_start:
                position = replace(position, mark=scanner.tail_start, tail=position)
            # Bad bytes among other damage are just damage. Nor do they end a stream under way.
            lenient = options.encoding or (self._live and is_feed)
            if 2 * self._undecodable > self._malformed and not lenient:
                raise MonitorError(f"{self._first_undecodable} (or utf-8, to skip such lines)")
            if is_feed:
                yield events, position
            elif is_feed := any(type(event) is not Skipped for event in events):
                self._check_first_posts(events)
                yield held + events, position
            else:
                held += events
                if self._malformed >= MAX_OPENING_MALFORMED or len(held) >= MAX_OPENING_RECORDS:
                    break
        if not (is_feed and position):
            raise self._no_posts(len(held))
        yield [], replace(position, stamp=stamp)

    def _decode(self, records: Sequence[Any], decoder: Decoder, origin: Origin) -> list[Event]:
        if isinstance(records, Rows):
            return self._plain.to_events(records, origin, 0) if records else []
        return decoder.decode_all(records, origin)

    def _read_again(self, origin: Origin, size: float = inf) -> Iterator[list[Event]]:
        """The file's first bytes, or what is at hand of a pipe, with no fault reported."""
        decoder, quiet = Decoder(self._options), replace(origin, reject=lambda _, e: e.skipped())
        chunks: Iterable[Any] = [(self._records, None)]
        if self._reopen:
            chunks = Scanner(_first_bytes(self._reopen(), size), self._name).chunks(self._layout)
        return (self._decode(records, decoder, quiet) for records, _ in filter(None, chunks))

    def _look_ahead(self) -> set[DateOrder]:
        probe = TimeReader()
        with suppress(MonitorError):  # the reading itself will come to that
            any(probe.orders for _ in self._read_again(Origin("", self._reject, times=probe)))
        return probe.orders

    def _reject(self, index: int, error: Malformed) -> Skipped:
        problem = f"{self._name}:{self._line_of(index)}: {error}"
        if isinstance(error, Misread):
            raise MonitorError(problem)
        if isinstance(error, NotUtf8):
            self._undecodable += 1
            self._first_undecodable = self._first_undecodable or problem
        self._malformed += 1
        self._first_problem = self._first_problem or problem
        return Skipped(Outcome.MALFORMED, problem)

    def _resume(self, saved: Position) -> None:
        if not self._scanner.skip_to(saved.mark):
            raise _Changed
        reached = saved.tail if saved.tail and self._scanner.skip_tail(saved.tail.mark) else saved
        if saved.counted:
            deque(self._read_again(self._origin, reached.mark.offset), maxlen=0)
        log.info("%s: going on from line %s", self._name, f"{reached.mark.lines + 1:,}")

    def _check_first_posts(self, events: list[Event]) -> None:
        """Any JSON record may lack a key, so a misspelt one shows only in what comes out."""
        for role, name in self._options.named().items():
            attribute = _ATTRIBUTES.get(role)
            if name and attribute and not any(getattr(event, attribute, None) for event in events):
                log.warning("%s: its first posts have no %r for --%s-field", self._name, name, role)
        if (field := self._options.id_field) and self._copies.runs:
            log.warning("%s: its first posts have no exact %r for --id-field", self._name, field)

    def _no_posts(self, count: int) -> NoPosts:
        if not count:
            return NoPosts(f"{self._name} holds no posts: it has no records")
        reason = self._first_problem or (
            "they are counts, notices or rows with no text. If the text is in another field, "
            "name it with --text-field"
        )
        return NoPosts(f"{self._name} holds no posts in {count:,} record(s): {reason}")


def _first_bytes(blocks: Iterator[bytes], size: float) -> Iterator[bytes]:
    while size > 0 and (block := next(blocks, None)) is not None:
        yield block[: int(min(size, len(block)))]
        size -= len(block)
