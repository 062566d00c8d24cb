"""Times and durations: as users type them, as feeds write them, and as the database holds them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from operator import attrgetter
from typing import Literal

from monitor.errors import UsageError

DateOrder = Literal["dmy", "mdy"]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)

_from_iso = datetime.fromisoformat

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DURATION = re.compile(
    r"(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)", re.I
)
_LONGEST = timedelta(days=36_500)

_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = range(30_000, 70_000)  # 1982 to 2091; as Unix times, all on 1 January 1970
_MISSING = {"", "-", "N/A", "#N/A", "NA", "NAN", "NAT", "NONE", "NULL"}
_MONTH_NAMES = (
    "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
# Hours from UTC. Names that mean several zones, such as CST, IST and BST, are left out.
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "JST": 9}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}

_X_STYLE = re.compile(r"[A-Z]{3} ([A-Z]{3}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{4}) (\d{4})")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.,]+(?:Z|[+-][\d:]+)?)?|\d{8}T\d+Z?")
_NUMBER = re.compile(r"\d+(?:\.\d+)?|\d\.\d{9,}E\+?\d\d?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
_YEAR_OR_MONTH = re.compile(r"(?:19|20)\d\d(?:\d\d)?")
_CLOCK = re.compile(
    r"(?:T|\bAT )?(?<!\d)(?<! \+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([AP])\.?M\b\.?)?"
    rf" ?(?:({'|'.join(_ZONES)})\b)? ?"
    # JavaScript and Go name the zone after its offset.
    r"(?:([+-])(\d\d?):?(\d\d)?\b(?: \(.*\)$| [A-Z]+$)?)?"
)
_DATE_PART = re.compile(r"(\d+|[^\W\d]+)(?:(?<=\d)(?:ST|ND|RD|TH)\b)?")
_WEEKDAY = re.compile(r"\b(?:MON|TUES?|WED(?:NES)?|THU(?:RS?)?|FRI|SAT(?:UR)?|SUN)(?:DAY)?\b")


class UnknownOrder(ValueError):
    """A date leaves open whether its day or its month is first, or goes against what was said."""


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
        return _in_utc(_from_iso(text.upper()), zone)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{text!r} is not a time: write it like 2027-01-02, 2027-01-02T09:00Z or 2h"
        ) from None


def to_text(moment: datetime) -> str:
    """The stored form, `2027-01-02T09:00:00.000Z`, which sorts and which SQLite can read."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(value: object, order: DateOrder | None = None) -> datetime | None:
    """A time as platforms, scripts and spreadsheets write it, in UTC. None for an empty value."""
    if isinstance(value, str):
        try:  # first the commonest spelling, which is also by far the fastest to read
            moment = _from_iso(value) if value[4:14:3] in ("--T:", "-- :") else None
        except ValueError:
            moment = None
        moment = moment or _from_text(value, order)
    elif type(value) is int or type(value) is float:
        moment = _from_number(value)
    elif value is None or isinstance(value, datetime):
        moment = value
    else:
        raise ValueError
    return moment if moment is None or moment.tzinfo is UTC else _in_utc(moment)


def parse_utc_times(values: Iterable[str]) -> list[datetime] | None:
    """What `parse_time` gives for each, far sooner, if all are ISO times in UTC."""
    moments = list(map(_from_iso, values))
    return moments if list(map(attrgetter("tzinfo"), moments)).count(UTC) == len(moments) else None


def _in_utc(moment: datetime, zone: tzinfo = UTC) -> datetime:
    """`combine` is far quicker than `replace`."""
    zoned = moment if moment.tzinfo else datetime.combine(moment, moment.time(), zone)
    return zoned.astimezone(UTC)


def _from_number(number: float) -> datetime:
    """Unix time in seconds or a smaller unit, 20270102, or a spreadsheet's count of days."""
    if 1e8 < number < 1e11:
        return datetime.fromtimestamp(number, UTC)
    if 3e11 <= number < 1e13:
        return EPOCH + MILLISECOND * number
    if compact := _COMPACT.fullmatch(str(number)):
        return _from_iso(f"{compact[1]}T{compact[2] or '00'}")
    if _YEAR_OR_MONTH.fullmatch(str(int(number))):
        raise ValueError
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for below, microseconds in ((1e11, 10**6), (1e14, 1000), (1e17, 1)):
        if number < below:
            return EPOCH + timedelta(microseconds=number * microseconds)
    return EPOCH + timedelta(microseconds=number // 1000)


@lru_cache(256)  # neighbours in a feed often share a time
def _from_text(value: str, order: DateOrder | None) -> datetime | None:
    if value.isdigit():
        return _from_number(int(value))
    text = " ".join(value.upper().split())
    if len(text) > 100:
        raise ValueError
    if text[:4].isdigit():
        with suppress(ValueError):  # Python reads `14.30` as a time too, so it needs a zone
            if (moment := _from_iso(text)).tzinfo is UTC or _ISO.fullmatch(text):
                return moment
    if found := _X_STYLE.fullmatch(text):
        month, day, clock, offset, year = found.groups()
        return _from_iso(f"{year}-{_MONTHS[month]:02}-{day}T{clock}{offset}")
    if _NUMBER.fullmatch(text):
        return _from_number(float(text))
    if text in _MISSING:
        return None
    if not (found := _CLOCK.search(text)):
        return datetime.combine(_date(text, order), time())
    day = _date(f"{text[: found.start()]} {text[found.end() :]}", order)
    hour, minute, second, fraction, half, zone, sign, zone_hours, zone_minutes = found.groups("")
    if half == "A" and int(hour) > 12:
        raise ValueError
    clock = time(
        int(hour) % 12 + 12 * (half == "P") if half else int(hour),
        int(minute),
        int(second or 0),
        int(fraction.ljust(6, "0")[:6]) if fraction else 0,
    )
    return datetime.combine(day, clock, _zone(zone, sign, zone_hours, zone_minutes))


@lru_cache(64)
def _zone(name: str, sign: str, hours: str, minutes: str) -> timezone:
    if sign:
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + (minutes or "0"))))
    return timezone(timedelta(hours=_ZONES.get(name, 0)))


@lru_cache(4096)
def _date(text: str, order: DateOrder | None) -> date:
    first, second, third = _DATE_PART.findall(_WEEKDAY.sub("", text))
    if len(first) == 4 and first.isdigit():
        return date(int(first), _MONTHS.get(second) or int(second), int(third))
    if len(third) not in (2, 4):
        raise ValueError
    year = int(third) if len(third) == 4 else 1970 + (int(third) - 70) % 100
    if first in _MONTHS:
        return date(year, _MONTHS[first], int(second))
    if second in _MONTHS:
        return date(year, _MONTHS[second], int(first))
    return _day_and_month(int(first), int(second), year, order)


def _day_and_month(first: int, second: int, year: int, order: DateOrder | None) -> date:
    readings = {"dmy": (second, first), "mdy": (first, second)}
    if max(first, second) > 12:
        evident = "dmy" if first > 12 else "mdy"
        day = date(year, *readings[evident])
        if order not in (None, evident):  # then the dates that fit both orders are being swapped
            raise UnknownOrder(
                f"does not fit --date-order {order}: pass --date-order {evident}, "
                "or correct the date if it is the odd one out"
            )
        return day
    day = date(year, *readings[order or "dmy"])
    if order is None and first != second:
        raise UnknownOrder(
            "may put the day or the month first: "
            "say which with --date-order dmy or --date-order mdy"
        )
    return day
