"""What every live source must do."""

import logging
import sqlite3
import threading
from contextlib import closing
from datetime import timedelta

import pytest

from monitor.conditions import State
from monitor.insight.health import open_gaps, read_health
from monitor.pipeline import stages
from monitor.records import Outcome
from monitor.sources.live import link
from monitor.store.read.queries import Filter
from tests.servers.base import TOKEN
from tests.servers.harness import following, until

HALF_A_RECORD = b'{"data":{"id":"1","te'


def start_with_a_post(run, feed):
    run.wait_until_connected(feed)
    feed.publish("acme first")
    run.wait_for("acme first")


def test_it_resumes_after_a_restart(feed, clock):
    with following(feed, clock=clock) as run:
        start_with_a_post(run, feed)
    missed = [f"acme missed {number}" for number in range(45)]
    for text in missed:
        feed.publish(text)
        clock.skip(minutes=1)
    with following(feed, clock=clock) as run:
        until(lambda: len(run.texts()) == 46)
        assert sorted(run.texts()) == sorted(["acme first", *missed])
        assert run.gaps() == []


def test_it_resumes_after_a_cut(feed, clock, location):
    with following(feed, clock=clock, db=location) as run:
        start_with_a_post(run, feed)
        feed.silent = True
        feed.publish("acme lost in the cut")
        feed.cut()
        feed.silent = False
        run.wait_until_connected(feed, times=2)
        clock.skip(seconds=31)
        run.wait_for("acme lost in the cut")
        assert run.texts() == ["acme first", "acme lost in the cut"]


def test_a_keyword_keeps_its_place_when_others_are_added(feed, clock):
    with following(feed, clock=clock) as run:
        start_with_a_post(run, feed)
    feed.publish("acme while off")
    clock.skip(minutes=5)
    with following(feed, keywords=["globex", "acme"], clock=clock, min_confidence=0.5) as run:
        run.wait_for("acme while off")
        assert run.gaps() == []


def test_another_keywords_monitor_does_not_move_its_place(feed, clock):
    with following(feed, clock=clock) as run:
        start_with_a_post(run, feed)
    feed.publish("acme while off")
    clock.skip(minutes=5)
    with following(feed, keywords=["globex"], clock=clock) as run:
        run.wait_until_connected(feed, times=2)
        feed.publish("globex now")
        run.wait_for("globex now")
    with following(feed, clock=clock) as run:
        run.wait_for("acme while off")


@pytest.mark.parametrize("doing", ["reading", "waiting"])
def test_it_stops_without_sitting_out_a_timeout(feed, clock, doing):
    """The timeout and the wait outlast the test, so only a hang-up can end the threads."""
    patient = {f"{feed.name}__idle_timeout": "1h"}
    with following(feed, clock=clock, **patient) as run:
        start_with_a_post(run, feed)
        feed.silent = True
        if doing == "waiting":
            clock.hold_after(seconds=1)
            feed.refuse("", 429, times=100)
            feed.cut()
            run.wait_until_in(State.DOWN)
    until(lambda: feed.name not in [thread.name for thread in threading.enumerate()], patience=10)


def test_it_survives_a_bad_record(feed, clock):
    with following(feed, clock=clock) as run:
        start_with_a_post(run, feed)
        feed.publish_junk()
        feed.publish("acme second")
        run.wait_for("acme second")
    assert run.outcomes == {Outcome.STORED: 2, Outcome.MALFORMED: 1}
    assert feed.accepted == 1


def test_a_silent_socket_is_left(feed, clock):
    with following(feed, clock=clock, **{f"{feed.name}__idle_timeout": "0.2s"}) as run:
        start_with_a_post(run, feed)
        accepted, feed.silent = feed.accepted, True
        until(lambda: feed.accepted > accepted)


def test_a_dead_stream_shows_as_down_and_as_a_gap_until_it_is_caught_up(feed, clock):
    with following(feed, clock=clock) as run:
        run.wait_until_connected(feed)
        for number in range(5):
            feed.publish(f"acme is good {number}")
        run.wait_for("acme is good 4")
        clock.hold_after(minutes=10)
        feed.unreachable = True
        feed.cut(HALF_A_RECORD if feed.name == "x" else b"")
        cut_at = clock.now()
        feed.publish("acme is bad")
        until(lambda: clock.now() > cut_at + timedelta(minutes=8))
        health = until(lambda: [h for h in read_health(run.database) if not h.healthy])[0]
        assert (health.state, health.detail[:22]) == (State.DOWN, "cannot reach 127.0.0.1")
        (gap,) = open_gaps(run.database, Filter(), clock.now())
        assert gap.start <= cut_at and gap.end - gap.start > timedelta(minutes=8)
        feed.unreachable, clock.horizon = False, None
        run.wait_for("acme is bad")
        assert run.gaps() == []
    assert Outcome.MALFORMED not in run.outcomes


def test_a_locked_database_holds_the_reader_back_and_loses_nothing(feed, clock, monkeypatch):
    monkeypatch.setattr(stages, "MERGED_ITEMS", 0)
    monkeypatch.setattr(link, "CAPACITY", 5)
    monkeypatch.setattr(link, "STUCK_AFTER", 0.01)
    with following(feed, clock=clock, x__max_posts_per_day=1000) as run:
        start_with_a_post(run, feed)
        with closing(sqlite3.connect("monitor.db", timeout=30)) as other:
            other.execute("begin immediate")
            for number in range(50):
                feed.publish(f"acme {number}")
            if feed.name != "x":  # which waits earlier, to record its spend
                assert "nothing is being stored" in run.wait_until_in(State.DOWN).detail
            feed.cut()
        run.wait_until_connected(feed, times=2)
        clock.skip(seconds=31)
        until(lambda: len(run.texts()) == 51)
        assert run.gaps() == []


def test_a_server_that_keeps_closing_is_not_hammered(feed, clock):
    feed.streaming = lambda request, start=None: closing(_closed_at_once(request))
    clock.hold_after(minutes=15)
    with following(feed, clock=clock):
        until(lambda: sum(clock.waits) > 800)
    assert clock.waits[0] == 0
    assert len(clock.waits) < 50


def _closed_at_once(request):
    request.close_connection = True
    yield from ()


@pytest.mark.parametrize("feed", ["x", "mastodon"], indirect=True)
def test_the_token_reaches_no_log_and_no_table(feed, clock, caplog):
    caplog.set_level(logging.DEBUG)
    feed.refuse("", 503, {"detail": f"we did not like {TOKEN}"})
    with following(feed, clock=clock) as run:
        start_with_a_post(run, feed)
        with closing(sqlite3.connect("monitor.db")) as connection:
            tables = "\n".join(connection.iterdump())
    assert "we did not like [token]" in caplog.text
    assert TOKEN not in caplog.text + tables
