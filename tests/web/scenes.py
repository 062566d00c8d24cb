"""What the web tests put in a database."""

import os
from datetime import UTC, datetime, timedelta

from monitor.conditions import State
from monitor.records import Gap
from monitor.store.state.alerts import Alert, save_alerts
from monitor.store.state.health import Heartbeat, save_heartbeats, this_machine
from tests.support import NOON, feed, post

START = NOON.replace(year=2020)


def at(minutes):
    return START + timedelta(minutes=minutes)


def old_archive(db):
    """Five hours of 2020: two good ones, a gap, a bad one with an alert, and a good one."""
    posts = [
        post(n, "acme is bad: refund" if 180 <= n < 240 else "acme is good", created_at=at(n))
        for n in [*range(120), *range(180, 300)]
    ]
    posts += [post(1000 + n, "zeta maybe good", created_at=at(n)) for n in range(10)]
    posts += [post(2000, "zeta is here", created_at=at(20), source="bluesky")]
    feed(db, posts, keywords=("acme", "zeta"), gaps=[Gap("x", at(120), at(180), "cable cut")])
    save_alerts(db, [Alert("acme", "x", "swing", at(180), at(195), at(240), 15, 14.0, 1.0, 0.1)])


def beat(db, state=State.LIVE, detail="", age=timedelta(), keyword="acme", source="x"):
    """A monitor that last spoke `age` ago."""
    then = datetime.now(UTC) - age
    where = this_machine(), os.getpid()
    save_heartbeats(
        db, [Heartbeat("run", source, (keyword,), *where, then, then, state, detail, then)]
    )
