"""Plays a feed back by its posts' own times."""

import logging
import time
from collections.abc import Iterable, Iterator
from threading import Event

from monitor.records import Batch, Post

_LONG_WAIT = 30

log = logging.getLogger(__name__)


def pace(batches: Iterable[Batch | None], speed: float | None, stop: Event) -> Iterator[Batch]:
    """Gives batches of one record each as they fall due. Late and undated ones are due at once."""
    first, started = None, 0.0
    for batch in filter(None, batches):
        times = (event.created_at for event in batch.events if isinstance(event, Post))
        if speed and (moment := min(filter(None, times), default=None)):
            if first is None:
                first, started = moment, time.monotonic()
            due = started + (moment - first).total_seconds() / speed
            if (wait := due - time.monotonic()) > _LONG_WAIT:
                log.info(
                    f"the next post is due in {wait:,.0f} s: a higher --speed brings it sooner"
                )
            while (wait := due - time.monotonic()) > 0:
                if stop.wait(min(wait, 3600)):
                    return
        yield batch
