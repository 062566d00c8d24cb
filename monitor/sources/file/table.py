"""CSV and its kin: a header, perhaps under a title, and rows whose cells may span lines."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO, StringIO
from itertools import accumulate, islice
from operator import itemgetter
from typing import TYPE_CHECKING

from msgspec import Struct

from monitor.formats.fields import KNOWN_NAMES, is_export, normalise
from monitor.formats.parsing import Malformed
from monitor.sources.file.chunks import MAX_RECORD_BYTES, Chunk
from monitor.sources.file.tidy_rows import split_tidy

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # for a single column, whose commas are text
_NAME = re.compile(r"\s*(?!\d)(?:[\w.:#%()/-]+(?:\s+|$)){0,3}")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


class Table(Struct):
    start: int
    header: list[str]
    separator: str
    padded: bool  # a space follows each separator
    keep_returns: bool  # else a CRLF inside a cell came from converting the file's line ends

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        """Raises UnicodeDecodeError."""
        tidy = None if last or single or self.padded else self._split_tidy(buffer)
        return tidy or self._split_any(buffer, last, single)

    def _split_tidy(self, buffer: bytes) -> Chunk | None:
        width = len(self.header)
        if not (tidy := split_tidy(buffer, self.separator.encode(), width, self.keep_returns)):
            return None
        rows, size = tidy
        # Looking at one column first is cheaper than comparing every row.
        if not {"", self.header[0]}.isdisjoint(map(itemgetter(0), rows)) and (
            ("",) * width in rows or tuple(self.header) in rows
        ):
            return None
        slowly = cache(lambda: self._split_any(buffer[:size], last=False, single=False))
        return Chunk(rows, size, buffer.count(b"\n", 0, size), lambda row: slowly().line_of(row))

    def _split_any(self, buffer: bytes, last: bool, single: bool) -> Chunk:
        size = len(buffer) if last else buffer.rfind(b"\n") + 1
        text = str(memoryview(buffer)[:size], "utf-8")
        if "\r" in text and not self.keep_returns:
            text = text.replace("\r\n", "\n")
        lines = StringIO(text, newline="\n").readlines()
        rows: list[list[str] | Malformed] = []
        starts: list[int] = []
        taken = self._read(lines, rows, starts, last, single)
        if taken < len(lines):
            size = sum(map(len, islice(BytesIO(buffer), taken)))
        return Chunk(rows, size, taken - last, starts.__getitem__)

    def _read(
        self,
        lines: list[str],
        rows: list[list[str] | Malformed],
        starts: list[int],
        last: bool,
        single: bool,
    ) -> int:
        """Adds whole rows, with the line that each starts on, and returns the lines they took."""
        header, width, taken = self.header, len(self.header), 0
        while taken < len(lines) and not (single and rows):
            base = taken
            reader = self._reader(map(lines.__getitem__, range(taken, len(lines))))
            try:
                for row in reader:
                    if len(row) != width and not _fit(row, width):
                        break
                    if base + reader.line_num > taken + 1 and self._are_rows(
                        lines[taken : taken + 2]
                    ):
                        break
                    if any(row) and row != header:
                        rows.append(row)
                        starts.append(taken)
                    taken = base + reader.line_num
                    if single:
                        return taken
                else:
                    return taken
            except csv.Error as error:
                unfinished = not last and "end of data" in str(error)
                if unfinished and not self._are_rows(lines[taken : taken + 2]):
                    return taken
            # Going on from the next line keeps a stray quote from swallowing the rows after it.
            rows.append(self._salvage(lines[taken]))
            starts.append(taken)
            taken += 1
        return taken

    def _reader(self, lines: Iterator[str]) -> "Reader":
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, strict=True
        )

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether what reads as one quoted cell is rather rows, between two literal quotes."""
        tabs = len(self.header) - 1
        return self.separator == "\t" and [line.count("\t") for line in lines] == [tabs, tabs]

    def _salvage(self, line: str) -> list[str] | Malformed:
        """Many programs write quotes as they are, above all between tabs."""
        width = len(self.header)
        cells = line.rstrip("\r\n").split(self.separator)
        if self.separator not in ("\t", _NO_SEPARATOR) and line.count('"') % 2:
            return Malformed("a quoted cell is not closed")
        if _fit(cells, width):
            return cells
        try:
            found = len(next(self._reader(iter([line]))))
        except csv.Error:
            return Malformed("a quote inside a quoted cell is not doubled")
        return Malformed(f"{found} cells where the header has {width}: is a cell not quoted?")


def _fit(row: list[str], width: int) -> bool:
    """Drops empty cells past the header's width, and empties a blank row."""
    if not "".join(row).strip():
        row.clear()
        return True
    if not "".join(row[width:]).strip():
        del row[width:]
    return len(row) == width


def find_table(lines: Sequence[bytes], wanted: Collection[str]) -> Table | None:
    """The header has a wanted name, and more usual names than any title that has one too."""
    headed, widest = [], 0
    for table in readings(lines):
        # Under a line as wide, a row of data may just happen to hold a word such as `tweet`.
        plausible = len(table.header) > widest or all(map(_NAME.fullmatch, table.header))
        if plausible and _count(table.header, wanted):
            headed.append(table)
        widest = max(widest, len(table.header))
    return max(headed, key=lambda table: _count(table.header, KNOWN_NAMES), default=None)


def readings(lines: Sequence[bytes]) -> Iterator[Table]:
    """Each line as a header, with the separator that splits it most."""
    for line, end in zip(lines, accumulate(map(len, lines)), strict=True):
        text = line.decode(errors="replace").rstrip("\r\n")
        with suppress(csv.Error):
            splits = {
                separator: next(csv.reader([text], delimiter=separator, skipinitialspace=True))
                for separator in _NO_SEPARATOR + SEPARATORS
            }
            separator = max(splits, key=lambda separator: len(splits[separator]))
            header = splits[separator]
            while header and not header[-1].strip():
                header.pop()
            yield Table(end, header, separator, separator + " " in text, is_export(header))


def _count(header: list[str], names: Collection[str]) -> int:
    return sum(normalise(cell) in names for cell in header)
