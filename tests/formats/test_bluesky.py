import json
from datetime import timedelta

import pytest

from monitor.formats import bluesky
from monitor.times import EPOCH
from tests.formats import samples

FORMS = [samples.jetstream_v1, samples.jetstream_v2]


def with_record(form, **fields):
    event = form(0, "acme")
    (event.get("commit") or event["payload"])["record"] |= fields
    return event


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("created", "believed"),
    [
        ("2023-05-06T07:08:09.000Z", True),
        ("2023-05-06T16:08:09+09:00", True),
        ("2100-01-01T00:00:00Z", False),
        ("0001-01-01T00:00:00Z", False),
        ("2023-05-06T07:08:09", False),
        ("yesterday", False),
        (5, False),
    ],
)
def test_an_old_post_that_is_sent_as_new_keeps_its_own_date(form, created, believed):
    frame = bluesky.decode(json.dumps(with_record(form, createdAt=created)))
    arrival = (EPOCH + timedelta(microseconds=frame.time_us)).isoformat()
    assert frame.event.created_at.isoformat() == (
        "2023-05-06T07:08:09+00:00" if believed else arrival
    )


def test_a_frame_with_sorted_keys_keeps_its_time_if_its_record_will_not_parse():
    event = with_record(samples.jetstream_v2, extra="NESTED", time="2100-01-01T00:00:00.000Z")
    good = json.dumps(event, sort_keys=True)
    bad = bluesky.decode(good.replace('"NESTED"', "[" * 5000))
    assert bad.event.problem
    assert bad.time_us == bluesky.decode(good).time_us
