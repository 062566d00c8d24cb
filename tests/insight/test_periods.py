from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.errors import UsageError
from monitor.insight.periods import DAY, HOUR, MINUTE, fitting_length, parse_zone, period_edges

PARIS = ZoneInfo("Europe/Paris")
ZONES = ["UTC", "Europe/Paris", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Havana"]


def edges(start, end, every, zone=PARIS):
    start, end = (
        datetime.fromisoformat(t).replace(tzinfo=zone).astimezone(UTC) for t in (start, end)
    )
    return period_edges(start, end, every, zone)


@pytest.mark.parametrize(("day", "hours"), [("2026-03-29", 23), ("2026-10-25", 25)])
def test_a_day_follows_the_clock_when_it_changes(day, hours):
    start, end = edges(f"{day}T10:00", f"{day}T11:00", DAY)
    assert start.astimezone(PARIS).isoformat().startswith(f"{day}T00:00")
    assert end - start == hours * HOUR
    assert period_edges(start, end, HOUR, PARIS) == [start + n * HOUR for n in range(hours + 1)]


def test_weeks_start_on_monday_and_hours_on_the_zones_hour():
    assert edges("2027-01-02", "2027-01-03", 7 * DAY)[0] == datetime(2026, 12, 28, tzinfo=PARIS)
    assert edges("2027-01-02T09:10", "2027-01-02T09:20", HOUR, parse_zone("asia/kolkata")) == [
        datetime(2027, 1, 2, hour, 30, tzinfo=UTC) for hour in (3, 4)
    ]


@given(
    st.sampled_from([(3, 8), (3, 29), (4, 4), (10, 3), (10, 25), (11, 1)]),
    st.integers(-900, 1500),
    st.integers(1, 2000),
    st.sampled_from([1, 7, 15, 45, 60, 90, 360, 1440, 10_080]),
    st.sampled_from(ZONES),
)
def test_periods_just_cover_the_range(change, offset, length, every, zone):
    start = datetime(2026, *change, tzinfo=UTC) + offset * MINUTE
    end = start + length * MINUTE
    found = period_edges(start, end, every * MINUTE, ZoneInfo(zone))
    assert found[0] <= start < found[1]
    assert found[-2] < end <= found[-1]
    assert all(timedelta() < b - a <= every * MINUTE + HOUR for a, b in pairwise(found))


@pytest.mark.parametrize(
    ("start", "every", "cause"),
    [
        ("2026-12-01", timedelta(seconds=90), "whole number of minutes"),
        ("1970-01-01", HOUR, "the limit is 100,000"),
        ("0001-01-01", 3640 * DAY, "calendar"),
    ],
)
def test_what_cannot_be_cut_is_refused(start, every, cause):
    with pytest.raises(UsageError, match=cause):
        edges(start, "2027-01-01", every, UTC)


def test_zones_as_people_type_them():
    assert parse_zone("america/new york") == ZoneInfo("America/New_York")
    assert parse_zone("-03:30").utcoffset(None) == -210 * MINUTE
    for name in ("Mars/Base", "", "../etc", "+99", "Europe"):
        with pytest.raises(UsageError, match="not a time zone"):
            parse_zone(name)


def test_a_fitting_length_is_round():
    start = datetime(2027, 1, 1, tzinfo=UTC)
    assert fitting_length(start, start + DAY, 100) == 15 * MINUTE
    assert fitting_length(start, start + 3640 * DAY, 5) == 728 * DAY
