from datetime import UTC, datetime, timedelta

import pytest

from monitor.conditions import State
from monitor.config import load_settings
from monitor.errors import MonitorError, UsageError
from monitor.records import Outcome
from monitor.times import to_text
from tests.servers.fixtures import serving
from tests.servers.harness import following, until
from tests.servers.jetstream import Jetstream, microseconds


def test_edits_deletions_and_deleted_accounts(jetstream, clock):
    with following(jetstream, clock=clock) as run:
        run.wait_until_connected(jetstream)
        edited, deleted = jetstream.publish("acme is good"), jetstream.publish("acme oops")
        jetstream.publish("acme from a leaver", did="did:plc:leaver")
        run.wait_for("acme from a leaver")
        jetstream.edit(edited, "acme is bad")
        jetstream.delete(deleted)
        jetstream.delete_account("did:plc:leaver")
        until(lambda: run.texts() == ["acme is bad"])
        jetstream.cut()  # the rewound cursor repeats them all
        jetstream.publish("acme &lt;3")
        run.wait_for("acme &lt;3")
        assert run.texts() == ["acme is bad", "acme &lt;3"]


def test_an_open_socket_with_no_events_is_left_for_the_next_host(bluesky, clock):
    with Jetstream(clock.now, version=1) as second:
        hosts = {"bluesky__hosts": [bluesky.url, second.url], "bluesky__idle_timeout": "1s"}
        with following(bluesky, clock=clock, **hosts) as run:
            run.wait_until_connected(bluesky)
            for _ in range(3):
                bluesky.publish("other news")
            second.publish("acme on the second host", did="did:plc:other")
            run.wait_for("acme on the second host")
    assert bluesky.accepted == 1


def test_a_busy_feed_with_no_match_is_not_idle(bluesky, clock):
    with following(bluesky, clock=clock, bluesky__idle_timeout="1s") as run:
        run.wait_until_connected(bluesky)
        end = clock.now() + timedelta(seconds=1.3)
        until(lambda: bluesky.publish("other news") and clock.now() > end)
        assert bluesky.accepted == 1


def test_poisonous_posts_cost_only_themselves(jetstream, clock):
    with following(jetstream, clock=clock) as run:
        run.wait_until_connected(jetstream)
        jetstream.publish("acme before")
        jetstream.commit("create", "deep", record={"text": "other", "extra": "NESTED"})
        jetstream.commit("create", "number", record={"text": 5})
        jetstream.send_raw(b"\xff\xfe not UTF-8")
        jetstream.publish("acme \ud83d cut")
        jetstream.publish("acme " + "😂" * 10_000)
        jetstream.publish("acme after")
        run.wait_for("acme after")
        assert run.texts()[:2] == ["acme before", "acme " + "😂" * 10_000]
    assert (run.outcomes[Outcome.STORED], run.outcomes.total(), jetstream.accepted) == (3, 7, 1)


def test_what_the_host_cannot_replay_is_a_gap_for_the_keywords_that_missed_it(jetstream, clock):
    with following(jetstream, keywords=["acme", "globex"], clock=clock) as run:
        run.wait_until_connected(jetstream)
        jetstream.publish("acme first")
        run.wait_for("acme first")
    stopped = clock.now()
    for hour in range(48):
        clock.skip(minutes=60, seconds=1)
        jetstream.publish(f"acme at hour {hour}")
    with following(jetstream, keywords=["acme", "initech"], clock=clock) as run:
        run.wait_until_connected(jetstream, times=2)
        jetstream.publish("other news")
        run.wait_for("acme at hour 47")
        (gap,) = run.gaps()
        assert len(run.texts()) == 1 + 36
    assert gap.start <= stopped
    assert (gap.end - stopped).total_seconds() == pytest.approx(13 * 3600, abs=60)
    assert "replay" in gap.cause


def test_an_event_from_the_future_does_not_move_the_cursor_past_an_outage(bluesky, clock):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        future = microseconds(clock.now() + timedelta(days=9))
        bluesky.publish("other news")
        bluesky.send_raw({"did": "did:plc:a", "time_us": future, "kind": "identity"})
        run.wait_for_records(2)
    bluesky.publish("acme while off")
    with following(bluesky, clock=clock) as run:
        run.wait_for("acme while off")


def test_a_first_connection_that_comes_late_replays_from_the_start(bluesky, clock):
    bluesky.unreachable = True
    with following(bluesky, clock=clock) as run:
        run.wait_until_in(State.DOWN)
        bluesky.publish("acme early")
        bluesky.unreachable = False
        run.wait_for("acme early")


def test_it_says_when_it_is_catching_up(bluesky, clock):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme first")
        run.wait_until_in(State.LIVE)
    clock.skip(hours=1)
    with following(bluesky, clock=clock) as run:
        run.wait_until_in(State.CATCHING_UP)
        bluesky.publish("acme now")
        run.wait_until_in(State.LIVE)


def test_a_fatal_notice_is_named_and_followed_by_a_reconnect(bluesky, clock, caplog):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.send_raw({"$type": "error", "error": "ConsumerTooSlow", "message": "too slow"})
        until(lambda: bluesky.accepted > 1)
    assert "ConsumerTooSlow" in caplog.text


def test_a_wrong_path_stops_it_with_the_cure(bluesky, clock):
    with following(bluesky, clock=clock, bluesky__hosts=[f"ws://{bluesky.address}/no"]) as run:
        error = run.failure()
    assert isinstance(error, MonitorError)
    assert "HTTP 404: check the addresses and paths in bluesky.hosts" in str(error)


def test_a_host_that_worked_is_retried_whatever_it_answers(bluesky, clock):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.refuse("", 404)
        bluesky.refuse("", 503, {"error": "ServiceUnavailable"})
        bluesky.cut()
        run.wait_until_connected(bluesky, times=2)
    assert clock.waits[:3] == pytest.approx([0, 1, 2], abs=0.5)


def test_a_host_that_is_no_websocket_address_is_refused(bluesky):
    with (
        pytest.raises(UsageError, match="must be a wss:// address"),
        following(bluesky, bluesky__hosts=[bluesky.address]),
    ):
        pass


def stamped(moment):
    return {"did": "did:plc:a", "time_us": microseconds(moment), "kind": "identity"}


@pytest.mark.parametrize("ahead", [timedelta(hours=3), timedelta(days=9)])
def test_a_stray_time_in_a_catch_up_does_not_move_the_cursor_past_the_rest(bluesky, clock, ahead):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme first")
        run.wait_for("acme first")
    bluesky.send_raw(stamped(clock.now() + ahead))
    clock.skip(hours=1)
    bluesky.publish("acme while off")
    unsent = bluesky.log.pop()
    clock.skip(hours=2)
    with following(bluesky, clock=clock) as run:
        until(lambda: run.outcomes[Outcome.NOT_A_POST])
    bluesky.add(unsent)
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky, times=3)
        assert int(bluesky.requests[-1].query["cursor"]) < unsent[0]
        run.wait_for("acme while off")
        assert run.gaps() == []


def test_an_imported_record_hides_no_gap_and_is_no_catching_up(bluesky, clock, caplog):
    caplog.set_level("INFO")
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme first")
        run.wait_for("acme first")
    clock.skip(hours=40)
    for text in ("acme second", "acme third"):
        bluesky.send_raw(stamped(clock.now() - timedelta(days=900)))
        bluesky.publish(text)
    with following(bluesky, clock=clock) as run:
        run.wait_for("acme third")
        spans = [(gap.end - gap.start) / timedelta(hours=1) for gap in run.gaps()]
    assert spans == pytest.approx([40], abs=0.1)
    assert "catching up" not in caplog.text


def test_a_host_that_only_repeats_the_rewound_events_is_down(bluesky, clock):
    with following(bluesky, clock=clock, bluesky__idle_timeout="1s") as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme last")
        run.wait_for("acme last")
        until(lambda: bluesky.accepted >= 4)
        assert run.conditions()["bluesky"].state is State.DOWN
        assert "sent no event" in run.conditions()["bluesky"].detail
        bluesky.publish("acme again")
        run.wait_until_in(State.LIVE)


def test_a_cut_host_is_tried_again_before_any_other_also_after_a_restart(bluesky, clock):
    with Jetstream(clock.now) as second:
        bluesky.refuse("", 503)
        for start in (1, 2):
            with following(second, clock=clock, bluesky__hosts=[bluesky.url, second.url]) as run:
                run.wait_until_connected(second, times=2 * start - 1)
                second.publish(f"acme {start}")
                run.wait_for(f"acme {start}")
                second.cut()
                run.wait_until_connected(second, times=2 * start)
    assert len(bluesky.requests) == 1


@pytest.mark.parametrize("minutes", [10, 40, 150])
@pytest.mark.parametrize("restart", [False, True])
def test_leaving_a_host_that_lags_loses_nothing(bluesky, clock, minutes, restart):
    def pass_a_minute(number):
        clock.skip(minutes=1)
        fresh.publish(f"acme {number}", rkey=f"n{number}")
        if (late := number - minutes) >= 0:
            bluesky.publish(f"acme {late}", rkey=f"n{late}")

    bluesky.lag = timedelta(minutes=minutes)
    with Jetstream(clock.now, version=1) as fresh:
        options = {"clock": clock, "bluesky__hosts": [bluesky.url, fresh.url]}
        with following(bluesky, **options) as run:
            run.wait_until_connected(bluesky)
            for number in range(minutes + 20):
                pass_a_minute(number)
            run.wait_for("acme 19")
            bluesky.unreachable = True
            if not restart:
                bluesky.cut()
                run.wait(lambda: len(run.texts()) == minutes + 20)
        with following(bluesky, **options) as run:
            run.wait(lambda: len(run.texts()) == minutes + 20)
            assert [gap for gap in run.gaps() if gap.cause != "not yet connected"] == []


@pytest.mark.parametrize("place", [0, 20])
def test_events_dated_2100_neither_move_the_position_nor_make_a_gap(bluesky, clock, place):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme first")
        run.wait_for("acme first")
    del bluesky.log[: not place]  # so that the stray comes first
    for number in range(100):
        for _ in range(2 * (number == place)):
            bluesky.stamp(clock.now().replace(year=2100, day=1))
        bluesky.publish(f"acme {number}")
        clock.skip(seconds=30)
    bluesky.log, unsent = bluesky.log[:-50], bluesky.log[-50:]
    with following(bluesky, clock=clock) as run:
        run.wait_for("acme 49")
    bluesky.log += unsent
    with following(bluesky, clock=clock) as run:
        run.wait_for("acme 99")
        assert (len(run.texts()), run.gaps()) == (101, [])


def test_a_post_from_2100_is_dated_no_later_than_now(bluesky, clock):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.now = lambda: clock.now().replace(year=2100, day=1)
        bluesky.publish("acme tomorrow")
        (row,) = run.wait(run.rows)
    assert row.created_at <= to_text(clock.now())


def test_a_slow_clock_here_is_named_and_stops_nothing(bluesky, clock, caplog):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.now = lambda: clock.now() + timedelta(hours=1)
        for _ in range(600):
            bluesky.publish("other news")
        run.wait_until_in(State.LIVE)
    assert caplog.text.count("set the clock") == 1


def test_a_resync_adds_nothing_to_the_present(bluesky, clock):
    with following(bluesky, clock=clock) as run:
        run.wait_until_connected(bluesky)
        bluesky.resync(["acme is bad"] * 200, written=datetime(2023, 5, 6, tzinfo=UTC))
        bluesky.publish("acme today")
        run.wait_for("acme today")
        assert [row.text for row in run.rows() if row.created_at > "2024"] == ["acme today"]


def test_the_default_path_is_compressed(clock, monkeypatch):
    assert all(host.endswith("/subscribe") for host in load_settings().bluesky.hosts)
    with serving(Jetstream(clock.now, 1), monkeypatch) as feed, following(feed, clock=clock) as run:
        run.wait_until_connected(feed)
        for number in range(50):
            feed.publish(f"acme {number}")
        run.wait_for("acme 49")
    assert feed.requests[0].bytes_sent < sum(map(len, feed.archive)) / 3
