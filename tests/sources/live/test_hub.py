import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.app.chores import repeating
from monitor.conditions import State
from monitor.errors import MonitorError
from monitor.sources.live import Backoff, Source
from monitor.sources.live.hub import Hub
from monitor.sources.live.link import Clock, Link
from tests.servers.harness import following, until
from tests.support import NOON, post


def new_link():
    return Link("x", ["acme"], {}, Clock(), threading.Event())


def test_the_others_go_on_when_one_source_fails_and_the_last_one_ends_the_run(
    x, mastodon, clock, caplog
):
    x.refuse("", 401)
    with following(x, mastodon, clock=clock) as run:
        run.wait_until_in(State.FAILED)
        run.wait_until_connected(mastodon)
        mastodon.publish("acme goes on")
        run.wait_for("acme goes on")
        mastodon.refuse("/streaming", 401)
        mastodon.cut()
        error = run.failure()
    assert "x has stopped, and the other sources go on: X refused the token" in caplog.text
    assert isinstance(error, MonitorError)
    assert "X_BEARER_TOKEN" in str(error) and "MASTODON_TOKEN" in str(error)


def test_a_bug_in_a_source_is_raised_after_what_it_had_read():
    class Buggy(Source):
        def follow(self):
            self.link.put([post(1)], NOON)
            raise ZeroDivisionError

    link = new_link()
    with closing(Hub([Buggy(settings=None, watches=(), link=link, saved=None)])) as hub:
        batches = hub.batches(link.stop)
        assert next(batches).events == [post(1)]
        with pytest.raises(ZeroDivisionError):
            next(batches)


def test_a_bug_in_a_chore_stops_the_monitor_and_is_raised():
    stop = threading.Event()
    with pytest.raises(ZeroDivisionError), repeating(lambda: 1 / 0, 60, stop):
        until(stop.is_set)


@given(st.lists(st.one_of(st.none(), st.integers(0, 1000))))
def test_a_position_leaves_with_the_posts_that_it_passes(steps):
    """None takes a batch, and a number queues a post of that second."""
    link, taken, position = new_link(), [], None
    for step in [*steps, None]:
        if step is not None:
            link.put([post(step)], post(step).created_at)
            continue
        for batch in link.take():
            taken += batch.events
            position = batch.checkpoint.positions.get("x acme", position)
            assert datetime.fromisoformat(position) == max(event.created_at for event in taken)
    assert taken == [post(step) for step in steps if step is not None]


def test_a_slow_first_connection_is_a_gap():
    link = new_link()
    link.begin(datetime.now(UTC) + timedelta(minutes=10))
    (batch,) = link.take()
    (gap,) = batch.checkpoint.gaps
    assert (gap.end - gap.start).total_seconds() == pytest.approx(600, abs=30)


def test_waits_rise_to_their_limit_and_stay_there():
    assert [Backoff(0.25, 16, step=0.25).after(n) for n in (0, 1, 2, 10**9)] == [
        0.25,
        0.5,
        0.75,
        16,
    ]
    assert [Backoff(5, 320).after(n) for n in (0, 1, 2, 10**9)] == [5, 10, 20, 320]


def test_a_deleted_database_ends_the_run(bluesky, clock):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        Path("monitor.db").unlink()
        bluesky.publish("acme for nobody")
        assert "monitor.db was deleted" in str(run.failure())
