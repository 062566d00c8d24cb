"""A DataFrame is read as the CSV file that it would be saved as, and dicts as JSON lines."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from itertools import islice
from numbers import Integral
from threading import Event
from typing import Any

import msgspec

from monitor.records import Batch
from monitor.sources.file.options import FileOptions
from monitor.sources.file.pacing import pace
from monitor.sources.file.reader import read_stream
from monitor.sources.file.streams import Stopped, until

_ROWS = 5000
_PACED_ROWS = 100
_JSON_TYPES = frozenset({str, int, bool, list, tuple, dict, type(None)})
_MISSING = ("nan", "NaT", "<NA>")


def read_memory(source: Iterable[Any], options: FileOptions, stop: Event) -> Iterator[Batch]:
    size = _PACED_ROWS if options.speed else _ROWS
    name = "the DataFrame" if is_frame(source) else "the source"

    def blocks() -> Iterator[bytes]:
        return until(stop, (_as_csv if is_frame(source) else _as_json)(source, size))

    options = msgspec.structs.replace(options, encoding="utf-8")
    batches = read_stream(blocks(), name, options, blocks if isinstance(source, Sized) else None)
    with suppress(Stopped):
        yield from pace(batches, options.speed, stop)


def is_frame(source: object) -> bool:
    return hasattr(source, "columns") and hasattr(source, "to_csv")


def _as_csv(frame: Any, size: int) -> Iterator[bytes]:
    index = any(frame.index.names)  # a named index may hold the ids or the times
    for start in range(0, len(frame) or 1, size):
        rows = frame.iloc[start : start + size]
        text = rows.to_csv(index=index, header=not start, lineterminator="\r\n")
        yield text.encode(errors="surrogatepass")


def _as_json(source: Iterable[object], size: int) -> Iterator[bytes]:
    records = iter(source)
    while True:
        lines: list[bytes] = []
        try:
            lines.extend(map(_as_line, islice(records, size)))
        finally:  # what came before a failure or an interrupt is still stored
            yield b"".join(lines)
        if len(lines) < size:
            return


def _as_line(record: object) -> bytes:
    if isinstance(record, Mapping):
        record = {str(k): v if type(v) in _JSON_TYPES else _as_cell(v) for k, v in record.items()}
    try:
        return msgspec.json.encode(record, enc_hook=_as_cell) + b"\n"
    except (UnicodeError, TypeError):  # such as a lone surrogate, which the reader will report
        return json.dumps(record, default=_as_cell, skipkeys=True).encode() + b"\n"


def _as_cell(value: object) -> object:
    """What a table would hold for a float, a time, or a value from numpy or pandas."""
    if isinstance(value, Integral):
        return int(value)
    return None if (text := str(value)) in _MISSING else text
