from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.formats.parsing import Malformed, Misread, read_time
from monitor.times import TimeReader

MOMENT = datetime(2027, 1, 25, 14, 30, tzinfo=UTC)
SECONDS = int(MOMENT.timestamp())


@pytest.mark.parametrize(
    "value",
    [
        *("2027-01-25T14:30:00Z", "2027-01-25t14:30:00.000z", " 2027-01-25 14:30 "),
        *("2027-01-25 14:30:00", "2027-01-25T20:00:00+05:30", "2027-01-25 09:30:00 -0500"),
        *("2027-01-25 14:30:00 UTC", "2027-01-25 09:30 EST", "2027-01-25 16:30 GMT+2"),
        "Mon Jan 25 2027 15:30:00 GMT+0100 (Central European Standard Time)",
        *("2027-01-25 20:00:00 +0530 IST", "25/01/2027 11:00 -03:30"),
        *("Mon Jan 25 14:30:00 +0000 2027", "Mon, 25 Jan 2027 15:30:00 +0100"),
        *("January 25th, 2027 at 2:30 PM", "25-Jan-27 14:30", "2:30 PM · Jan 25, 2027"),
        *("2027/1/25 14:30", "25.01.2027 14:30", "25/01/2027 14:30", "1/25/27 2:30 p.m."),
        *("20270125T143000Z", "20270125143000", "202701251430", "46412.604166667"),
        *("2027-01-25 14.30", "25-01-2027 14.30", "25.01.2027 14.30.00", "25/01/2027 2.30 PM"),
        *("25-Jan-2027 02:30PM", "Jan 25, 2027 - 14:30", "Mon Jan 25 06:30:00 PST 2027"),
        *(
            "25.01.27, 14:30",
            "2027.01.25 14:30",
            "2027-01-25 14:30 +0000",
            "2027-01-25T14:30:00,0Z",
        ),
        *(SECONDS, float(SECONDS), str(SECONDS), f"{SECONDS}.0"),
        *(SECONDS * 10**3, str(SECONDS * 10**3), SECONDS * 10**6, SECONDS * 10**9),
    ],
)
def test_every_spelling_gives_the_same_moment(value):
    assert read_time(value) == MOMENT


@pytest.mark.parametrize("value", ["2027-01-25", "20270125", 20270125, "25 January 2027", "46412"])
def test_a_date_alone_is_midnight(value):
    assert read_time(value) == datetime(2027, 1, 25, tzinfo=UTC)


@pytest.mark.parametrize("value", [None, "", " ", "N/A", "NaT", "null"])
def test_an_empty_value_is_no_time(value):
    assert read_time(value) is None


def test_only_the_user_tells_the_day_from_the_month():
    with pytest.raises(Misread, match="--date-order"):
        read_time("01/02/2027")
    assert read_time("01/02/2027", TimeReader("dmy")).month == 2
    assert read_time("01/02/2027", TimeReader("mdy")).month == 1
    assert read_time("02/02/2027").month == 2


@pytest.mark.parametrize(
    "value",
    [
        *("soon", "09:00", "2027-13-01", "2027-01-25 14:30 IST", "1.79889E+09", "Jan 2027"),
        *(
            "2027",
            2027,
            202701,
            "Monday",
            "may",
            "25 January",
            "2027-01-25 14-05",
            "2027-01-25 13:30 AM",
        ),
        "2027-01-25 +01:00",
        *("0001-01-01T00:00:00+01:00", True, [1], 10**40, float("inf"), "13/25/2027"),
    ],
)
def test_anything_else_is_refused_and_never_guessed(value):
    with pytest.raises(Malformed, match="is not a time"):
        read_time(value)


def test_a_date_against_the_given_order_stops_the_file():
    with pytest.raises(Misread, match="pass --date-order mdy"):
        read_time("01/25/2027", TimeReader("dmy"))


@given(st.text("0123456789-/:. TZ+JANPM²") | st.text() | st.integers() | st.floats())
def test_any_value_is_a_time_in_utc_or_malformed(value):
    try:
        moment = read_time(value)
    except Malformed:
        return
    assert moment is None or moment.tzinfo is UTC
