"""Cuts a range into periods that follow a time zone's clock."""

from bisect import bisect_left, bisect_right
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from monitor.errors import UsageError

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
MAX_PERIODS = 100_000
MONDAY = datetime(1970, 1, 5)  # periods are counted from here, on the zone's own clock
ROUND_LENGTHS = (
    *(count * MINUTE for count in (1, 5, 15, 30)),
    *(count * HOUR for count in (1, 3, 6, 12)),
    *(count * DAY for count in (1, 7, 28, 364)),
)


def parse_zone(name: str) -> tzinfo:
    """Reads `Europe/Paris` in any letter case, or an offset such as `+05:30`."""
    name = str(name).strip()
    try:
        if name.upper() == "UTC":
            return UTC
        if name.startswith(("+", "-")):
            return datetime.fromisoformat(f"2000-01-01T00:00{name}").tzinfo or UTC
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        for known in available_timezones():
            if known.casefold() == name.replace(" ", "_").casefold():
                return ZoneInfo(known)
    raise UsageError(f"{name!r} is not a time zone: write it like Europe/Paris, UTC or +05:30")


def fitting_length(start: datetime, end: datetime, most: int) -> timedelta:
    """The shortest round length that cuts the range into about `most` periods or fewer."""
    least = (end - start) / most
    longest = ROUND_LENGTHS[-1]
    return next((size for size in ROUND_LENGTHS if size >= least), -(-least // longest) * longest)


def period_edges(start: datetime, end: datetime, every: timedelta, zone: tzinfo) -> list[datetime]:
    """In UTC, from the start of the period that holds `start` to the end of the last.

    A day runs from midnight to midnight, however long it is. An hour that the clock repeats is
    two periods.
    """
    if every % MINUTE:
        raise UsageError("a period is a whole number of minutes: write it like 1m, 15m, 1h or 1d")
    if (count := (end - start) // every) > MAX_PERIODS:
        raise UsageError(
            f"{start:%Y-%m-%d} to {end:%Y-%m-%d} is {count:,} periods, and the limit is"
            f" {MAX_PERIODS:,}: ask for longer periods, or give --since and --until"
        )
    folds = (0,) if HOUR % every else (0, 1)
    try:
        # The margin reaches across a change of the clock.
        first = (start.astimezone(zone).replace(tzinfo=None) - 2 * HOUR - MONDAY) // every
        last = (end.astimezone(zone).replace(tzinfo=None) + 2 * HOUR - MONDAY) // every + 1
        clock = [MONDAY + number * every for number in range(first, last + 1)]
        edges = sorted(
            {time.replace(tzinfo=zone, fold=f).astimezone(UTC) for time in clock for f in folds}
        )
    except OverflowError:
        raise UsageError("the range is at the calendar's end: give --since and --until") from None
    return edges[bisect_right(edges, start) - 1 : bisect_left(edges, end) + 1]
