import logging
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from confluent_kafka import KafkaError

from monitor.conditions import State
from monitor.formats import relay
from monitor.records import Gap, Outcome
from monitor.sources.kafka import client
from tests.servers.harness import until
from tests.sources.kafka.working import GatedJudge, tweet, untweet, working
from tests.support import NOON, dump, post


def test_a_new_group_reads_every_format_from_the_earliest_and_skips_poison(kafka):
    reddit = {"id": "r1", "body": "acme is bad", "created_utc": 1798880400}
    poison = [b"{oops", b"\xff\xfe", b'{"colour": "red"}', relay.PREFIX + b'"post/1"}']
    page = {"data": [tweet(2)["data"], tweet(3)["data"]], "meta": {}}
    relayed = relay.encode(post(4))
    kafka.send([tweet(1), *poison, reddit, None, b" \n", page, relayed], partition=0)
    with working() as member:
        member.wait_for_records(11)
        assert sorted(row.post_id for row in member.rows()) == ["1", "2", "3", "4", "t1_r1"]
    assert member.outcomes == {Outcome.STORED: 5, Outcome.MALFORMED: 4, Outcome.NOT_A_POST: 2}
    places = [problem.partition(":")[0] for problem in member.problems]
    assert places == [f"partition 0, offset {offset}" for offset in (1, 2, 3, 4)]
    assert "--" not in "".join(member.problems)  # `run` has none of replay's options
    until(lambda: kafka.committed(member.group) == 10)


def test_a_plain_record_with_no_id_is_the_same_post_when_read_again(kafka):
    same = {"text": "acme is good"}
    with working(kafka__group="one by one") as member:
        for count, record in enumerate([same, b",", same, b"{", same], 1):
            kafka.send([record], partition=0)
            member.wait_for_records(count)
        kafka.send([same], partition=1)
        member.wait_for_records(6)
    with working(kafka__group="at once") as again:
        again.wait_for_records(6)
    assert member.outcomes[Outcome.STORED] == again.outcomes[Outcome.DUPLICATE] == 4


def test_the_default_group_is_shared_only_by_workers_that_store_the_same(kafka):
    def group(*arguments, **options):
        with working(*arguments, **options) as member:
            return member.group

    assert group(["acme", "globex"]) == group(["globex", "acme"])
    unlike = {group(), group(["globex"]), group(db="other.db"), group(min_confidence=0.5)}
    assert len(unlike) == 4


def test_a_restart_repeats_nothing(kafka):
    kafka.send(map(tweet, range(50)))
    with working() as member:
        member.wait_for_records(50)
        until(lambda: kafka.committed(member.group) == 50)
    kafka.send([tweet(50)])
    with working() as member:
        member.wait_for_records(1)
    assert member.outcomes == {Outcome.STORED: 1}


@pytest.mark.parametrize("strategy", ["range", "cooperative-sticky"])
def test_a_stalled_worker_cannot_bring_back_a_deleted_post(kafka, monkeypatch, strategy):
    """It holds the posts while another takes over a partition and meets their deletions."""
    monkeypatch.setenv("MONITOR_KAFKA__CLIENT__PARTITION_ASSIGNMENT_STRATEGY", strategy)
    for partition in range(kafka.partitions):
        kafka.send([tweet(partition), tweet(10 + partition)], partition=partition)
    with working(judge=GatedJudge(held=True)) as stalled:
        stalled.wait(stalled.judge.asked.is_set)
        with working() as other:
            other.wait_for_records(4)
            for partition in range(kafka.partitions):
                kafka.send([untweet(partition)], partition=partition)
            other.wait(lambda: other.outcomes[Outcome.DELETION] == 2)
            until(lambda: kafka.committed(other.group) == 6)  # and none of the stalled one's
            stalled.judge.gate.set()
            stalled.wait(lambda: stalled.outcomes[Outcome.DELETION] >= 2)
            until(lambda: kafka.committed(other.group) == 12)
            assert sorted(row.post_id for row in other.rows()) == ["10", "11", "12", "13"]


def test_a_locked_database_costs_neither_the_place_in_the_group_nor_a_post(
    kafka, monkeypatch, caplog
):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("MONITOR_KAFKA__CLIENT__MAX_POLL_INTERVAL_MS", "2000")
    with working() as member, closing(sqlite3.connect("monitor.db")) as locker:
        member.wait_until_in(State.LIVE)
        locker.execute("begin immediate")
        kafka.send(map(tweet, range(5000)))
        time.sleep(3)  # longer than a silent member is kept
        assert kafka.committed(member.group) == 0
        locker.rollback()
        member.wait_for_records(5000)
    assert member.outcomes == {Outcome.STORED: 5000}
    assert caplog.text.count("holds partitions") == 1


def test_a_worker_reads_little_ahead_of_a_slow_model(kafka):
    kafka.send(map(tweet, range(5000)))
    with working(judge=GatedJudge(held=True)) as member:
        member.wait(member.judge.asked.is_set)
        time.sleep(0.5)
    assert 0 < member.outcomes.total() <= 256  # all that a stop had to wait for


def test_messages_that_expire_unread_are_a_gap(kafka):
    def send(records, hour):
        moment = datetime(2020, 1, 1, hour, tzinfo=UTC)
        kafka.send(records, partition=2, timestamp=int(moment.timestamp() * 1000))
        return moment

    last_read = send([tweet(0)], 1)
    with working() as member:
        member.wait_for_records(1)
    for number in range(1, 13):  # more than a partition of the test cluster keeps
        oldest_kept = send([tweet(number, "acme is good " + "z" * 600_000)], 2)
    with working() as member:
        member.wait(lambda: "12" in [row.post_id for row in member.rows()])
        lost = 13 - len(member.rows())
        cause = f"{lost} message(s) of partition 2 expired from Kafka unread"
        assert member.gaps() == [Gap("kafka", last_read, oldest_kept, cause)]


def test_a_relayed_gap_spares_only_the_keywords_that_it_names(kafka):
    missed = relay.Missed("bluesky", NOON, NOON + timedelta(hours=1), "off", ("Globex",))
    kafka.send([relay.encode(missed)])
    with working(["acme", "globex"]) as member:
        assert member.wait(lambda: member.gaps("acme")) == [
            Gap("bluesky", missed.start, missed.end, "off")
        ]
        assert member.gaps("globex") == []
        until(lambda: kafka.committed(member.group) == 1)


def test_an_outage_is_said_and_outlived(kafka, caplog, monkeypatch):
    with working() as member:
        member.wait_until_in(State.LIVE)
        monkeypatch.setattr(client, "DOWN_AFTER", 0)
        kafka.go_down()
        assert kafka.address in member.wait_until_in(State.DOWN).detail
        kafka.come_back()
        kafka.send([tweet(1)])
        member.wait_for_records(1)
        member.wait_until_in(State.LIVE)
    assert "trying again" in caplog.text


def test_a_missing_topic_stops_the_worker(kafka):
    with working(kafka__topic="typo") as member:
        assert str(member.failure()).endswith("no topic 'typo': create it, or correct kafka.topic")


def test_a_forbidden_topic_stops_the_worker(kafka):
    kafka.control("topic_set_error", b"posts", KafkaError.TOPIC_AUTHORIZATION_FAILED)
    with working() as member:
        assert "denies access to the topic 'posts'" in str(member.failure())


def test_a_newer_relays_record_stops_the_worker_and_is_not_passed(kafka):
    kafka.send([relay.encode(post(1)).replace(b"post/1", b"post/2")])
    with working() as member:
        assert "upgrade this worker" in str(member.failure())
    assert kafka.committed(member.group) == 0
    assert dump("monitor.db", "positions") == {"positions": []}


def test_a_watch_that_is_added_while_it_runs_reads_the_topic_from_its_start(kafka):
    kafka.send([tweet(1), tweet(2, "globex is good")], partition=0)
    with working() as member:
        member.wait_for_records(2)
        member.change("acme", "globex")
        member.wait_for("globex is good")
        assert member.texts() == ["acme is good", "globex is good"]
