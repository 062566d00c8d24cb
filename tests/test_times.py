from datetime import UTC, datetime, timedelta

import pytest

from monitor.errors import UsageError
from monitor.times import parse_moment, to_text


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("2027-01-02", "2027-01-02T00:00:00.000Z"),
        ("2027-01-02 09:30", "2027-01-02T09:30:00.000Z"),
        ("2027-01-02t09:30:00.25z", "2027-01-02T09:30:00.250Z"),
        ("2027-01-02T09:30+05:30", "2027-01-02T04:00:00.000Z"),
    ],
)
def test_a_time_is_read_as_utc_unless_it_says_otherwise(typed, stored):
    assert to_text(parse_moment(typed)) == stored


@pytest.mark.parametrize("typed", ["2h", "120m", "2 Hours", "7200s"])
def test_a_duration_counts_back_from_now(typed):
    assert datetime.now(UTC) - timedelta(hours=2) <= parse_moment(typed)
    assert parse_moment(typed) <= datetime.now(UTC) - timedelta(hours=2)


@pytest.mark.parametrize(
    "typed", ["", "2", "01/02/2027", "1mo", "9" * 400 + "d", "0001-01-01T00+09"]
)
def test_anything_else_is_refused(typed):
    with pytest.raises(UsageError, match="write it like"):
        parse_moment(typed)
