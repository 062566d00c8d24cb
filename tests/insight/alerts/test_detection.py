from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from msgspec.structs import replace

from monitor.insight.alerts.detection import find_alerts
from monitor.insight.alerts.evidence import unusual_windows
from monitor.records import Gap
from monitor.store.read.activity import Activity
from tests.insight.simulation import DAY, Simulation, at, flood
from tests.support import feed, post

AFTERNOON = 14 * 60 + 7


def loud_minutes(simulated):
    """The ends of the windows whose posts are enough for an alert."""
    posts, negative = simulated.counts()
    minutes = np.flatnonzero(posts)
    found = unusual_windows(Activity(minutes, posts[minutes], negative[minutes]), [])
    return np.sort([end for w in found for end in w.ends[np.maximum(w.surge, w.swing) >= 1]])


def incidents(simulated):
    return (np.diff(loud_minutes(simulated), prepend=-DAY) > 120).sum()


def alerts(db, posts, **options):
    feed(db, posts, **options)
    return find_alerts(db, ["acme"])


@pytest.mark.parametrize(
    "kind",
    [{}, {"shape": 5}, {"hold": 60}, {"cycle": 0.9}, {"rate": 0.3}, {"rate": 300}, {"share": 0.02}],
    ids=str,
)
def test_quiet_months_are_quiet(kind):
    assert np.mean([incidents(Simulation(seed, 30 * DAY, **kind)) for seed in range(12)]) < 1


@pytest.mark.parametrize("days", [0, 1, 9])
@pytest.mark.parametrize(("times", "plus", "least"), [(3, 0, 92), (1, 0.3, 82)])
def test_an_afternoon_incident_is_caught_in_15_minutes(days, times, plus, least):
    start, caught = days * DAY + AFTERNOON, 0
    for seed in range(100):
        simulated = Simulation(seed, start + 15)
        simulated.rate[start:] *= times
        simulated.share[start:] += plus
        caught += any(loud_minutes(simulated) > start)
    assert caught >= least


def test_a_spike_that_comes_every_day_is_learnt():
    feeds = [Simulation(seed, 10 * DAY) for seed in range(10)]
    for simulated in feeds:
        simulated.rate.reshape(10, DAY)[:, 1205:1220] *= 5
    assert 1 <= np.mean([incidents(simulated) for simulated in feeds]) < 3


@pytest.mark.parametrize("authors", [100_000, 150, None])
def test_a_surge_raises_one_alert_with_its_figures(db, authors):
    simulated = Simulation(1, 7 * 60, cycle=0)
    simulated.rate[240:300] *= 5
    # Regulars say something new each time: the same words again would be a repeat, with no say.
    letters = str.maketrans("0123456789", "abcdefghij")
    posts = simulated.posts(authors)
    varied = [replace(p, text=f"{p.text} {p.post_id.translate(letters)}") for p in posts]
    [alert] = alerts(db, varied)
    assert (alert.keyword, alert.source, alert.kind) == ("acme", "x", "surge")
    assert at(240) < alert.raised_at <= at(255)
    assert alert.ended_at >= at(300)
    assert 40 < alert.expected_authors < 75 < alert.authors
    assert find_alerts(db, ["acme"], until=at(239)) == find_alerts(db, ["bolt"]) == []
    assert find_alerts(db, ["acme"], at(240), at(420)) == [alert]


def test_dropped_posts_count(sqlite):
    simulated = Simulation(2, 6 * 60, cycle=0)
    simulated.share[240:] = 0.7
    [alert] = alerts(sqlite, [replace(p, text=p.text + " maybe") for p in simulated.posts()])
    assert alert.kind == "swing"
    assert alert.negative > 0.35 > alert.expected_negative


@pytest.mark.parametrize(("times", "plus"), [(3, 0), (1, 0.3), (4, 0.4)])
def test_an_incident_that_never_ends_is_still_one(sqlite, times, plus):
    feeds = [Simulation(seed, 3 * DAY, rate=2.5) for seed in range(30)]
    for simulated in feeds:
        simulated.rate[DAY + AFTERNOON :] *= times
        simulated.share[DAY + AFTERNOON :] += plus
    assert 1 <= np.mean([incidents(simulated) for simulated in feeds]) < 1.25
    assert len(alerts(sqlite, feeds[0].posts())) == 1


def test_a_later_incident_raises_its_own_alert(sqlite):
    simulated = Simulation(3, 14 * 60, cycle=0)
    simulated.rate[240:270] *= 6
    simulated.share[600:630] = 0.8
    assert [alert.kind for alert in alerts(sqlite, simulated.posts())] == ["surge", "swing"]


@pytest.mark.parametrize("minutes", [1, 20, 120])
@pytest.mark.parametrize("text", ["acme is bad", "acme is good"])
def test_one_account_pasting_copies_raises_nothing_and_hides_nothing_later(sqlite, minutes, text):
    simulated = Simulation(4, 14 * 60, cycle=0)
    simulated.rate[720:] *= 4
    [alert] = alerts(sqlite, simulated.posts() + flood(240, minutes, text))
    assert alert.raised_at > at(720)


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize(("start", "end"), [(200, 230), (200, 800), (DAY + 300, 3 * DAY + 700)])
def test_an_outage_and_the_catch_up_after_it_raise_nothing(sqlite, start, end, recorded):
    posts = Simulation(5, end + DAY + 600, rate=3).posts()
    missed = [p for p in posts if at(start) <= p.created_at < at(end)]
    seen = [p for p in posts if not at(start) <= p.created_at < at(end)]
    assert alerts(sqlite, seen, gaps=[Gap("x", at(start), at(end), "down")] * recorded) == []
    assert alerts(sqlite, missed) == []


def test_the_end_of_a_recorded_trickle_is_no_surge(sqlite):
    simulated = Simulation(6, 10 * 60, cycle=0)
    simulated.rate[200:400] /= 6
    assert alerts(sqlite, simulated.posts(), gaps=[Gap("x", at(200), at(400), "capped")]) == []


def test_a_new_source_is_no_surge_and_two_sources_share_an_incident(sqlite):
    small, large = (
        Simulation(7, 12 * 60, cycle=0),
        Simulation(8, 12 * 60, rate=12, share=0.5, cycle=0),
    )
    large.rate[:300] = 0
    small.rate[660:] *= 5
    large.rate[660:] *= 5
    [alert] = alerts(sqlite, small.posts() + large.posts(source="bluesky"))
    assert alert.raised_at > at(660)


def test_a_rare_keyword_that_takes_off_is_caught(sqlite):
    simulated = Simulation(9, 10 * DAY, rate=3 / DAY)
    simulated.rate[-30:] = 3
    [alert] = alerts(sqlite, simulated.posts())
    assert alert.kind == "surge"


def test_bursts_at_the_ends_of_the_calendar_do_no_harm(sqlite):
    times = [datetime(1, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, tzinfo=UTC)]
    posts = [post(n, created_at=times[n % 2] + timedelta(seconds=n)) for n in range(3600)]
    assert alerts(sqlite, [*posts, post(-1, created_at=None)]) == []
