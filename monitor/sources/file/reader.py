"""Reads one file into batches, going on from a saved position where that still holds.

A bad record is skipped. A file that is being misread fails, and leaves no trace if it has no post.
"""

import logging
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from threading import Event as Flag
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from monitor.errors import MonitorError
from monitor.formats.decoder import Decoder, open_object
from monitor.formats.fields import list_names, locate, normalise
from monitor.formats.parsing import Malformed, Misread, NotUtf8, Origin, parse
from monitor.formats.plain import Plain, Rows
from monitor.records import Batch, Checkpoint, Event, Outcome, Post, Skipped
from monitor.sources.file.layouts import NoPosts, find_layout
from monitor.sources.file.options import FileOptions
from monitor.sources.file.scanner import Mark, Scanner
from monitor.sources.file.streams import display_name, is_pipe, open_blocks
from monitor.sources.file.table import Table

FEED = "replay"
# A file is given up if it opens with this many malformed records, or records, and no post.
MAX_OPENING_MALFORMED = 10_000
MAX_OPENING_RECORDS = 1_000_000
_ATTRIBUTES = {"time": "created_at", "author": "author", "lang": "lang", "url": "url"}

log = logging.getLogger(__name__)


class Position(Struct, omit_defaults=True):
    mark: Mark
    records: int  # before the mark, blank ones aside
    id_prefix: str
    tail: "Position | None" = None  # past a last record with no newline, which may yet grow
    stamp: str = ""  # the file as it was when read to its end


class _Changed(Exception):
    """The file is not the one that the saved position was taken in."""


def read_file(
    path: str, options: FileOptions, positions: dict[str, str], stop: Flag, edited: bool = False
) -> Iterator[Batch | None]:
    """None says that nothing new has come. `positions` is kept up to date."""
    name = display_name(path)
    if is_pipe(path):
        with open_blocks(path, options, stop) as (blocks, _):
            yield from read_stream(blocks, name, options)
        return
    key, stamp = os.fsencode(Path(path).resolve()).decode(errors="backslashreplace"), stamp_of(path)
    try:
        saved = None if edited else msgspec.json.decode(positions.get(key, ""), type=Position)
    except msgspec.DecodeError:  # which only costs reading the file again
        saved = None
    if saved and saved.stamp == stamp and not options.follow:
        log.info("%s was already read with these settings, and has not changed", name)
        yield Batch([], Checkpoint(FEED, bytes_read=Path(path).stat().st_size))
        return
    with open_blocks(path, options, stop) as (blocks, tell):
        scanner, reported = Scanner(blocks, name), 0
        try:
            for step in _Reading(scanner, options, piped=False, edited=edited).steps(saved, stamp):
                if step is None:
                    yield None
                    continue
                positions[key] = msgspec.json.encode(step[1]).decode()
                before, reported = reported, tell()
                yield Batch(step[0], Checkpoint(FEED, {key: positions[key]}, [], reported - before))
        except _Changed:
            log.info("%s has changed: reading it from its start", name)
            yield from read_file(path, options, positions, stop, edited=True)
        except NoPosts:
            if not (options.follow and scanner.ended and stamp != stamp_of(path)):  # not rotated
                raise


def read_stream(blocks: Iterator[bytes], name: str, options: FileOptions) -> Iterator[Batch | None]:
    """The same for what can be read only once, and so has no position."""
    for step in _Reading(Scanner(blocks, name), options, piped=True).steps(None, ""):
        yield Batch(step[0], Checkpoint(FEED)) if step else None


def read_records(
    path: str, header: Collection[str], encoding: str | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record with its line, under normalised keys. A table has a column named in `header`."""
    with open_blocks(path, FileOptions(encoding=encoding), Flag()) as (blocks, _):
        scanner = Scanner(blocks, display_name(path))
        while not (layout := find_layout(scanner, list(map(normalise, header)))):
            pass
        for records, line_of in filter(None, scanner.chunks(layout)):
            for index, record in enumerate(records):
                try:
                    if isinstance(record, Malformed):
                        raise record
                    if isinstance(layout, Table):
                        values = dict(zip(layout.names, record, strict=True))
                    else:
                        strict, _ = open_object(bytes(record).strip() or b"{}")
                        values = parse(dict[str, Any], strict)
                except Malformed as error:
                    raise MonitorError(f"{scanner.name}:{line_of(index)}: {error}") from None
                if values:
                    yield line_of(index), {normalise(key): value for key, value in values.items()}


def stamp_of(path: str) -> str:
    """Differs after any write or replacement. Empty while there is no such file."""
    try:
        status = Path(path).stat()
    except FileNotFoundError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class _Reading:
    """One pass over a file."""

    def __init__(
        self, scanner: Scanner, options: FileOptions, piped: bool, edited: bool = False
    ) -> None:
        self._scanner, self._name, self._options = scanner, scanner.name, options
        self._piped, self._live, self._edited = piped, piped or options.follow, edited
        self._line_of: Callable[[int], int] = int
        self._malformed = self._undecodable = 0
        self._first_problem = self._first_undecodable = ""
        self._origin = Origin("", self._reject)

    def steps(
        self, saved: Position | None, stamp: str
    ) -> Iterator[tuple[list[Event], Position] | None]:
        """Events with the position after them. They are held until a post shows it is a feed."""
        scanner, options, origin = self._scanner, self._options, self._origin
        while not (layout := find_layout(scanner, options.text_names(), patient=self._piped)):
            yield None
        if saved:
            self._resume(saved)
        columns = layout.names if isinstance(layout, Table) else []
        self._check_columns(columns)
        decoder, table = Decoder(options), Plain(columns, options)
        position, is_feed = saved, saved is not None
        held: list[Event] = []
        for chunk in scanner.chunks(layout, single=options.speed is not None):
            if chunk is None:
                yield None
                continue
            (records, self._line_of), before = chunk, (origin.count, origin.id_prefix)
            origin.id_prefix = origin.id_prefix or _id_prefix(records, columns, options)
            if isinstance(records, Rows):
                events = table.to_events(records, origin, 0)
                origin.count += len(events)
            else:
                events = decoder.decode_all(records, origin)
            position = Position(scanner.mark, origin.count, origin.id_prefix)
            if scanner.tail_start:
                position = Position(scanner.tail_start, *before, tail=position)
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
        self._origin.id_prefix, self._origin.count = reached.id_prefix, reached.records
        log.info("%s: going on from line %s", self._name, f"{reached.mark.lines + 1:,}")

    def _check_columns(self, columns: Sequence[str]) -> None:
        for role, name in self._options.named().items():
            if columns and name and role not in locate(columns, self._options):
                raise MonitorError(
                    f"{self._name} has no {name!r} column for --{role}-field, "
                    f"only {list_names(columns)}"
                )

    def _check_first_posts(self, events: list[Event]) -> None:
        """Any JSON record may lack a key, so a misspelt one shows only in what comes out."""
        for role, name in self._options.named().items():
            attribute = _ATTRIBUTES.get(role)
            if name and attribute and not any(getattr(event, attribute, None) for event in events):
                log.warning("%s: its first posts have no %r for --%s-field", self._name, name, role)
        ids = [event.post_id for event in events if isinstance(event, Post)]
        if not ids or not all(post_id.startswith(self._origin.id_prefix) for post_id in ids):
            return
        if field := self._options.id_field:
            log.warning("%s: its first posts have no exact %r for --id-field", self._name, field)
        if self._edited and not self._live:
            log.warning(
                "%s has no ids, so a post is known by its place. If lines were added or removed, "
                "the posts after them now count twice: replay it into a new --db",
                self._name,
            )

    def _no_posts(self, count: int) -> NoPosts:
        if not count:
            return NoPosts(f"{self._name} holds no posts: it has no records")
        reason = self._first_problem or (
            "they are counts, notices or rows with no text. If the text is in another field, "
            "name it with --text-field"
        )
        return NoPosts(f"{self._name} holds no posts in {count:,} record(s): {reason}")


def _id_prefix(records: Sequence[Any], columns: Sequence[str], options: FileOptions) -> str:
    """From the first record, which neither a new name, nor repacking, nor an append changes.

    Stored posts have ids made this way, in which a row's time counts as an empty cell.
    """
    for record in records:
        if isinstance(record, list):
            places = locate(columns, options)
            at = places["time"][0].index if "time" in places and "clock" not in places else None
            cells = [*record, ""] if at is None else [*record[:at], "", *record[at + 1 :]]
            return xxh3_64_hexdigest("\0".join(cells).encode())[:12] + "-"
        if not isinstance(record, Malformed) and (text := bytes(record).strip()).startswith(b"{"):
            return xxh3_64_hexdigest(text.replace(b"\r", b""))[:12] + "-"
    return ""
