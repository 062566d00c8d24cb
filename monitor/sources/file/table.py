"""CSV and its kin: rows under a header, whose cells may span lines."""

import csv
import re
from collections.abc import Iterator
from functools import cache
from io import BytesIO, StringIO
from itertools import islice
from types import GenericAlias
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from monitor.escaping import unguard_cell
from monitor.formats.fields import Fields, is_export
from monitor.formats.parsing import FAILURES, Malformed, NotUtf8
from monitor.formats.plain import row_type
from monitor.sources.file.chunks import MAX_RECORD_BYTES, Chunk
from monitor.sources.file.csv_to_json import csv_to_json
from monitor.sources.file.header import NO_SEPARATOR, Header

if TYPE_CHECKING:
    from _csv import Reader

_UNDECODED = re.compile("[\udc80-\udcff]")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))

Row = Struct | Malformed


class Table:
    def __init__(self, header: Header, fields: Fields) -> None:
        self.header, self.start = header, header.end
        self._exported = is_export(header.names)
        self._row = row_type(header.names, fields)
        self._rows = msgspec.json.Decoder(GenericAlias(list, self._row))
        self._header_row: Any = self._row(*header.names)

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        tidy = None if last or single or self.header.padded else self.split_tidy(buffer)
        chunk = tidy or self.split_any(buffer, last, single)
        if self._exported:
            chunk.records = list(map(self._unguard, chunk.records))
        return chunk

    def split_tidy(self, buffer: bytes) -> Chunk | None:
        """The same rows as `split_any` in under half the time, or None if any is irregular."""
        if not (tidy := csv_to_json(buffer, self.header.separator.encode(), self._exported)):
            return None
        try:
            rows = self._rows.decode(tidy.json)
        except FAILURES:
            return None
        if self._has_filler(rows):
            return None
        slowly = cache(lambda: self.split_any(buffer[: tidy.size]))
        lines = len(rows) + tidy.newlines_in_cells
        return Chunk(rows, tidy.size, lines, lambda index: slowly().line_of(index))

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
            if isinstance(cells, Malformed) or not self._is_filler(cells):
                rows.append(cells if isinstance(cells, Malformed) else self._to_row(cells))
                starts.append(taken)
            taken = end
            if single:
                break
        if taken < len(lines):
            size = sum(map(len, islice(BytesIO(buffer), taken)))
        return Chunk(rows, size, taken - last, starts.__getitem__)

    def _read(self, lines: list[str], last: bool) -> Iterator[tuple[list[str] | Malformed, int]]:
        """Each whole row, with the index of the line after it."""
        width, at = len(self.header.names), 0
        while at < len(lines):
            first = at
            reader = self._reader(map(lines.__getitem__, range(first, len(lines))))
            try:
                for cells in reader:
                    end = first + reader.line_num
                    if len(cells) != width and not _fit(cells, width):
                        break
                    if end > at + 1 and self._are_rows(lines[at : at + 2]):
                        break
                    yield cells, (at := end)
                else:
                    return
            except csv.Error as error:
                unfinished = not last and "end of data" in str(error)
                if unfinished and not self._are_rows(lines[at : at + 2]):
                    return
            # Going on from the next line keeps a stray quote from swallowing the rows after it.
            yield self._salvage(lines[at]), at + 1
            at += 1

    def _reader(self, lines: Iterator[str]) -> "Reader":
        return csv.reader(
            lines, delimiter=self.header.separator, skipinitialspace=self.header.padded, strict=True
        )

    def _is_filler(self, cells: list[str]) -> bool:
        """An empty row, or the header again where files were joined."""
        return not any(map(str.strip, cells)) or cells == self.header.names

    def _has_filler(self, rows: list[Any]) -> bool:
        texts = [row.text for row in rows]  # which rules out nearly every buffer cheaply
        if all(texts) and not any(map(str.isspace, texts)) and self._header_row.text not in texts:
            return False
        return any(self._is_filler(list(astuple(row))) for row in rows)

    def _to_row(self, cells: list[str]) -> Row:
        text = "".join(cells)
        return self._row(*cells) if text.isascii() or not _UNDECODED.search(text) else NotUtf8()

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether what reads as one quoted cell is rather rows, between two literal quotes."""
        tabs = [len(self.header.names) - 1] * 2
        return self.header.separator == "\t" and [line.count("\t") for line in lines] == tabs

    def _salvage(self, line: str) -> list[str] | Malformed:
        """Many programs write quotes as they are, above all between tabs."""
        width, separator = len(self.header.names), self.header.separator
        if separator not in ("\t", NO_SEPARATOR) and line.count('"') % 2:
            return Malformed("a quoted cell is not closed")
        if _fit(cells := line.rstrip("\r\n").split(separator), width):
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


def _fit(cells: list[str], width: int) -> bool:
    """Drops empty cells past the header's width. An empty row fits any."""
    if not "".join(cells[width:]).strip():
        del cells[width:]
    return len(cells) == width or not "".join(cells).strip()
