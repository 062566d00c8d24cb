import os
import subprocess
import sys
from datetime import date, timedelta
from threading import Event

import pytest

from monitor.app.heartbeat import beating
from monitor.conditions import Condition, State, position_name
from monitor.errors import MonitorError
from monitor.insight.health import open_gaps, read_health
from monitor.records import Checkpoint
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from monitor.store.state.feeds import save_checkpoint
from monitor.store.state.health import (
    LIVE_SCOPE,
    Heartbeat,
    read_heartbeats,
    save_heartbeats,
    this_machine,
)
from monitor.store.state.spend import SpendLedger
from tests.support import NOON, dump, feed, post

ALL = Filter()


def ago(minutes):
    return NOON - timedelta(minutes=minutes)


@pytest.fixture
def db(tmp_path):
    with open_database(str(tmp_path / "monitor.db"), write=True) as database:
        yield database


def monitor_said(
    db, state, keywords=("acme",), source="x", started=60, beat=0, covered=0, where=("far", 1)
):
    """Times are in minutes before noon."""
    times = ago(started), ago(beat)
    said = Heartbeat(f"run{started}", source, keywords, *where, *times, state, "why", ago(started))
    save_heartbeats(db, [said])
    if covered is not None:
        positions = {position_name(source, k): ago(covered).isoformat() for k in keywords}
        with db.writing() as connection:
            save_checkpoint(
                connection, db.backend, Checkpoint(source, positions), {}, LIVE_SCOPE, ()
            )


def verdicts(db, wanted=ALL):
    return [(h.keywords, h.state, h.healthy) for h in read_health(db, wanted, NOON)]


def test_a_quiet_keyword_is_healthy(location):
    with open_database(location, write=True) as db:
        feed(db, [post(-7200), post(-3600, "acme maybe")])
        monitor_said(db, State.LIVE, covered=0.5)
        (health,) = read_health(db, now=NOON)
        assert (health.healthy, health.lag, health.last_post) == (True, 30, ago(60))
        assert open_gaps(db, ALL, NOON) == []


@pytest.mark.parametrize(
    ("said", "beat", "judged", "healthy"),
    [
        (State.DOWN, 0, State.DOWN, False),
        (State.FAILED, 10, State.FAILED, False),
        (State.STOPPED, 10, State.STOPPED, False),
        (State.LIVE, 10, State.DEAD, False),
        (State.LIVE, 0, State.DOWN, False),  # its position has stood still
        (State.CONNECTING, 0, State.DOWN, False),  # for an hour
        (State.CATCHING_UP, 0, State.CATCHING_UP, True),
        (State.CAPPED, 0, State.CAPPED, True),
    ],
)
def test_whatever_is_not_covered_is_an_open_gap(db, said, beat, judged, healthy):
    monitor_said(db, said, beat=beat, covered=10)
    assert verdicts(db) == [(("acme",), judged, healthy)]
    assert [(gap.start, gap.end) for gap in open_gaps(db, ALL, NOON)] == [(ago(10), NOON)]
    for elsewhere in (Filter(until=ago(10)), Filter(keywords=["b"]), Filter(sources=["bluesky"])):
        assert open_gaps(db, elsewhere, NOON) == []


def test_a_killed_monitor_on_this_machine_is_dead_at_once(db):
    monitor_said(db, State.LIVE, where=(this_machine(), os.getpid()))
    assert verdicts(db) == [(("acme",), State.LIVE, True)]
    with subprocess.Popen([sys.executable, "-Sc", ""]) as gone:
        pass
    monitor_said(db, State.LIVE, where=(this_machine(), gone.pid))
    assert verdicts(db) == [(("acme",), State.DEAD, False)]


def test_a_keyword_that_was_stopped_while_another_runs_is_no_outage(db):
    monitor_said(db, State.STOPPED, ("acme", "globex"), beat=30, covered=30)
    monitor_said(db, State.LIVE, ("globex",), started=20)
    left = ("acme",), State.NOT_FOLLOWED
    assert verdicts(db) == [(*left, True), (("globex",), State.LIVE, True)]
    assert verdicts(db, Filter(keywords=["ACME"])) == [(*left, False)]
    assert open_gaps(db, ALL, NOON) == []


def test_a_dead_monitor_is_not_hidden_by_a_living_one(db):
    monitor_said(db, State.LIVE, beat=30, covered=30)
    monitor_said(db, State.LIVE, ("globex",), started=20)
    assert verdicts(db) == [(("acme",), State.DEAD, False), (("globex",), State.LIVE, True)]


def live():
    return {"x": Condition(State.LIVE)}


@pytest.mark.parametrize("ending", [State.STOPPED, State.LIVE, State.FAILED])
def test_a_monitor_for_other_keywords_takes_the_place_of_one_that_has_ended(db, ending):
    monitor_said(db, ending, beat=30, covered=30)
    with beating(db, lambda: ["zorbly"], live, Event()):
        found = [(h.keywords, h.state, h.healthy) for h in read_health(db)]
        assert found == [(("acme",), State.NOT_FOLLOWED, True), (("zorbly",), State.LIVE, True)]
        assert open_gaps(db, ALL) == []


def test_restarting_one_of_two_monitors_does_not_hide_the_death_of_the_other(db):
    monitor_said(db, State.LIVE, beat=30)
    monitor_said(db, State.LIVE, ("globex", "initech"), started=50, beat=30)
    with beating(db, lambda: ["globex"], live, Event()):
        states = {health.keywords: health.state for health in read_health(db)}
    assert states == {("acme",): "dead", ("initech",): "not followed", ("globex",): "live"}


def test_restarts_leave_one_row_that_says_how_the_last_one_ended(location):
    with open_database(location, write=True) as db:
        for _ in range(3):
            with beating(db, lambda: ["acme"], live, Event()):
                assert [beat.state for beat in read_heartbeats(db)] == [State.LIVE]
            assert [beat.state for beat in read_heartbeats(db)] == [State.STOPPED]
        with pytest.raises(MonitorError), beating(db, lambda: ["acme"], live, Event()):
            raise MonitorError("the disk is full")
        (beat,) = read_heartbeats(db)
    assert (beat.state, beat.detail) == (State.FAILED, "the disk is full")


def test_a_post_is_billed_once_a_day(location):
    with open_database(location, write=True) as db:
        ledger, day = SpendLedger(db), date(2027, 1, 2)
        ledger.charge(day, ["1", "2", "2"], more=8, searched=True)
        assert ledger.charge(day, ["2"]) == (10, 10)
        assert ledger.charge(day, ["2", "3"]) == ledger.read(day) == (11, 10)
        assert ledger.charge(date(2027, 1, 3), ["2"]) == (1, 0)
        assert len(dump(db, "x_billed")["x_billed"]) == 1
