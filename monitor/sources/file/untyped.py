"""A file's records as dictionaries, for readers that want more than posts."""

from collections.abc import Collection, Iterator
from threading import Event
from typing import Any

import msgspec
from msgspec.structs import astuple

from monitor.errors import MonitorError
from monitor.formats.decoder import open_object
from monitor.formats.fields import normalise
from monitor.formats.parsing import Malformed, parse
from monitor.sources.file.chunks import Layout
from monitor.sources.file.listing import display_name
from monitor.sources.file.opening import open_blocks
from monitor.sources.file.options import FileOptions
from monitor.sources.file.scanner import Scanner
from monitor.sources.file.table import Table

_OBJECT = msgspec.json.Decoder(dict[str, Any])


def read_records(
    path: str, header: Collection[str], encoding: str | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record with its line, under normalised keys. A table has a column named in `header`."""
    name = display_name(path)
    options = FileOptions(encoding=encoding, time_field="")  # so that every cell stays a string
    wanted = [normalise(column) for column in header]
    with open_blocks(path, options, Event()) as (blocks, _):
        scanner = Scanner(blocks, name)
        while not (layout := scanner.find_layout(options, wanted)):
            pass
        for chunk in filter(None, scanner.chunks(layout)):
            for index, record in enumerate(chunk.records):
                line = scanner.lines + chunk.line_of(index) + 1
                try:
                    if values := _values(record, layout):
                        yield line, {normalise(key): value for key, value in values.items()}
                except Malformed as error:
                    raise MonitorError(f"{name}:{line}: {error}") from None
            scanner.pass_over(chunk)


def _values(record: Any, layout: Layout) -> dict[str, Any]:
    if isinstance(record, Malformed):
        raise record
    if isinstance(layout, Table):
        return dict(zip(layout.header.names, astuple(record), strict=True))
    return parse(_OBJECT, open_object(text)[0]) if (text := bytes(record).strip()) else {}
