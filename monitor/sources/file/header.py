"""Finds a table's header and its separator among a file's first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from monitor.formats.fields import KNOWN_NAMES, normalise
from monitor.sources.file.table import NO_SEPARATOR, Table

_SEPARATORS = NO_SEPARATOR + ",\t;|"
_LONGEST_HEADER = 1 << 16
_WIDEST_TITLE = 2  # that could pass for a header: a label and its value
_NAME = re.compile(r"\s*(?!\d)(?:[\w.:#%()/-]+(?:\s+|$)){0,3}")


def find_table(lines: Sequence[bytes], wanted: Collection[str]) -> Table | None:
    """Its header has a wanted name, and more of the usual names than any title that has one too."""
    tables, widest, settled = [], 0, False
    for table in _readings(lines):
        # Under a line as wide, a row of data may just happen to hold a word such as `tweet`.
        all_names, width = all(map(_NAME.fullmatch, table.names)), len(table.names)
        is_wanted = any(normalise(name) in wanted for name in table.names)
        if is_wanted and (width > widest or (all_names and not settled)):
            tables.append(table)
            settled = all_names and width > _WIDEST_TITLE
        widest = max(widest, width)
    return _under(max(tables, key=lambda table: _known(table.names)), lines) if tables else None


def likeliest_table(lines: Sequence[bytes]) -> Table:
    """Where no line has a wanted name. With no header at all, the columns go by their numbers."""
    widths = {mark: Counter(map(len, filter(None, _split(lines, mark)))) for mark in _SEPARATORS}
    modes = {mark: max(widths[mark].most_common(1), default=(1, 0)) for mark in _SEPARATORS}
    regular = [mark for mark in _SEPARATORS if 3 * modes[mark][1] >= 2 * widths[mark].total()]
    separator = max(regular, key=lambda mark: modes[mark][0])
    width = modes[separator][0]
    headers, widest = [], 0
    for table in _readings(lines):
        names = table.names
        fits = widest < width and (table.separator == separator or len(names) == width)
        if _known(names) > 1 or (fits and 2 * len(names) > width and _are_names(names)):
            headers.append(table)
        widest = max(widest, len(names) + table.unnamed * (len(names) > _WIDEST_TITLE))
    if headers:
        table = max(headers, key=lambda table: _known(table.names))
        table.guessed = _known(table.names) < 2
        return _under(table, lines)
    return Table([str(n + 1) for n in range(width)], separator)


def _are_names(cells: Sequence[str]) -> bool:
    """pandas numbers the columns that it has no names for."""
    numbers = [cell for cell in cells if cell]
    if numbers == list(map(str, range(len(numbers)))):
        return True
    if _known(cells):
        return not any(cell[:1].isdigit() for cell in cells)
    return all(_NAME.fullmatch(cell) and len(cell.split()) < 3 for cell in cells)


def _under(table: Table, lines: Sequence[bytes]) -> Table:
    """Notes the lines above it that are no title, as they fill its columns."""
    width, end = len(table.names), 0
    for number, line in enumerate(lines, 1):
        if (end := end + len(line)) >= table.start:
            break
        cells = next(_split([line], table.separator), [])
        if len(cells) == width + table.unnamed and sum(map(bool, cells)) > min(width / 2, 2):
            table.above[number] = cells
    return table


def _known(names: Sequence[str]) -> int:
    return sum(normalise(name[:50]) in KNOWN_NAMES for name in names)


def _split(lines: Sequence[bytes], separator: str) -> Iterator[list[str]]:
    texts = (line.decode(errors="replace") for line in lines if len(line) <= _LONGEST_HEADER)
    with suppress(csv.Error):
        yield from csv.reader(texts, delimiter=separator, skipinitialspace=True)


def _readings(lines: Sequence[bytes]) -> Iterator[Table]:
    """Each line as a header, with the separator that gives the most usual names, or else cells."""
    end = 0
    for line in lines:
        end += len(line)
        splits = {mark: next(_split([line.rstrip(b"\r\n")], mark), []) for mark in _SEPARATORS}
        separator = max(splits, key=lambda mark: (_known(splits[mark]), len(splits[mark])))
        width = len(names := splits[separator])
        while names and not names[-1].strip():
            names.pop()
        if names:
            yield Table(names, separator, f"{separator} ".encode() in line, end, width - len(names))
