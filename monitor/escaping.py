"""Keeps other people's text inert in a terminal, a JSON line or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

_ACTS_ON_TERMINAL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LEFT_RAW_BY_JSON = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xa8\xa9]")
_ACTS_IN_CELL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\r\\]")
_CELL_ESCAPE = re.compile(r"\\x([0-9a-f]{2})")
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def for_terminal(text: str) -> str:
    """One line, with control characters spelt out."""
    return _ACTS_ON_TERMINAL.sub(lambda found: ascii(found[0])[1:-1], " ".join(text.split()))


def for_json_lines(encoded: bytes) -> bytes:
    """The same JSON, with the controls and line separators that JSON allows escaped too."""
    if encoded.isascii() and b"\x7f" not in encoded:
        return encoded
    return _LEFT_RAW_BY_JSON.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), encoded)


def for_csv(rows: Iterable[Iterable[object]]) -> str:
    """CSV lines in which no cell is a formula or holds a terminal escape."""
    lines = io.StringIO()
    csv.writer(lines).writerows(
        [guard_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return lines.getvalue()


def guard_cell(text: str) -> str:
    """Spells controls as `\\x1b` and puts an apostrophe before a formula, both reversibly."""
    text = _ACTS_IN_CELL.sub(_spell_out, text)
    return "'" + text if _FORMULA.match(text) else text


def unguard_cell(cell: str) -> str:
    """Undoes `guard_cell`."""
    if cell.startswith("'") and _FORMULA.match(cell):
        cell = cell[1:]
    return _CELL_ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell)


def _spell_out(found: re.Match[str]) -> str:
    text, at = found.string, found.start()
    harmless = text.startswith("\r\n", at) or (
        text[at] == "\\" and not _CELL_ESCAPE.match(text, at)
    )
    return found[0] if harmless else f"\\x{ord(found[0]):02x}"
