"""Tells from a file's opening how its records are laid out. The file's name plays no part."""

import logging
import re
from collections.abc import Collection
from io import BytesIO
from itertools import islice

from monitor.formats.fields import Columns, Fields, list_names
from monitor.formats.survey import NoPosts, describe, survey
from monitor.sources.file.header import find_table, likeliest_table
from monitor.sources.file.json_layouts import LIST_OPENING, JsonArray, JsonLines
from monitor.sources.file.scanner import MAX_RECORD_BYTES, Layout, Scanner
from monitor.sources.file.table import Table

_OPENING_LINES = 50  # that are not blank
_OPENING_BYTES = 1 << 20
_ARRAY = re.compile(rb"\s*(window\.[\w.]+\s*=\s*)?(?=\[\s*(\{|\]?\s*$))")  # as in X's archive
_OBJECT = re.compile(rb'\s*\{\s*("|\}|$)')
_WHOLE_OBJECT = re.compile(rb'\{\s*".*\},?\s*')
_CONTAINERS = {
    rb"PK\x03\x04": "a zip archive, or a workbook that is piped, packed or cut off: unpack it",
    rb"\xd0\xcf\x11\xe0|PAR1": "a workbook or a Parquet file, which cannot be piped or packed",
    rb"SQLite format 3": "a database: give that to --db, and replay a feed",
    rb"(?s).{257}ustar": "a tar archive: unpack it, and replay the folder",
    rb"%PDF|\x89PNG|\xff\xd8\xff|GIF8|\s*<": "a page or a picture, not a feed of JSON or CSV",
}
_SURVEYED_ROWS = 200

log = logging.getLogger(__name__)


def find_layout(scanner: Scanner, wanted: Collection[str], patient: bool = True) -> Layout | None:
    """Reads a block, and gives None if it takes more to tell. A header has a wanted name."""
    paused = not scanner.fill() and not patient
    head, whole = scanner.buffer, scanner.ended
    lines = list(islice(BytesIO(head), 100 * _OPENING_LINES))
    filled = [n for n, line in enumerate(lines) if line.strip()]
    if len(filled) >= _OPENING_LINES:
        del lines[filled[_OPENING_LINES - 1] + 1 :]
    first_json = next(
        (n for n, line in enumerate(lines) if _OBJECT.match(line) or _ARRAY.match(line)), None
    )
    numbered = all(map(str.isdecimal, wanted))  # a cell that holds such a number is no name
    if not numbered and (_container(head) is None or first_json is not None):
        # The line just above the first JSON is more likely a damaged record than a header.
        above = lines if first_json is None else lines[: max(first_json - 1, 0)]
        closed = [line for line in above if whole or line.endswith(b"\n")]
        if table := find_table(closed, wanted):
            return table
    full = whole or len(filled) >= _OPENING_LINES or len(head) >= _OPENING_BYTES
    if first_json is not None and b"\0" not in lines[0][:512]:
        inside = _huge_list(scanner) if _OBJECT.match(head) else None
        return JsonArray(inside, wrapped=True) if inside else _json_layout(lines, first_json, full)
    if not (full or (paused and len(filled) > 2)):
        return None
    if fault := _fault(head, list(filter(bytes.strip, lines))):
        raise NoPosts(f"{scanner.name} {fault}")
    return likeliest_table(lines)


def find_columns(scanner: Scanner, table: Table, fields: Fields) -> Columns:
    """Tells the user which were chosen."""
    opening = table.split(scanner.buffer[table.start :], last=scanner.ended, single=False).records
    rows = [row for row in islice(opening, _SURVEYED_ROWS) if isinstance(row, list)]
    columns = Columns(table.names)
    survey(scanner.name, columns.assign(fields, columns.known_as()), fields, rows)
    table.text = columns.places["text"][0].index
    log.info("%s: %s", scanner.name, describe(columns))
    if table.guessed and "time" not in columns.places:  # a post would have a time there
        cure = "if it is a post, put a line of column names above it"
        row = list_names(table.names)
        log.warning("%s: the row %s was taken as the header: %s", scanner.name, row, cure)
    return columns


def _huge_list(scanner: Scanner) -> int | None:
    """Where the records start, in an object that is too long to read whole, as a chat's may be."""
    opening, seen = re.search(LIST_OPENING, scanner.buffer), 0
    while opening and not re.search(rb"\n[{}]", scanner.buffer[max(seen - 1, 0) :]):
        if (seen := len(scanner.buffer)) > MAX_RECORD_BYTES:
            return opening.end()
        if not scanner.fill():
            break
    return None


def _json_layout(lines: list[bytes], first: int, full: bool) -> Layout | None:
    line, start = lines[first], sum(map(len, lines[:first]))
    one_a_line = any(map(_WHOLE_OBJECT.fullmatch, lines[first:]))
    if array := _ARRAY.match(line):
        stray = one_a_line and line.rstrip().endswith(b"]")
        return JsonLines() if stray else JsonArray(start + array.end())
    if one_a_line:
        return JsonLines()
    if len(lines) > first + 1:
        return JsonArray(start) if line.rstrip().endswith((b"{", b"[", b",")) else JsonLines()
    return JsonLines() if full else None


def _container(head: bytes) -> str | None:
    return next((what for magic, what in _CONTAINERS.items() if re.match(magic, head)), None)


def _fault(head: bytes, lines: list[bytes]) -> str | None:
    if not lines:
        return "is empty"
    if container := _container(head):
        return f"is {container}"
    if b"\0" in head[:4096] or "\ufffd" in lines[0].decode(errors="replace"):
        return "is not UTF-8 text: if it is a feed, name its encoding with --encoding"
    return None
