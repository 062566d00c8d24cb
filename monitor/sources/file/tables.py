"""A file as the table that it is, for work other than a replay."""

import csv
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from threading import Event as Flag
from typing import Any

from msgspec import Raw, Struct

from monitor.errors import MonitorError
from monitor.exporting import paged
from monitor.formats.decoder import LISTS, OUTRANKED, Decoder, open_object, opens
from monitor.formats.fields import USUAL_NAMES, normalise
from monitor.formats.parsing import Malformed, Origin, parse
from monitor.formats.plain import Plain, Rows
from monitor.records import Event
from monitor.sources.file.layouts import find_columns, find_layout
from monitor.sources.file.options import FileOptions
from monitor.sources.file.scanner import Layout, Scanner
from monitor.sources.file.sheets import is_sheet, read_sheet
from monitor.sources.file.streams import display_name, is_pipe, open_blocks
from monitor.sources.file.table import Table


class Sheet(Struct):
    """Every column and row of a file."""

    columns: list[str]
    pages: Iterator[list[Any]]
    separator: str = ""  # if it is a CSV file of the user's own


def read_records(
    path: str, header: Collection[str], encoding: str | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record with its line, under normalised keys. A table has a column named in `header`."""
    with _opened(path, FileOptions(encoding=encoding), list(map(normalise, header))) as opened:
        for line, values, _ in _records(*opened):
            yield line, {normalise(key): value for key, value in values.items()}


@contextmanager
def open_sheet(path: str, options: FileOptions) -> Iterator[Sheet]:
    """Each row comes as its cells, and the event that a replay would make of it."""
    name = display_name(path)
    if is_pipe(path):
        raise MonitorError(f"{name} can be read only once: save it as a file")
    origin = Origin("", lambda _, error: error.skipped())
    with _opened(path, options, options.text_names()) as (scanner, layout):
        if not isinstance(layout, Table):
            keys = list({key: 0 for _, values, _ in _records(scanner, layout) for key in values})
            decode = Decoder(options).decode_all
            with _opened(path, options, options.text_names()) as again:
                rows = (
                    (list(map(values.get, keys)), _only(decode([record], origin), f"{name}:{line}"))
                    for line, values, record in _records(*again)
                )
                yield Sheet(keys, paged(rows))
            return
        plain = Plain(find_columns(scanner, layout, options))
        layout = layout.in_full()
        width = len(layout.names)
        pages: Iterator[Sequence[Any]] = (rows for rows, _ in filter(None, scanner.chunks(layout)))
        separator = "" if layout.exported else layout.separator
        with Path(path).open("rb") as file:
            if is_sheet(file):  # whose numbers and dates should stay what they are
                top = scanner.buffer[: layout.start].decode()
                typed = chain.from_iterable(read_sheet(path, name, options.sheet, as_csv=False))
                *_, header = None, *islice(typed, len(list(csv.reader(StringIO(top)))))
                pages, separator = paged(row[:width] for row in typed if row != header), ""

        def judged(page: Sequence[Any]) -> list[tuple[Sequence[Any], Event]]:
            rows = page
            if not isinstance(page, Rows):
                rows = Rows(width, ["" if c is None else str(c) for c in chain(*page)], {})
            cells = (
                layout.fitted(row.cells) if isinstance(row, Malformed) else row for row in page
            )
            return list(zip(cells, plain.to_events(rows, origin, 0), strict=True))

        above = [layout.above_header()] * bool(layout.above)
        yield Sheet(layout.names, map(judged, filter(None, chain(above, pages))), separator)


@contextmanager
def _opened(
    path: str, options: FileOptions, wanted: Collection[str]
) -> Iterator[tuple[Scanner, Layout]]:
    with open_blocks(path, options, Flag()) as (blocks, _):
        scanner = Scanner(blocks, display_name(path))
        while not (layout := find_layout(scanner, wanted)):
            pass
        yield scanner, layout


def _records(scanner: Scanner, layout: Layout) -> Iterator[tuple[int, dict[str, Any], Any]]:
    for records, line_of in filter(None, scanner.chunks(layout)):
        for index, record in enumerate(records):
            try:
                if isinstance(record, Malformed):
                    raise record
                if isinstance(layout, Table):
                    yield line_of(index), dict(zip(layout.names, record, strict=True)), record
                elif bytes(record).strip():
                    for item in _items(*open_object(bytes(record))):
                        yield line_of(index), parse(dict[str, Any], item), item
            except Malformed as error:
                raise MonitorError(f"{scanner.name}:{line_of(index)}: {error}") from None


def _items(record: bytes, values: dict[str, Raw]) -> Sequence[bytes | Raw]:
    """An object with no text may hold lists of records."""
    lists = {key: value for key, value in values.items() if key in LISTS and opens(value)}
    texts = (name for name in map(normalise, values) if name in USUAL_NAMES["text"])
    if not lists or any(lists.keys().isdisjoint(OUTRANKED.get(name, ())) for name in texts):
        return [record]
    return [item for value in lists.values() for item in parse(list[Raw], value)]


def _only(events: list[Event], place: str) -> Event:
    if len(events) > 1:
        raise MonitorError(f"{place}: its posts are nested, not rows: replay it, then use `query`")
    return events[0]
