"""CSV and its kin: rows under a header, whose cells may span lines."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from io import BytesIO, StringIO
from itertools import islice
from types import GenericAlias
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from monitor.escaping import unguard_cell
from monitor.formats.fields import Fields, is_export, normalise
from monitor.formats.parsing import FAILURES, Malformed, Misread, NotUtf8
from monitor.formats.plain import row_type
from monitor.sources.file.chunks import MAX_RECORD_BYTES, Chunk
from monitor.sources.file.csv_to_json import csv_to_json
from monitor.sources.file.header import NO_SEPARATOR, Header

if TYPE_CHECKING:
    from _csv import Reader

_FAR_LINES = 100
_UNDECODED = re.compile("[\udc80-\udcff]")
_NANOSECONDS = re.compile(rb":\d\d\.\d{7}")  # msgspec rounds them, and Python cuts them off

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))

Row = Struct | Malformed


class Table:
    def __init__(self, header: Header, fields: Fields) -> None:
        self.header, self.start = header, header.end
        self._exported = is_export(header.names)
        self._row = row_type(header.names, fields)
        self._rows = msgspec.json.Decoder(GenericAlias(list, self._row))
        dated = "time" in self._row.__struct_fields__ and not self._exported
        dated_rows = GenericAlias(list, row_type(header.names, fields, datetime))
        self._dated_rows: msgspec.json.Decoder[list[Any]] | None = (
            msgspec.json.Decoder(dated_rows) if dated else None
        )
        self._names = list(map(normalise, header.names))
        self._longest_name = max(map(len, header.names)) + len('\ufeff""')

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        tidy = None if last or single or self.header.padded else self.split_tidy(buffer)
        chunk = tidy or self.split_any(buffer, last, single)
        if self._exported:
            chunk.records = list(map(self._unguard, chunk.records))
        return chunk

    def split_tidy(self, buffer: bytes) -> Chunk | None:
        """The same rows as `split_any` in under half the time, or None if any is irregular."""
        separator = self.header.separator.encode()
        if not (tidy := csv_to_json(buffer, separator, self._exported)):
            return None
        if not (rows := self._parse(tidy.json)):
            return None
        slowly = cache(lambda: self.split_any(buffer[: tidy.size]))
        lines = len(rows) + tidy.newlines_in_cells
        return Chunk(rows, tidy.size, lines, lambda index: slowly().line_of(index))

    def _parse(self, json: bytes) -> list[Any] | None:
        """None unless each row is data. One with an ISO time is, and is the quickest to read."""
        if self._dated_rows and not _NANOSECONDS.search(json, 0, 1 << 14):
            with suppress(*FAILURES):
                return self._dated_rows.decode(json)
        with suppress(*FAILURES):
            rows: list[Any] = self._rows.decode(json)
            longest = self._longest_name
            odd = [row for row in rows if len((row.text or "").strip()) <= longest]
            if not any(_is_empty(cells) or self._is_header(cells) for cells in map(astuple, odd)):
                return rows
        return None

    def split_any(self, buffer: bytes, last: bool = False, single: bool = False) -> Chunk:
        size = len(buffer) if last else buffer.rfind(b"\n") + 1
        text = str(memoryview(buffer)[:size], "utf-8", "surrogateescape")
        if not self._exported:  # elsewhere a CRLF in a cell came with the file's line ends
            text = text.replace("\r\n", "\n")
        lines = StringIO(text, newline="\n").readlines()
        rows: list[Row] = []
        starts: list[int] = []
        taken = 0
        for cells, end in self._read(lines, last):
            if (row := cells if isinstance(cells, Malformed) else self._to_row(cells)) is not None:
                rows.append(row)
                starts.append(taken)
            taken = end
            if single:
                break
        if taken < len(lines):
            size = sum(map(len, islice(BytesIO(buffer), taken)))
        return Chunk(rows, size, taken - last, starts.__getitem__)

    def _read(self, lines: list[str], last: bool) -> Iterator[tuple[list[str] | Malformed, int]]:
        """Each whole row, with the index of the line after it."""
        width, at, swallowed = len(self.header.names), 0, 0
        while at < len(lines):
            # Were each line in a stray quote's reach to reach as far, time would be quadratic.
            first, stop = at, (at + 1 if at < swallowed else len(lines))
            reader = self._reader(map(lines.__getitem__, range(first, stop)))
            try:
                for cells in reader:
                    end = first + reader.line_num
                    if len(cells) != width and not self._fit(cells):
                        break
                    if end > at + 1 and self._are_rows(lines[at : at + 2]):
                        break
                    yield cells, (at := end)
                else:
                    continue
            except csv.Error as error:
                unfinished = not last and stop == len(lines) and "end of data" in str(error)
                if unfinished and not self._are_rows(lines[at : at + 2]):
                    return
            if (reached := first + reader.line_num - 1) > at + _FAR_LINES:
                swallowed = reached
            # Going on from the next line keeps a stray quote from swallowing the rows after it.
            yield self._salvage(lines[at]), at + 1
            at += 1

    def _reader(self, lines: Iterator[str]) -> "Reader":
        return csv.reader(
            lines, delimiter=self.header.separator, skipinitialspace=self.header.padded, strict=True
        )

    def _is_header(self, cells: Sequence[str]) -> bool:
        """It comes again where files were joined, perhaps after a byte-order mark."""
        if len(cells) == 1:  # here `Text!` may well be a post
            return [cells[0].removeprefix("\ufeff")] == self.header.names
        return (
            max(map(len, cells)) <= self._longest_name
            and normalise(cells[0]) in self._names
            and sorted(map(normalise, cells)) == sorted(self._names)
        )

    def _to_row(self, cells: list[str]) -> Row | None:
        """None for an empty row, or the header again."""
        if _is_empty(cells):
            return None
        if self._is_header(cells):
            if list(map(normalise, cells)) == self._names:
                return None
            return Misread("the columns change their order here: replay each part as its own file")
        text = "".join(cells)
        return self._row(*cells) if text.isascii() or not _UNDECODED.search(text) else NotUtf8()

    def _fit(self, cells: list[str]) -> bool:
        """Drops the cells past the last name, if they are empty or the header has room for them."""
        width = len(self.header.names)
        if len(cells) == width + self.header.unnamed or _is_empty(cells[width:]):
            del cells[width:]
        return len(cells) == width or _is_empty(cells)

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether what reads as one quoted cell is rather rows, between two literal quotes."""
        tabs = [len(self.header.names) - 1] * 2
        return self.header.separator == "\t" and [line.count("\t") for line in lines] == tabs

    def _salvage(self, line: str) -> list[str] | Malformed:
        """Many programs write quotes as they are, above all between tabs."""
        width, separator = len(self.header.names), self.header.separator
        if '\\"' in line:  # as Spark, MySQL and R's write.table escape a quote
            with suppress(csv.Error):
                if self._fit(cells := next(self._reader(iter([line.replace('\\"', '""')])))):
                    return cells
        if separator not in ("\t", NO_SEPARATOR) and line.count('"') % 2:
            return Malformed("a quoted cell is not closed")
        if self._fit(cells := line.rstrip("\r\n").split(separator)):
            return cells
        try:
            found = len(next(self._reader(iter([line]))))
        except csv.Error:
            return Malformed("a quote inside a quoted cell is not doubled")
        return Malformed(f"{found} cells where the header has {width}: is a cell not quoted?")

    def _unguard(self, row: Row) -> Row:
        if isinstance(row, Malformed):
            return row
        return self._row(
            *[unguard_cell(cell) if "'" in cell or "\\" in cell else cell for cell in astuple(row)]
        )


def _is_empty(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))
