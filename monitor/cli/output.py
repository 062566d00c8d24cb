"""Data goes to standard output and everything else to standard error, with posts kept inert."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from monitor.cli.options import OutputFormat
from monitor.errors import UsageError
from monitor.escaping import for_terminal
from monitor.exporting import Pages, cells_of, paged, render, save
from monitor.exporting import Row as Row

_ENDINGS = {f".{form}": form for form in OutputFormat}
_ENDINGS |= {".txt": OutputFormat.TABLE, ".ndjson": OutputFormat.JSONL}


class LogFormatter(logging.Formatter):
    """One line per event. It has no time, as journald adds its own."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno <= logging.INFO else f"{record.levelname.lower()}: "
        return level + for_terminal(record.message)


def say(message: str = "") -> None:
    """Tells the user something, on one line that keeps its indent."""
    indent = " " * (len(message) - len(message.lstrip(" ")))
    print(indent + for_terminal(message), file=sys.stderr)


def output_format(form: OutputFormat, output: Path | None) -> OutputFormat:
    """A file's name decides, unless --format does."""
    if form is not OutputFormat.TABLE or output is None:
        return form
    if (ending := output.suffix.lower()) not in _ENDINGS:
        raise UsageError(
            f"cannot tell a format from {output.name}: end it in .csv, .jsonl, .xlsx or .parquet, "
            "or add --format"
        )
    return _ENDINGS[ending]


def write_rows(
    columns: Sequence[str], rows: Iterable[Row], form: OutputFormat, output: Path | None = None
) -> int:
    """Streams the rows, and returns how many there were."""
    return write_pages(columns, paged(rows), form, output)


def write_pages(
    columns: Sequence[str], pages: Pages, form: OutputFormat, output: Path | None = None
) -> int:
    """Writes each page of rows as soon as it comes, and returns how many rows there were."""
    count = 0

    def counted() -> Iterator[Sequence[Row]]:
        nonlocal count
        for page in filter(None, pages):
            count += len(page)
            yield page

    form = output_format(form, output)
    if form in (OutputFormat.XLSX, OutputFormat.PARQUET) and not output and sys.stdout.isatty():
        raise UsageError(f"--format {form} is not text: name a file with --output")
    is_table = form is OutputFormat.TABLE
    chunks = _table(columns, counted()) if is_table else render(form, columns, counted())
    if output:
        save(chunks, output)
    else:
        _write(chunks)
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


def _table(columns: Sequence[str], pages: Iterator[Sequence[Row]]) -> Iterator[bytes]:
    """The first page sets the widths. No cell is cut: a longer one pushes its line along."""
    template = ""
    for page in pages:
        lines = [[_cell(value) for value in cells_of(row)] for row in page]
        if not template:
            lines.insert(0, list(columns))
            template = "  ".join(
                f"{{:{'>' if isinstance(sample, int | float) else '<'}{max(map(len, cells))}}}"
                for sample, cells in zip(cells_of(page[0]), zip(*lines, strict=True), strict=True)
            )
        yield _encode("".join(template.format(*line).rstrip() + "\n" for line in lines))


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else for_terminal(str(value))
