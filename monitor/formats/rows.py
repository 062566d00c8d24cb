"""Turns a table's rows into events."""

from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Any

from monitor.escaping import unguard_cell
from monitor.formats import plain
from monitor.formats.decoder import Origin
from monitor.formats.fields import Fields, is_export
from monitor.formats.parsing import Malformed
from monitor.records import Event


class RowDecoder:
    def __init__(self, header: Sequence[str], fields: Fields) -> None:
        self._row = plain.row_type(header, fields)
        self._order = fields.date_order
        self._guarded = is_export(header)

    def decode_all(self, rows: Sequence[Sequence[str] | Malformed], origin: Origin) -> list[Event]:
        """One event for each row. A Malformed stands for a row that could not be split."""
        events: list[Event] = []
        remaining: Iterable[Any] = iter(rows)
        if self._guarded:
            remaining = map(_unguard, remaining)
        while len(events) < len(rows):
            typed = starmap(self._row, remaining)
            number = origin.count + len(events)
            try:
                events.extend(plain.to_events(typed, origin.id_prefix, number, self._order))
            except Malformed as error:
                events.append(origin.reject(len(events), error))
            except TypeError:
                if not isinstance(broken := rows[len(events)], Malformed):
                    raise
                events.append(origin.reject(len(events), broken))
        origin.count += len(events)
        return events


def _unguard(row: Sequence[str]) -> list[str]:
    return [unguard_cell(cell) if cell[:1] == "'" or "\\" in cell else cell for cell in row]
