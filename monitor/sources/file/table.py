"""CSV and its kin: rows under a header, whose cells may span lines."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from monitor.escaping import unguard_cell
from monitor.formats.fields import is_export, normalise
from monitor.formats.parsing import Malformed, Misread, NotUtf8
from monitor.formats.plain import Rows
from monitor.sources.file.scanner import MAX_RECORD_BYTES, Chunk, whole_lines

NO_SEPARATOR = "\x1f"  # for a single column, whose commas are text
_FAR_LINES = 100
_UNDECODED = re.compile("[\udc80-\udcff]")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))

Row = list[str] | Malformed


@dataclass
class Table:
    names: list[str]
    separator: str
    padded: bool = False  # a space follows each separator
    start: int = 0
    unnamed: int = 0  # cells that a row may have past the last name or, below zero, may lack
    text: int = 0  # the column whose cells are long: a row with a long cell is surely data
    above: dict[int, list[str]] = field(default_factory=dict)  # rows over the header, by line
    guessed: bool = False  # the header may as well be a short first row
    by_line = True

    def __post_init__(self) -> None:
        self._normal = list(map(normalise, self.names))
        self._longest = max(map(len, self.names), default=0) + len('\ufeff""')

    @cached_property
    def exported(self) -> bool:
        return is_export(self.names)

    def in_full(self) -> "Table":
        """With the columns after the last name."""
        return replace(self, names=self.names + [""] * self.unnamed, unnamed=-self.unnamed)

    def above_header(self) -> Rows:
        """A sheet that was sorted with its header in it."""
        problem = "this row is above the header: move the header to the top to have it read"
        faults = [_broken(Malformed(problem), cells) for cells in self.above.values()]
        return Rows(len(self.names), [""] * len(self.names) * len(faults), dict(enumerate(faults)))

    def fitted(self, cells: Sequence[str]) -> list[str]:
        """A broken row's cells, with any that are too many joined to the last."""
        last = len(self.names) - 1
        return [*[*cells, *[""] * last][:last], self.separator.join(cells[last:])]

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        encoded, size = whole_lines(buffer, last)
        try:
            lines, damaged = list(map(bytes.decode, encoded)), False
        except UnicodeError:
            lines, damaged = [line.decode(errors="surrogateescape") for line in encoded], True
        rows = Rows(len(self.names), [], {})
        starts: list[int] = []
        ahead, at, blank, total = deque(lines), 0, 0, len(lines)
        reader = self._reader(iter(ahead.popleft, None))
        usual = -1 if damaged or self.exported else rows.width  # needing no closer look
        separator, padded, text, longest = self.separator, self.padded, self.text, self._longest
        while ahead and not (single and at):
            start = at
            if ahead[0].isspace():
                ahead.popleft()
                at, blank = at + 1, blank + 1
                continue
            try:
                if '"' in ahead[0] or padded:
                    cells = next(reader)
                    at = total - len(ahead)
                else:  # with no quote there is nothing to parse, and this takes a third as long
                    cells = ahead.popleft().rstrip("\r\n").split(separator)
                    at += 1
            except (csv.Error, IndexError) as error:  # the latter: the lines end inside a cell
                if type(error) is IndexError and not last and not self._are_rows(lines, at):
                    break
                cells, at = [], total - len(ahead)
            if len(cells) == usual and at - start == 1 and len(cells[text].strip()) > longest:
                rows.cells += cells
                starts.append(start)
                continue
            found: Iterable[Row] = [cells]
            swallowed = at - start > 1 and self._are_rows(lines, start)
            if swallowed or not (cells and self._fit(cells)):
                # Going on from the next line keeps a stray quote from swallowing the rows after it.
                # Were each line in its reach to reach as far, time would be quadratic.
                end, at = at, (at - 1 if at - start > _FAR_LINES + 1 else start + 1)
                ahead.extendleft(reversed(lines[at:end]))
                found = map(self._salvage, lines[start:at])
            for line, row in enumerate(found, start):
                kept = row if isinstance(row, Malformed) else self._to_row(row, damaged)
                if isinstance(kept, Malformed):
                    rows.broken[len(starts)], kept = kept, [""] * rows.width
                if kept:
                    rows.cells += kept
                    starts.append(line)
                blank += not kept
        size -= sum(map(len, encoded[at:]))
        return Chunk(rows, size, at - last, starts.__getitem__, blank)

    def _reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.padded, strict=True
        )

    def _to_row(self, cells: list[str], damaged: bool) -> Row | None:
        """None for an empty row, or the header again."""
        if _is_empty(cells):
            return None
        if self._is_header(cells):
            if list(map(normalise, cells)) == self._normal:
                return None
            return Misread("the columns change their order here: replay each part as its own file")
        if damaged and _UNDECODED.search("".join(cells)):
            return NotUtf8()
        if self.exported:
            return [unguard_cell(cell) if "'" in cell or "\\" in cell else cell for cell in cells]
        return [cell.replace("\r\n", "\n") for cell in cells]  # it came with the file's line ends

    def _is_header(self, cells: Sequence[str]) -> bool:
        """It comes again where files were joined, perhaps after a byte-order mark."""
        if len(cells) == 1:  # here `Text!` may well be a post
            return [cells[0].removeprefix("\ufeff")] == self.names
        return (
            max(map(len, cells)) <= self._longest
            and normalise(cells[0]) in self._normal
            and sorted(map(normalise, cells)) == sorted(self._normal)
        )

    def _fit(self, cells: list[str]) -> bool:
        """Drops the cells past the last name, if they are empty or the header has room for them."""
        width = len(self.names)
        if len(cells) >= width + self.unnamed:
            cells += [""] * (width - len(cells))
        if len(cells) == width + self.unnamed or _is_empty(cells[width:]):
            del cells[width:]
        return len(cells) == width or _is_empty(cells)

    def _are_rows(self, lines: list[str], at: int) -> bool:
        """Whether what reads as one quoted cell is rather rows, between two literal quotes."""
        tabs = [len(self.names) - 1] * 2
        return self.separator == "\t" and [line.count("\t") for line in lines[at : at + 2]] == tabs

    def _salvage(self, line: str) -> Row:
        """Reads a line alone. Many programs write quotes as they are, above all between tabs."""
        problem, parsed = "a quote inside a quoted cell is not doubled", list[str]()
        for spelling in (line, line.replace('\\"', '""')):  # as Spark, MySQL and R escape a quote
            with suppress(csv.Error):
                if self._fit(parsed := next(self._reader([spelling]))):
                    return parsed
                width = len(self.names)
                problem = f"{len(parsed)} cells where the header has {width}: is a cell not quoted?"
        cells = line.rstrip("\r\n").split(self.separator)
        if self.separator not in ("\t", NO_SEPARATOR) and line.count('"') % 2:
            return _broken(Malformed("a quoted cell is not closed"), cells)
        return cells if self._fit(cells) else _broken(Malformed(problem), parsed or cells)


def _broken(fault: Malformed, cells: Sequence[str]) -> Malformed:
    fault.cells = cells
    return fault


def _is_empty(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))
