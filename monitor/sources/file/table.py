"""CSV and its kin: rows under a header, whose cells may span lines."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from monitor.escaping import unguard_cell
from monitor.formats.fields import KNOWN_NAMES, is_export, normalise
from monitor.formats.parsing import Malformed, Misread, NotUtf8
from monitor.formats.plain import Rows
from monitor.sources.file.scanner import MAX_RECORD_BYTES, Chunk, whole_lines

_NO_SEPARATOR = "\x1f"  # for a single column, whose commas are text
_SEPARATORS = _NO_SEPARATOR + ",\t;|"
_LONGEST_HEADER = 1 << 16
_WIDEST_TITLE = 2  # that could pass for a header: a label and its value
_NAME = re.compile(r"\s*(?!\d)(?:[\w.:#%()/-]+(?:\s+|$)){0,3}")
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
    unnamed: int = 0  # columns after the last name
    text: int = 0  # the column whose cells are long: a row with a long cell is surely data
    by_line = True

    def __post_init__(self) -> None:
        self._normal = list(map(normalise, self.names))
        self._exported = is_export(self.names)
        self._longest = max(map(len, self.names), default=0) + len('\ufeff""')

    def split(self, buffer: bytes, *, last: bool, single: bool) -> Chunk:
        encoded, size = whole_lines(buffer, last)
        try:
            lines, damaged = list(map(bytes.decode, encoded)), False
        except UnicodeError:
            lines, damaged = [line.decode(errors="surrogateescape") for line in encoded], True
        rows = Rows(len(self.names), [], {})
        starts: list[int] = []
        ahead, at, total = deque(lines), 0, len(lines)
        reader = self._reader(iter(ahead.popleft, None))
        usual = -1 if damaged or self._exported else rows.width  # needing no closer look
        separator, padded, text, longest = self.separator, self.padded, self.text, self._longest
        while ahead and not (single and at):
            start = at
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
        return Chunk(rows, size - sum(map(len, encoded[at:])), at - last, starts.__getitem__)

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
        if self._exported:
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
        if len(cells) == width + self.unnamed or _is_empty(cells[width:]):
            del cells[width:]
        return len(cells) == width or _is_empty(cells)

    def _are_rows(self, lines: list[str], at: int) -> bool:
        """Whether what reads as one quoted cell is rather rows, between two literal quotes."""
        tabs = [len(self.names) - 1] * 2
        return self.separator == "\t" and [line.count("\t") for line in lines[at : at + 2]] == tabs

    def _salvage(self, line: str) -> Row:
        """Reads a line alone. Many programs write quotes as they are, above all between tabs."""
        problem = "a quote inside a quoted cell is not doubled"
        for spelling in (line, line.replace('\\"', '""')):  # as Spark, MySQL and R escape a quote
            with suppress(csv.Error):
                if self._fit(cells := next(self._reader([spelling]))):
                    return cells
                width = len(self.names)
                problem = f"{len(cells)} cells where the header has {width}: is a cell not quoted?"
        if self.separator not in ("\t", _NO_SEPARATOR) and line.count('"') % 2:
            return Malformed("a quoted cell is not closed")
        cells = line.rstrip("\r\n").split(self.separator)
        return cells if self._fit(cells) else Malformed(problem)


def _is_empty(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def find_table(lines: Sequence[bytes], wanted: Collection[str]) -> Table | None:
    """Its header has a wanted name, and more of the usual names than any title that has one too."""
    tables, widest, settled = [], 0, False
    for table in _readings(lines):
        # Under a line as wide, a row of data may just happen to hold a word such as `tweet`.
        all_names, width = all(map(_NAME.fullmatch, table.names)), len(table.names)
        texts = [index for index, name in enumerate(table.names) if normalise(name) in wanted]
        if texts and (width > widest or (all_names and not settled)):
            tables.append(replace(table, text=texts[0]))
            settled = all_names and width > _WIDEST_TITLE
        widest = max(widest, width)
    return max(tables, key=lambda table: _known(table.names), default=None)


def likeliest_names(lines: Sequence[bytes]) -> list[str]:
    """What to show the user when no line has a wanted name."""
    headers = (table.names for table in _readings(lines))
    return max(headers, key=lambda names: (_known(names), len(names) > 1), default=[])


def _known(names: Sequence[str]) -> int:
    return sum(normalise(name) in KNOWN_NAMES for name in names)


def _readings(lines: Sequence[bytes]) -> Iterator[Table]:
    """Each line as a header, with the separator that gives the most usual names, or else cells."""
    end = 0
    for line in lines:
        end += len(line)
        if len(line) > _LONGEST_HEADER:
            continue
        text = line.decode(errors="replace").rstrip("\r\n")
        with suppress(csv.Error):
            splits = {
                separator: next(csv.reader([text], delimiter=separator, skipinitialspace=True))
                for separator in _SEPARATORS
            }
            separator = max(splits, key=lambda s: (_known(splits[s]), len(splits[s])))
            names = splits[separator]
            width = len(names)
            while names and not names[-1].strip():
                names.pop()
            yield Table(names, separator, separator + " " in text, end, width - len(names))
