import json
import threading
from datetime import timedelta

import pytest
from confluent_kafka import KafkaError

from monitor.app.relay import relay
from monitor.conditions import State
from monitor.config import load_settings
from monitor.errors import MonitorError
from monitor.records import Batch, Checkpoint, Gap, Outcome, Skipped
from monitor.sources import SOURCES
from monitor.store.database import open_database
from monitor.store.state.feeds import read_outcomes, read_positions
from monitor.store.state.health import LIVE_SCOPE, read_heartbeats
from tests.servers.fixtures import serving
from tests.servers.harness import until
from tests.servers.jetstream import Jetstream
from tests.servers.kafka import closed_address
from tests.servers.mastodon import Mastodon
from tests.servers.x import X
from tests.sources.kafka.working import Scripted, command, working
from tests.support import NOON, post

PRODUCE = 0  # Kafka's number for that request


@pytest.fixture
def feeds(monkeypatch):
    with (
        serving(Jetstream(), monkeypatch) as bluesky,
        serving(Mastodon(), monkeypatch) as mastodon,
        serving(X(), monkeypatch) as x,
    ):
        yield bluesky, mastodon, x


@pytest.fixture
def database():
    with open_database("relay.db", write=True) as opened:
        yield opened


@pytest.fixture
def relaying(monkeypatch):
    """Runs the relay on the batch that `script` makes once the topic is found."""
    monkeypatch.setitem(SOURCES, "x", "tests.sources.kafka.working:Scripted")

    def run(script, keywords=("acme",)):
        monkeypatch.setattr(Scripted, "script", staticmethod(script))
        settings = load_settings(keywords=keywords, db="relay.db")
        return relay(settings, ["x"], None, threading.Event())

    return run


def states(database):
    return {beat.source: beat.state for beat in read_heartbeats(database)}


def test_a_relay_killed_during_an_outage_of_kafka_loses_nothing(kafka, feeds, database, monitor):
    bluesky, mastodon, x = feeds
    arguments = "relay", "acme", "--source=bluesky", "--source=mastodon", "--db=relay.db"

    def texts():
        return sorted((row.source, row.text) for row in member.rows())

    with working() as member:
        with command("first.log", *arguments, "--source=x") as first:
            until(lambda: bluesky.streams)
            bluesky.publish("of no interest")
            until(lambda: list(states(database).values()) == [State.LIVE] * 3)
            x.publish("acme is good")
            for feed in (bluesky, mastodon):
                regretted, edited = feed.publish("#acme is bad"), feed.publish("#acme is good")
                feed.delete(regretted)
                feed.edit(edited, "#acme is very good")
                feed.publish_junk()
            member.wait_for_records(10)
            until(lambda: len(read_outcomes(database)) == 2)
            kafka.go_down()
            for feed in (bluesky, mastodon):
                feed.publish("#acme was good during the outage")
            until(lambda: set(states(database).values()) == {State.DOWN})
            shown = monitor("status", "--db=relay.db", "--format=jsonl", status=1).stdout
            first.kill()
        kafka.come_back()
        with command("second.log", *arguments) as second:
            member.wait(lambda: len(texts()) == 5)
            second.terminate()
            assert second.wait() == 0
        member.wait(lambda: kafka.committed(member.group) == kafka.length())
        assert texts() == [
            *(
                (source, text)
                for source in ("bluesky", "mastodon")
                for text in ("#acme is very good", "#acme was good during the outage")
            ),
            ("x", "acme is good"),
        ]
    rows = {row["source"]: row for row in map(json.loads, shown.splitlines())}
    assert all(kafka.address in row["detail"] for row in rows.values())
    assert [rows[source]["malformed"] for source in ("bluesky", "mastodon", "x")] == [1, 1, 0]
    assert "published" in second.said()


def test_no_feed_is_opened_while_kafka_is_out_of_reach(feeds, database, monkeypatch):
    monkeypatch.setenv("MONITOR_KAFKA__CLIENT__BOOTSTRAP_SERVERS", closed_address())
    with command("relay.log", "relay", "acme", "--source=x", "--db=relay.db") as process:
        until(lambda: states(database) == {"x": State.DOWN})
        process.terminate()
        assert process.wait() == 0
    assert "Connection refused; trying again" in process.said()
    assert not feeds[2].requests


def test_mistakes_are_said_plainly(kafka, feeds, monitor, monkeypatch):
    assert "--source kafka" in monitor("relay", "acme", "--source=kafka", status=2).stderr
    monkeypatch.setenv("MONITOR_KAFKA__TOPIC", "typo")
    assert "no topic 'typo'" in monitor("relay", "acme", status=1).stderr


def test_a_gap_reaches_the_keywords_that_only_workers_watch(kafka, relaying):
    gap = Gap("bluesky", NOON, NOON + timedelta(hours=1), "off")
    gaps = [Gap(gap.source, gap.start, gap.end, gap.cause, word) for word in ("acme", "globex")]
    relaying(lambda: Batch([], Checkpoint("x", gaps=gaps)), ["acme", "globex", "initech"])
    assert kafka.length() == 1
    with working(["acme", "initech", "hooli"]) as member:
        assert member.wait(lambda: member.gaps("acme")) == member.gaps("hooli") == [gap]
        assert member.gaps("initech") == []


def test_a_post_too_large_for_kafka_is_counted_and_passed(kafka, database, relaying):
    events = [post(1, "z" * 2_000_000), Skipped(Outcome.NOT_A_POST), post(2)]
    summary = relaying(lambda: Batch(events, Checkpoint("x", {"x acme": "here"})))
    assert summary == {"x": {"published": 1, "malformed": 1, "not a post": 1}}
    assert kafka.length() == 1
    assert read_outcomes(database) == {"x": {Outcome.MALFORMED: 1, Outcome.NOT_A_POST: 1}}
    assert read_positions(database, LIVE_SCOPE) == {"x acme": "here"}


@pytest.mark.parametrize("trouble", ["did not confirm", "denies access"])
def test_the_position_stays_unless_the_broker_has_the_posts(kafka, database, relaying, trouble):
    def script():
        if trouble == "denies access":
            kafka.control("push_request_errors", PRODUCE, 1, KafkaError.TOPIC_AUTHORIZATION_FAILED)
        else:
            kafka.go_down()
        return Batch([post(1)], Checkpoint("x", {"x acme": "here"}))

    with pytest.raises(MonitorError, match=trouble):
        relaying(script)
    assert read_positions(database, LIVE_SCOPE) == {}
