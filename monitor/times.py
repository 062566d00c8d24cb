"""Times and durations as users type them, and times as the database holds them."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from monitor.errors import UsageError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DURATION = re.compile(
    r"(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)", re.I
)
_LONGEST = timedelta(days=36_500)


def parse_duration(text: str) -> timedelta:
    """Reads `90s`, `10m`, `2h`, `30d` or `1w`."""
    if found := _DURATION.fullmatch(text.strip()):
        unit = timedelta(**{_UNITS[found[2][0].lower()]: 1})
        if 0 < float(found[1]) <= _LONGEST / unit:
            return float(found[1]) * unit
    raise UsageError(f"{text!r} is not a duration: write it like 90s, 10m, 2h, 30d or 1w")


def parse_moment(text: str, zone: tzinfo = UTC) -> datetime:
    """Reads a date, an ISO time, or a duration before now. A time with no offset is in `zone`."""
    text = text.strip()
    if _DURATION.fullmatch(text):
        return datetime.now(UTC) - parse_duration(text)
    try:
        moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{text!r} is not a time: write it like 2027-01-02, 2027-01-02T09:00Z or 2h"
        ) from None


def to_text(moment: datetime) -> str:
    """The stored form, `2027-01-02T09:00:00.000Z`, which sorts and which SQLite can read."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
