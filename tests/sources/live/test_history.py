"""A new keyword starts some hours back."""

from datetime import timedelta

import pytest

from monitor.conditions import State
from monitor.config import load_settings
from monitor.insight.alerts import watcher
from monitor.insight.alerts.arming import read_arming
from monitor.insight.health import open_gaps
from monitor.sources.live.mastodon import catch_up
from monitor.store.read.queries import Filter
from monitor.store.state.alerts import read_alerts
from tests.insight.alerts.webhook import webhook
from tests.servers.harness import following, until

FREE = pytest.mark.parametrize("feed", ["bluesky", "mastodon"], indirect=True)


def live_through(feed, clock, minutes, text):
    """A post a minute, which says how many minutes before the end it is."""
    for left in range(minutes, 0, -1):
        feed.publish(f"{text} {left}")
        clock.skip(seconds=59.9)


def ages(run, word):
    return sorted(int(text.split()[-1]) for text in run.texts() if text.startswith(word))


def test_it_is_three_hours_by_default_and_none_on_x():
    assert (load_settings().history, load_settings().x.history) == (timedelta(hours=3), None)
    for zero in (0, "0", "0h", timedelta()):
        assert load_settings(history=zero).history is None


@FREE
def test_a_first_run_reads_its_history_once_and_says_how_far_it_is(feed, clock, caplog):
    caplog.set_level("INFO")
    live_through(feed, clock, 240, "acme")
    with following(feed, clock=clock, history="3h") as run:
        run.wait(lambda: len(run.texts()) >= 180)
        feed.publish("acme 0")
        run.wait_for("acme 0")
        run.wait_until_in(State.LIVE)
        assert (ages(run, "acme"), run.gaps()) == (list(range(181)), [])
    assert f"{feed.name}: reading history: " in caplog.text
    with following(feed, clock=clock, history="4h") as run:
        run.wait_until_connected(feed, times=2)
        feed.publish("acme -1")
        run.wait_for("acme -1")
        assert len(run.texts()) == 182


@FREE
def test_a_history_that_is_shorter_than_asked_is_no_gap(feed, clock, monkeypatch):
    monkeypatch.setattr(catch_up, "MOST_PAGES", 1)
    feed.window = timedelta(minutes=40)
    live_through(feed, clock, 100, "acme")
    with following(feed, clock=clock, history="3h") as run:
        run.wait(lambda: len(run.texts()) == 40)
        feed.publish("acme 0")
        run.wait_for("acme 0")
        assert run.gaps() == []


def test_on_x_it_takes_asking_and_keeps_to_the_budget(x, clock):
    live_through(x, clock, 100, "acme globex")
    with following(x, clock=clock, history="3h") as run:
        run.wait_until_connected(x)
    assert not x.billed
    with following(x, clock=clock, keywords=["globex"], x__history="3h") as run:
        run.wait(lambda: len(run.texts()) == 50)
        assert run.gaps() == []
    assert len(x.billed) == 50


def test_it_holds_up_no_live_post_and_goes_on_after_a_stop(bluesky, clock):
    clock.skip(minutes=-100)
    live_through(bluesky, clock, 100, "globex")
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme first")
        run.wait_for("acme first")
    bluesky.stalls_at = 50
    with following(bluesky, clock=clock, keywords=["acme", "globex"], history="2h") as run:
        run.wait(lambda: len(ages(run, "globex")) == 50)
        bluesky.publish("acme live")
        run.wait_for("acme live")
        until(lambda: run.conditions()["bluesky"].detail.startswith("reading history: 5"))
        until(lambda: open_gaps(run.database, Filter(keywords=["acme"])) == [])
    bluesky.stalls_at = None
    with following(bluesky, clock=clock, keywords=["acme", "globex"], history="2h") as run:
        run.wait(lambda: ages(run, "globex") == list(range(1, 101)))
        assert run.gaps() == []


def test_a_post_that_is_deleted_while_its_history_is_read_is_gone(bluesky, clock):
    doomed = bluesky.publish("globex oops")
    clock.skip(minutes=30)
    with following(bluesky, clock=clock, history="1h") as run:
        run.wait_until_connected(bluesky)
        bluesky.refuse("", 429)
        clock.hold_after(seconds=1)
        bluesky.publish("acme first")
        run.wait_for("acme first")
        run.change("acme", "globex")
        run.wait(lambda: clock.waits)
        bluesky.delete(doomed)
        bluesky.publish("globex stays")
        run.wait_for("globex stays")
        clock.horizon = None
        run.wait(lambda: run.outcomes["deletion"] == 2)
        assert run.texts() == ["acme first", "globex stays"]


def test_it_arms_alerts_and_sends_none_of_its_own(bluesky, clock, monkeypatch):
    monkeypatch.setattr(watcher, "PAUSE", 0.02)
    clock.skip(minutes=-300)
    for minute in range(300):
        for number in range(5):
            mood = "bad" if 180 <= minute < 200 else "good"
            bluesky.publish(f"acme is {mood}", did=f"did:plc:{minute}x{number}")
        clock.skip(minutes=1)
    with (
        webhook() as hook,
        following(bluesky, clock=clock, history="5h", alerts__urls=[hook.url]) as run,
    ):
        run.wait_for_records(1490)
        for _ in range(2):
            bluesky.publish("other news")
        run.wait(lambda: read_alerts(run.database, Filter()))
        run.wait(lambda: read_arming(run.database, Filter())[0].armed)
    assert not hook.tried
