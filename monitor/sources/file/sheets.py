"""Workbooks and Parquet files. A small one can unpack to any size, so a process apart reads it."""

import io
import logging
import os
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any

from monitor.errors import MonitorError
from monitor.escaping import for_csv
from monitor.exporting import csv_bytes, load_pyarrow, paged
from monitor.formats.fields import USUAL_NAMES, is_export, normalise

MAX_UNPACKED = 1 << 30  # bytes of a workbook's XML
MAX_MEMORY = 2 << 30
_ROWS = 1000
_TOO_BIG = "is too large to unpack (the limit is {}): split it, or save it as CSV"

log = logging.getLogger(__name__)

Page = Sequence[Sequence[Any]]


def is_sheet(file: BufferedReader) -> bool:
    if file.peek(4).startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file.name) as archive:
            return any(name.startswith(("xl/", "content.xml")) for name in archive.namelist())
    return file.peek(4).startswith((b"PAR1\x15", b"\xd0\xcf\x11\xe0"))


def read_sheet(path: str, name: str, sheet: str | None, as_csv: bool) -> Generator[Any, None, None]:
    """Pages of rows from the top, or the same as blocks of CSV."""
    script = f"from {__name__} import unpack; unpack()"
    command = [sys.executable, "-P", "-c", script, path, sheet or "", "csv" * as_csv]
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, process_group=0, **pipes) as child:
        try:
            while (item := pickle.load(child.stdout)) is not None:  # type: ignore[arg-type]
                if isinstance(item, MonitorError):
                    raise MonitorError(f"{name} {item}")
                if isinstance(item, str):
                    log.warning("%s: %s", name, item)
                else:
                    yield item
        except (EOFError, pickle.UnpicklingError):
            raise MonitorError(f"{name} {_TOO_BIG.format('2 GB of memory')}") from None
        finally:
            child.kill()


def unpack() -> None:
    """The process apart. It sends pages and warnings, then an error or None."""
    path, sheet, as_csv = sys.argv[1:]
    os.environ |= {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    out, failure, ours = sys.stdout.buffer, None, None
    try:
        with Path(path).open("rb") as file:
            is_parquet = file.peek(4).startswith(b"PAR1")
            for page in _parquet(file, bool(as_csv)) if is_parquet else _workbook(file, sheet):
                if isinstance(page, str | bytes) or not as_csv:
                    pickle.dump(page, out)
                    continue
                ours = is_export(list(map(str, page[0]))) if ours is None else ours
                pickle.dump(for_csv(page).encode() if ours else csv_bytes(page), out)
    except MemoryError:
        return
    except Exception as error:  # each library has classes of its own
        cause = "cannot be read: {}" if type(error) is not OverflowError else _TOO_BIG
        failure = MonitorError(cause.format(error))
    pickle.dump(failure, out)


def _parquet(file: BufferedReader, as_csv: bool) -> Iterator[Page | bytes]:
    """An object's keys become columns, named like `author.handle`."""
    arrow = load_pyarrow()
    parquet = arrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)

    def flat(table: Any) -> Any:
        nested = any(map(arrow.types.is_struct, table.schema.types))
        return flat(table.flatten()) if nested else table

    def as_text(column: Any) -> Any:
        with suppress(arrow.ArrowException):
            if not arrow.types.is_floating(column.type):  # Arrow spells large ones as if rounded
                return column.cast("string")
        return arrow.array([v if v is None else str(v) for v in column.to_pylist()], "string")

    yield [names := flat(parquet.schema_arrow.empty_table()).column_names]
    by_arrow = as_csv and not is_export(names)  # which is many times as fast
    rows_only = arrow.csv.WriteOptions(include_header=False)
    for batch in parquet.iter_batches(_ROWS, use_threads=False):
        columns = flat(arrow.table(batch)).columns
        if by_arrow:
            texts = arrow.table(list(map(as_text, columns)), names)
            arrow.csv.write_csv(texts, block := io.BytesIO(), rows_only)
            yield block.getvalue()
        else:
            yield list(zip(*(column.to_pylist() for column in columns), strict=True))


def _workbook(file: BufferedReader, wanted: str) -> Iterator[Page | str]:
    """The first sheet with a column of text, and those that go on under the same first row."""
    from python_calamine import CalamineWorkbook

    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise OverflowError("1 GB")
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    names = [sheet.name for sheet in book.sheets_metadata if "WorkSheet" in str(sheet.typ)]
    chosen = [name for name in names if normalise(name) == normalise(wanted) or not wanted]
    if not chosen:
        raise ValueError(f"it has no sheet {wanted!r}, only {', '.join(map(repr, names))}")
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen]
    tops = {sheet: sheet.to_python(nrows=50) for sheet in sheets if sheet.height}

    def promise(sheet: Any) -> tuple[bool, int]:
        words = {normalise(str(cell)[:40]) for cell in chain(*tops[sheet])}
        return not words.isdisjoint(USUAL_NAMES["text"]), sheet.height

    best = max(tops, key=promise, default=None)
    read = [sheet for sheet in tops if best and tops[sheet][0] == tops[best][0]]
    if others := [repr(sheet.name) for sheet in tops if sheet not in read]:
        yield f"reading the sheet {read[0].name!r}; --sheet reads {' or '.join(others)}"
    for sheet in read:
        yield from paged((list(map(_whole, row)) for row in sheet.iter_rows()), _ROWS)


def _whole(cell: object) -> object:
    """Excel holds every number as a float, to fifteen digits."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e15 else cell
