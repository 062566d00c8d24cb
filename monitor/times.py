"""Times and durations: as users type them, as feeds write them, and as the database holds them."""

import re
from collections.abc import Callable, Iterable, Set
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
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
_MISSING = {"", "-", "N/A", "#N/A", "NA", "NAN", "NAT", "NONE", "NULL", "<NA>"}
# Hours from UTC. Names that mean several zones, such as CST, IST and BST, are left out.
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "JST": 9}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.,]+(?:Z|[+-][\d:]+)?)?|\d{8}T\d+Z?")
_NUMBER = re.compile(r"\d+(?:\.\d+)?|\d\.\d{9,}E\+?\d\d?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
_YEAR_OR_MONTH = re.compile(r"(?:19|20)\d\d(?:\d\d)?")
_CLOCK = re.compile(
    r"(?<![\d+:])(?<! -)(\d\d?)(?::|(?:(?<=\d \d)|(?<=\d \d\d))\.)(\d\d)"  # 9:05, or a date's 9.05
    r"(?:[:.](\d\d)([.,]\d+)?)?(?![\d./])( ?[AP]\.?M\b\.?)?"
)
# dateutil takes GMT+2 to be behind UTC. JavaScript and Go name the zone after its offset.
_NOISE = re.compile(r"(?:GMT|UTC)(?=[+-])|(?<=[+-]\d{4}) (?:\(.*\)|[A-Z]+)$|\(UTC\)|·|(?<= )- ")
_DAY_AND_MONTH = re.compile(
    r"(?<![\d:/.-])(\d\d?)([-/. ]) ?(\d\d?)(?:\2|, ) ?(?:\d{4}|\d\d)(?![\d:])"
)
_SECONDS = {f":{n:02}": timedelta(seconds=n) for n in range(60)}
_MAY_BE_TIME = re.compile(r"(?:\D{0,20}+\d){3}.{0,60}")
_FILLERS = (datetime(2000, 1, 1), datetime(2004, 3, 2))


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


def is_missing(text: str) -> bool:
    """How tables spell an empty cell."""
    return len(text := text.strip()) < 5 and text.upper() in _MISSING


def looks_like_time(value: object, numbers: bool) -> bool:
    """A number counts only if `numbers`, and then only as a Unix time in this century."""
    if not _MAY_BE_TIME.fullmatch(str(value).strip()):  # dateutil takes long to refuse
        return False
    try:
        moment = ANY_TIMES.read(value)
    except UnknownOrder:
        return True
    except (ValueError, OverflowError, OSError):
        return False
    if moment and (not isinstance(value, str) or _NUMBER.fullmatch(value.strip())):
        return numbers and 2000 <= moment.year < 2100 and float(str(value)) > 1e7
    return moment is not None


class TimeReader:
    """Reads one file's times, as platforms, scripts and spreadsheets write them.

    Given a way to `look_ahead`, it lets the file's dates settle the order of day and month.
    """

    def __init__(
        self,
        order: DateOrder | None = None,
        pattern: str | None = None,
        look_ahead: Callable[[], Set[DateOrder]] | None = None,
    ) -> None:
        self._order, self.pattern, self._look_ahead = order, pattern, look_ahead
        self.orders: set[DateOrder] = set()  # that dates have shown so far
        self._remembered = lru_cache(256)(self._from_text)
        self._midnight = lru_cache(8192)(self._parse_day)

    def read(self, value: object) -> datetime | None:
        """In UTC, or None for an empty value."""
        if self.pattern and value is not None and not is_missing(text := str(value).strip()):
            moment: datetime | None = _by_pattern(text, self.pattern)
        elif isinstance(value, str):
            try:  # first the commonest spelling, which is also by far the fastest to read
                moment = _from_iso(value) if value[4:14:3] in ("--T:", "-- :") else None
            except ValueError:
                moment = None
            moment = moment or self._by_minute(value)
        elif type(value) is int or type(value) is float:
            moment = _from_number(value)
        elif value is None or isinstance(value, datetime):
            moment = value
        else:
            raise ValueError
        return moment if moment is None or moment.tzinfo is UTC else _in_utc(moment)

    def _by_minute(self, value: str) -> datetime | None:
        """Neighbours in a feed mostly differ in their seconds alone."""
        at = value.find(":") + 3
        if at > 3 and (seconds := _SECONDS.get(value[at : at + 3])):
            minute = self._remembered(f"{value[:at]}:00{value[at + 3 :]}")
            return minute and minute + seconds
        return self._remembered(value)

    def _from_text(self, value: str) -> datetime | None:
        """dateutil is slow, so it reads each day once, with a stand-in for the time of day."""
        if value.isdigit():
            return _from_number(int(value))
        if len(value) > 100:
            raise ValueError
        text = " ".join(value.upper().split())
        if text[:4].isdigit():
            with suppress(ValueError):  # Python reads `14.30` as 14:00:00.3, so it needs a zone
                if (moment := _from_iso(text)).tzinfo is UTC or _ISO.fullmatch(text):
                    return moment
        if not (clock := _CLOCK.search(text)):
            if _NUMBER.fullmatch(text):
                return _from_number(float(text))
            return None if text in _MISSING else self._midnight(text)
        hour, minute, second, fraction, half = clock.groups("")
        hours, minutes, seconds = int(hour), int(minute), int(second or 0)
        if hours > (12 if "A" in half else 23) or minutes > 59 or seconds > 59:
            raise ValueError
        seconds += 60 * minutes + 3600 * (hours % 12 + 12 * ("P" in half) if half else hours)
        midnight = self._midnight(f"{text[: clock.start()]}00:00{text[clock.end() :]}")
        return midnight + timedelta(0, seconds, int(fraction[1:7].ljust(6, "0")) if fraction else 0)

    def _parse_day(self, text: str) -> datetime:
        """dateutil fills in what is missing, so it is asked twice, with different fillers."""
        from dateutil.parser import parse

        numeric = _DAY_AND_MONTH.search(text := _NOISE.sub("", text))
        day_first = numeric is not None and int(numeric[1]) > 12
        first, second = (
            parse(text, default=f, dayfirst=day_first, tzinfos=_zone) for f in _FILLERS
        )
        if first != second or first.hour or first.minute:
            raise ValueError
        if numeric and self._order_of(int(numeric[1]), int(numeric[3])) == "dmy" and not day_first:
            first = first.replace(day=first.month, month=first.day)
        return _in_utc(first)

    def _order_of(self, first: int, second: int) -> DateOrder | None:
        if max(first, second) > 12:
            evident: DateOrder = "dmy" if first > 12 else "mdy"
            if self._order not in (None, evident):  # then dates that fit both are being swapped
                raise UnknownOrder(
                    f"does not fit the order {self._order}: pass --date-order {evident}, "
                    "or correct the date if it is the odd one out"
                )
            self.orders.add(evident)
            return evident
        if self._order is None and first != second:
            shown = (self.orders or self._look_ahead()) if self._look_ahead else set()
            if len(shown) != 1:
                raise UnknownOrder(
                    "may put the day or the month first: "
                    "say which with --date-order dmy or --date-order mdy"
                )
            (self._order,) = shown
        return self._order


ANY_TIMES = TimeReader()  # for values from no file in particular: it never settles an order


def parse_utc_times(values: Iterable[str]) -> list[datetime] | None:
    """What a `TimeReader` gives for each, far sooner, if all are ISO times in UTC."""
    moments = list(map(_from_iso, values))
    return moments if list(map(attrgetter("tzinfo"), moments)).count(UTC) == len(moments) else None


def _in_utc(moment: datetime, zone: tzinfo = UTC) -> datetime:
    """`combine` is far quicker than `replace`."""
    zoned = moment if moment.tzinfo else datetime.combine(moment, moment.time(), zone)
    return zoned.astimezone(UTC)


def _by_pattern(text: str, pattern: str) -> datetime:
    """A spreadsheet may have turned some of the column's cells into real times."""
    try:
        return datetime.strptime(text, pattern)
    except ValueError:
        if not _ISO.fullmatch(text):
            raise
        return _from_iso(text)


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


def _zone(name: str | None, offset: int | None) -> timezone:
    if offset is None and name and name not in _ZONES:
        raise ValueError
    return timezone(timedelta(seconds=3600 * _ZONES[name or "Z"] if offset is None else offset))
