import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from html import unescape
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from monitor import digest
from monitor.app.digest.sending import digest_chores, last_period
from monitor.config import DigestSettings, load_settings
from monitor.errors import UsageError
from monitor.store.database import open_database
from monitor.store.schema import digests
from tests.app.digesting import BAD_DAY, two_days
from tests.insight.alerts.webhook import SECRET, webhook
from tests.support import feed, post

NEXT_MORNING = BAD_DAY + timedelta(days=1, minutes=5)


def words(page):
    return " ".join(unescape(re.sub(r"<style>.*</style>|<.*?>", " ", page, flags=re.S)).split())


@pytest.fixture
def db(location):
    with open_database(location, write=True) as database:
        two_days(database)
        yield database


sqlite_only = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def test_it_gives_the_verdict_what_changed_why_and_what_was_missed(db, location):
    until = BAD_DAY + timedelta(days=1)
    page = digest(db=location, since=BAD_DAY, until=until, tz="Asia/Tokyo", output="day.html")
    assert Path("day.html").read_text("utf-8") == page
    said = words(page)
    assert "2 Jan 2020, 17:00 to 3 Jan 2020, 17:00 Asia/Tokyo" in said
    assert re.search(
        r"The mood on acme was negative: net sentiment −0\.75 ± 0\.\d\d over 200 posts\."
        r" It fell by 1\.25 on the period before, which is a real change\."
        r" Complaints were most often about “baggage” \(67%, rising\) and “refunds” \(33%\)\.",
        said,
    )
    assert re.search(r"on zeta was positive.{40,45} There was no clear change on the period", said)
    assert "One alert was raised. One gap was recorded" in said
    assert "x: the line went dead" in said and "acme is not audited" in said
    assert "loud.example" in said and "900 likes" in said
    assert "did:plc" not in said and "shy" not in said


@sqlite_only
def test_with_no_earlier_posts_it_compares_halves_and_with_none_it_says_so(db, location):
    assert "It fell by 1.25 from the first half to the second" in words(digest(db=location))
    assert "There were no posts in this period" in words(digest(db=location, since="1h"))
    feed(db, [post(5000, "omega", created_at=None)], ["omega"])
    assert "Posts with no time" in words(digest(db=location, keywords="omega"))


@pytest.mark.parametrize(
    ("every", "now", "start", "end"),
    [
        ("1d", "2027-01-06T06:59", "2027-01-04T07:00", "2027-01-05T07:00"),
        ("1d", "2027-01-06T07:00", "2027-01-05T07:00", "2027-01-06T07:00"),
        ("1d", "2027-03-28T12:00", "2027-03-27T07:00", "2027-03-28T06:00"),
        ("1w", "2027-01-10T23:00", "2026-12-28T07:00", "2027-01-04T07:00"),
        ("1w", "2027-01-11T06:00", "2026-12-28T07:00", "2027-01-04T07:00"),
    ],
)
def test_periods_end_at_the_hour_on_the_local_clock(every, now, start, end):
    now, start, end = (datetime.fromisoformat(t).replace(tzinfo=UTC) for t in (now, start, end))
    schedule = DigestSettings(every, 8, "Europe/Paris", ())
    assert last_period(schedule, ZoneInfo(schedule.tz), now) == (start, end)


def test_it_is_sent_once_whoever_tries_and_again_only_if_refused(db, location, caplog):
    def worker(now):
        with open_database(location, write=True) as own:
            [send_due] = digest_chores(own, settings, ["acme", "zeta"])
            send_due(now)

    with webhook() as server, ThreadPoolExecutor() as pool:
        settings = load_settings(digest__every="1d", alerts__urls=[server.url])
        worker(BAD_DAY - timedelta(days=3))  # before the first post
        server.statuses.append(503)
        list(pool.map(worker, [NEXT_MORNING] * 2))
        assert (len(server.tried), server.taken) == (1, [])
        with db.writing() as connection:
            connection.execute(digests.update().values(due_at="2000"))
        list(pool.map(worker, [NEXT_MORNING] * 3))
        worker(NEXT_MORNING + timedelta(hours=20))
        [message] = server.taken
        worker(NEXT_MORNING + timedelta(days=1))
    assert message["title"] == "Digest: acme, zeta"
    assert "The mood on acme was negative" in message["message"]
    assert "“baggage”" in message["message"]
    assert "There were no posts" in server.taken[1]["message"]
    assert SECRET not in caplog.text + repr(db.read(digests.select()))


@sqlite_only
def test_a_schedule_that_cannot_work_is_refused_at_the_start(db):
    assert digest_chores(db, load_settings(), ["acme"]) == []
    for options, cause in [
        ({"digest__every": "1d"}, "nowhere to send"),
        ({"digest__every": "3h"}, '"1d" or "1w"'),
        ({"digest__every": "1d", "digest__urls": ["json://localhost"], "digest__tz": "X"}, "zone"),
    ]:
        with pytest.raises(UsageError, match=cause):
            digest_chores(db, load_settings(**options), ["acme"])
