"""Data goes to standard output and everything else to standard error, with posts kept inert."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import msgspec

from monitor.cli.options import OutputFormat
from monitor.escaping import for_csv, for_json_lines, for_terminal

Row = Sequence[object] | dict[str, object]  # a dict has the columns as keys, in order
PAGE_ROWS = 1000


class LogFormatter(logging.Formatter):
    """One line per event. It has no time, as journald adds its own."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        return level + for_terminal(record.message)


def say(message: str = "") -> None:
    """Tells the user something, on one line that keeps its indent."""
    indent = " " * (len(message) - len(message.lstrip(" ")))
    print(indent + for_terminal(message), file=sys.stderr)


def write_rows(columns: Sequence[str], rows: Iterable[Row], form: OutputFormat) -> int:
    """Streams the rows, and returns how many there were."""
    remaining = iter(rows)
    return write_pages(columns, iter(lambda: list(islice(remaining, PAGE_ROWS)), []), form)


def write_pages(columns: Sequence[str], pages: Iterable[Sequence[Row]], form: OutputFormat) -> int:
    """Writes each page of rows as soon as it comes, and returns how many rows there were."""
    count = 0

    def counted() -> Iterator[Sequence[Row]]:
        nonlocal count
        for page in filter(None, pages):
            count += len(page)
            yield page

    render = {OutputFormat.TABLE: _table, OutputFormat.JSONL: _jsonl, OutputFormat.CSV: _csv}[form]
    _write(render(columns, counted()))
    return count


def write_lines(lines: Iterable[str]) -> None:
    """For lines that are inert already."""
    _write([_encode("".join(f"{line}\n" for line in lines))])


def _write(chunks: Iterable[bytes]) -> None:
    try:
        for chunk in chunks:
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
    except BrokenPipeError:  # as after `| head`: the reader has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _encode(text: str) -> bytes:
    return text.encode(sys.stdout.encoding, "backslashreplace")


def _jsonl(columns: Sequence[str], pages: Iterator[Sequence[Row]]) -> Iterator[bytes]:
    record, encoder = msgspec.defstruct("Record", columns, gc=False), msgspec.json.Encoder()
    for page in pages:
        records = page if isinstance(page[0], dict) else [record(*row) for row in page]
        yield for_json_lines(encoder.encode_lines(records))


def _csv(columns: Sequence[str], pages: Iterator[Sequence[Row]]) -> Iterator[bytes]:
    for page in chain([[columns]], pages):
        yield for_csv(map(_cells, page)).encode()


def _table(columns: Sequence[str], pages: Iterator[Sequence[Row]]) -> Iterator[bytes]:
    """The first page sets the widths. No cell is cut: a longer one pushes its line along."""
    template = ""
    for page in pages:
        lines = [[_cell(value) for value in _cells(row)] for row in page]
        if not template:
            lines.insert(0, list(columns))
            template = "  ".join(
                f"{{:{'>' if isinstance(sample, int | float) else '<'}{max(map(len, cells))}}}"
                for sample, cells in zip(_cells(page[0]), zip(*lines, strict=True), strict=True)
            )
        yield _encode("".join(template.format(*line).rstrip() + "\n" for line in lines))


def _cells(row: Row) -> Iterable[object]:
    return row.values() if isinstance(row, dict) else row


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else for_terminal(str(value))
