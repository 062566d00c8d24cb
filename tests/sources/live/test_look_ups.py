"""Handles, followers and counts of Bluesky's posts."""

from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from monitor.app import look_ups
from monitor.app.look_ups import LookUps
from monitor.config import load_settings
from monitor.insight.themes.examples import typical_posts
from monitor.sources.live import Backoff, http
from monitor.sources.live.bluesky.appview import PUBLIC, choose_address
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from tests.servers.appview import AppView
from tests.servers.fixtures import serving
from tests.servers.harness import following, select, until
from tests.support import feed, post

REACH = "select handle, followers, hidden, likes, reposts from results order by id"


@pytest.fixture
def view(monkeypatch):
    monkeypatch.setattr(look_ups, "LOOK_EVERY", 0.02)
    monkeypatch.setattr(look_ups, "BETWEEN_REQUESTS", 0)
    monkeypatch.setattr(look_ups, "WAITS", Backoff(0.01, 0.01))
    with serving(AppView(), monkeypatch) as served:
        yield served
        served.answering.set()


class Waits(Event):
    def wait(self, seconds):
        self.last = seconds


def stored(database, minutes_ago, text="acme is good"):
    now = datetime.now(UTC)
    fields = (
        {"author": f"did:{n}", "created_at": now - timedelta(minutes=ago), "source": "bluesky"}
        for n, ago in enumerate(minutes_ago)
    )
    feed(
        database,
        [post(n, text, post_id=f"at://{text}{n}", **each) for n, each in enumerate(fields)],
    )


def test_stored_posts_get_their_author_at_once_and_their_counts_an_hour_later(view):
    view.profiles = {
        f"did:{n}": {"handle": f"n{n}.example", "followersCount": n} for n in range(60)
    }
    view.profiles["did:0"] = {
        "handle": "handle.invalid",
        "labels": [{"val": "!no-unauthenticated"}],
    }
    view.profiles["did:1"] = {"handle": "\x1b[2J", "followersCount": "many"}
    del view.profiles["did:2"]
    view.posts = {
        f"at://acme is good{n}": {"likeCount": 2 * n, "repostCount": 1} for n in range(60)
    }
    with open_database("monitor.db", write=True) as database:
        stored(database, [90] * 59 + [10])
        stored(database, [90] * 70, "acme maybe")
        for _ in range(2):
            LookUps(database, view.url, Event()).catch_up()
    rows = select(REACH)
    assert rows[:3] == [(None, None, 1, 0, 1), (None, None, 0, 2, 1), (None, None, 0, 4, 1)]
    assert rows[58:] == [("n58.example", 58, 0, 116, 1), ("n59.example", 59, 0, None, None)]
    assert len(view.names) == 60 + 59
    assert not any(request.headers["Authorization"] for request in view.requests)


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        ((403,), 0.01),
        ((503,), 0.01),
        ((200, b"<html>"), 0.01),
        ((429, b"", {"Retry-After": "120"}), 120),
    ],
)
def test_a_refusal_is_waited_out_and_loses_no_post(view, caplog, refusal, wait):
    view.profiles["did:0"] = {"handle": "al.example"}
    view.refuse("", *refusal, times=2)
    with open_database("monitor.db", write=True) as database:
        stored(database, [1])
        chore = LookUps(database, view.url, stop := Waits())
        chore.catch_up()
        assert stop.last == pytest.approx(wait, rel=0.2)
        chore.catch_up()
        chore.catch_up()
    assert select(REACH)[0][0] == "al.example"
    assert caplog.text.count("looked up later") == 1


def test_one_that_hangs_delays_no_post(view, bluesky, clock, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", 3600)
    view.profiles["did:plc:al"] = {"handle": "al.example"}
    view.answering.clear()
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme first", did="did:plc:al")
        until(lambda: view.requests)
        bluesky.publish("acme second", did="did:plc:al")
        run.wait_for("acme second")
        view.answering.set()
        until(lambda: [row[0] for row in select(REACH)] == ["al.example"] * 2)


def test_no_post_is_quoted_before_its_look_up_unless_those_are_off(view, bluesky, clock):
    def quoted():
        return {post.text for post in typical_posts(run.database, Filter())}

    view.refuse("", 503, times=10**6)
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme first", did="did:plc:al")
        run.wait_for("acme first")
        assert quoted() == set()
        stored(run.database, [10_000], "acme is good in an archive")
        assert quoted() == {"acme is good in an archive"}
    with following(bluesky, clock=clock, bluesky__profiles_url="") as run:
        assert "acme first" in quoted()


def test_bluesky_is_asked_only_beside_its_own_hosts():
    def address(reads_hosts=True, **options):
        return choose_address(load_settings(**options).bluesky, reads_hosts)

    other = {"bluesky__hosts": ["wss://jetstream.example/subscribe"]}
    assert address() == PUBLIC
    assert address(bluesky__profiles_url="") == address(**other) == address(False) == ""
    assert address(**other, bluesky__profiles_url="https://a.example/xrpc/") == "https://a.example"
