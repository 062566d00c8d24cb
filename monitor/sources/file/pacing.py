"""Plays a feed back by its posts' own times."""

import logging
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from threading import Event

from monitor.records import Batch, Post

MAX_AGE = 0.1  # seconds that a batch stays open for more
_LONG_WAIT = 30

log = logging.getLogger(__name__)


def pace(records: Iterable[Batch | None], speed: float, stop: Event) -> Iterator[Batch]:
    """Joins batches of one record each as they fall due. Late and undated ones are due at once."""
    first: datetime | None = None
    started = opened = 0.0
    batch: Batch | None = None
    try:
        for record in records:
            wait = 0.0
            if record and (moment := _earliest(record)):
                if first is None:
                    first, started = moment, time.monotonic()
                wait = started + (moment - first).total_seconds() / speed - time.monotonic()
            if batch and (record is None or time.monotonic() + max(wait, 0) > opened + MAX_AGE):
                due, batch = batch, None
                yield due
            if wait > 0 and _sleep(time.monotonic() + wait, stop):
                break
            if batch and record:
                batch.events += record.events
                batch.checkpoint.positions |= record.checkpoint.positions
                batch.checkpoint.bytes_read += record.checkpoint.bytes_read
            elif record:
                batch, opened = record, time.monotonic()
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _earliest(record: Batch) -> datetime | None:
    times = [event.created_at for event in record.events if isinstance(event, Post)]
    return min(filter(None, times), default=None)


def _sleep(until: float, stop: Event) -> bool:
    """Whether it was cut short by a stop."""
    if (wait := until - time.monotonic()) > _LONG_WAIT:
        log.info("the next post is due in %s s: a higher --speed brings it sooner", f"{wait:,.0f}")
    while (wait := until - time.monotonic()) > 0:
        if stop.wait(min(wait, 3600)):
            return True
    return False
