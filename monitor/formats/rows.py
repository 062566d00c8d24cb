"""Turns a table's rows into events."""

from collections.abc import Sequence

from msgspec import Struct

from monitor.formats import plain
from monitor.formats.decoder import Origin
from monitor.formats.fields import Fields
from monitor.formats.parsing import Malformed
from monitor.records import Event


class RowDecoder(Struct):
    fields: Fields

    def decode_all(self, rows: Sequence[Struct | Malformed], origin: Origin) -> list[Event]:
        """One event for each row of `plain.row_type`. A Malformed stands for a broken row."""
        events: list[Event] = []
        remaining, order = iter(rows), self.fields.date_order
        while len(events) < len(rows):
            number = origin.count + len(events)
            try:
                events.extend(plain.to_events(remaining, origin.id_prefix, number, order))
            except Malformed as error:
                events.append(origin.reject(len(events), error))
            except AttributeError:  # cheaper than checking every row's type
                if not isinstance(broken := rows[len(events)], Malformed):
                    raise
                events.append(origin.reject(len(events), broken))
        origin.count += len(events)
        return events
