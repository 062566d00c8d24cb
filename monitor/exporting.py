"""Rows as the bytes of a file: CSV, JSON lines, an Excel workbook or Parquet."""

import csv
import io
import logging
import pickle
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import partial
from itertools import chain, islice
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, TypeVar

import msgspec

from monitor.errors import MonitorError
from monitor.escaping import for_csv, for_json_lines

T = TypeVar("T")
Row = Sequence[object] | dict[str, object]  # a dict has the columns as keys, in order
Pages = Iterable[Sequence[Row]]

PAGE_ROWS = 1000
MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
SHEET_ROWS = 1_048_575  # under the header; the rest go on to another sheet
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_EXACT_IN_EXCEL = 10**15
_GROUP_ROWS = 50_000

log = logging.getLogger(__name__)


def render(form: str, columns: Sequence[str], pages: Pages) -> Iterator[bytes]:
    """Streams the text formats. The others are built on disk, and come once all rows are in."""
    if form == "csv":
        return (for_csv(map(cells_of, page)).encode() for page in chain([[columns]], pages))
    columns = columns if form == "xlsx" else distinct(columns)
    if form == "jsonl":
        return _jsonl(columns, pages)
    rows = map(cells_of, chain.from_iterable(pages))
    return _built(partial({"xlsx": _workbook, "parquet": _parquet}[form], columns, rows))


def as_own_csv(
    columns: Sequence[str], pages: Pages, separator: str, marked: bool
) -> Iterator[bytes]:
    """For giving users their own CSV file back, with no cell altered.

    Unless it is `marked` as UTF-8, Excel garbles its accents.
    """
    yield BOM_UTF8 * marked
    for page in chain([[columns]], pages):
        yield csv_bytes(map(cells_of, page), separator)


def csv_bytes(rows: Iterable[Iterable[object]], separator: str = ",") -> bytes:
    csv.writer(lines := io.StringIO(), delimiter=separator).writerows(rows)
    return lines.getvalue().encode(errors="surrogateescape")


def save(chunks: Iterable[bytes], path: Path) -> None:
    """A failure leaves the file as it was. The chunks may be made from that very file."""
    path = path.expanduser()
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as file:
                file.writelines(chunks)
            return
        path = path.resolve()
        if path.exists():
            with path.open("rb") as file:
                if file.read(16) == b"SQLite format 3\0":
                    raise MonitorError(f"{path} is a database: name another file with --output")
        with TemporaryDirectory(dir=path.parent, prefix=".monitor-") as scratch:
            with (draft := Path(scratch, "draft")).open("wb") as file:
                file.writelines(chunks)
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)
    except OSError as error:
        raise MonitorError(f"cannot write {path}: {error.strerror}") from None


def paged(rows: Iterable[T], size: int = PAGE_ROWS) -> Iterator[list[T]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, size)), [])


def distinct(columns: Sequence[str]) -> list[str]:
    """For use as keys: a second `note` becomes `note.1`, as in pandas."""
    names: dict[str, int] = {}
    for name in columns:
        key = name
        while key in names:
            names[name] += 1
            key = f"{name}.{names[name]}"
        names[key] = 0
    return list(names)


def cells_of(row: Row) -> Iterable[object]:
    return row.values() if isinstance(row, dict) else row


def as_text(value: object) -> str:
    """A list or an object is written as JSON."""
    if isinstance(value, list | tuple | dict):
        return msgspec.json.encode(value, enc_hook=str).decode()
    return str(value)


def load_pyarrow() -> Any:
    try:
        import pyarrow.csv
        import pyarrow.parquet
    except ImportError:
        raise MonitorError(
            "Parquet needs the `parquet` extra: pip install '.[parquet]' in the project's folder"
        ) from None
    return pyarrow


def _jsonl(columns: Sequence[str], pages: Pages) -> Iterator[bytes]:
    encoder = msgspec.json.Encoder(enc_hook=str)
    for page in filter(None, pages):
        if not isinstance(page[0], dict):
            page = [dict(zip(columns, row, strict=False)) for row in page]
        yield for_json_lines(encoder.encode_lines(page))


def _built(write: Callable[[IO[bytes]], None]) -> Iterator[bytes]:
    with TemporaryFile() as file:
        write(file)
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")


def _workbook(columns: Sequence[str], rows: Iterator[Iterable[object]], file: IO[bytes]) -> None:
    """A text cell is never a formula, so it needs no apostrophe."""
    from xlsxwriter import Workbook

    if len(columns) > _SHEET_COLUMNS:
        raise MonitorError(f"a workbook holds {_SHEET_COLUMNS:,} columns: use another --format")
    cut = 0
    options = {"constant_memory": True, "use_zip64": True, "default_date_format": "yyyy-mm-dd"}
    with TemporaryDirectory() as scratch, Workbook(file, options | {"tmpdir": scratch}) as book:
        timed = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        first = list(islice(rows, 1))
        while first or not book.worksheets():
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(columns) - 1, 18)
            for y, row in enumerate(chain([columns], first, islice(rows, SHEET_ROWS - 1))):
                for x, value in enumerate(row):
                    if value is None or value == "":
                        continue
                    if type(value) is not str and _is_exact(value):
                        sheet.write(y, x, value)
                    elif isinstance(value, datetime):
                        utc = value.astimezone(UTC) if value.tzinfo else value
                        sheet.write_datetime(y, x, utc.replace(tzinfo=None), timed)
                    else:
                        cut += len(text := as_text(value)) > _CELL_CHARACTERS
                        _write_text(sheet, y, x, text)
            first = list(islice(rows, 1))
    if cut:
        log.warning(f"{cut:,} cell(s) were cut to Excel's {_CELL_CHARACTERS:,} characters")


def _is_exact(value: object) -> bool:
    """Whether Excel has a type that keeps it. It would round a long id."""
    if isinstance(value, float):
        return isfinite(value)
    return abs(value) < _EXACT_IN_EXCEL if isinstance(value, int) else type(value) is date


def _write_text(sheet: Any, y: int, x: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy it in as XML
        sheet.write_rich_string(y, x, text[0], text[1], text[2:_CELL_CHARACTERS])
    else:
        sheet.write_string(y, x, text)


def _parquet(columns: Sequence[str], rows: Iterator[Iterable[object]], file: IO[bytes]) -> None:
    """A column's type is known only after its last row, so the rows wait on disk."""
    arrow = load_pyarrow()
    schemas = [[arrow.schema([("", arrow.null())])] for _ in columns]

    def type_of(values: Sequence[object]) -> Any:
        try:
            return arrow.array(values).type
        except (arrow.ArrowException, OverflowError):
            return arrow.string()

    def common(found: list[Any]) -> Any:
        try:
            return arrow.unify_schemas(found, promote_options="permissive").types[0]
        except arrow.ArrowException:
            return arrow.string()

    with TemporaryFile() as waiting:
        for page in paged(rows, _GROUP_ROWS):
            pickle.dump(group := list(zip(*page, strict=True)), waiting)
            for found, values in zip(schemas, group, strict=True):
                found.append(arrow.schema([("", type_of(values))]))
        end = waiting.tell()
        waiting.seek(0)
        schema = arrow.schema(zip(columns, map(common, schemas), strict=True))
        with arrow.parquet.ParquetWriter(file, schema) as writer:
            while waiting.tell() < end:
                arrays = [
                    [v if v is None or type(v) is str else as_text(v) for v in values]
                    if kind == arrow.string()
                    else values
                    for values, kind in zip(pickle.load(waiting), schema.types, strict=True)
                ]
                writer.write_table(arrow.table(arrays, schema=schema))
