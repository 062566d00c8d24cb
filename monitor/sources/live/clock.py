"""The time that sources go by. Tests pass one that needs no waiting."""

from datetime import UTC, datetime
from threading import Event

LONGEST_NAP = 30.0  # seconds; timers stand still while a laptop sleeps, and the date does not


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def wait_until(self, moment: datetime, stop: Event) -> None:
        while (left := (moment - self.now()).total_seconds()) > 0:
            if stop.wait(min(left, LONGEST_NAP)):
                return
