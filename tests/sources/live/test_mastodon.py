from datetime import timedelta

import pytest

from monitor.config import Watch, load_settings
from monitor.errors import UsageError
from monitor.sources.live.mastodon.api import choose_timelines
from monitor.store.schema import metadata
from tests.servers.harness import following, until
from tests.servers.mastodon import Mastodon
from tests.support import dump

OFF = {"local": "disabled", "remote": "disabled"}


@pytest.mark.parametrize("stream", ["hashtag", "public"])
def test_posts_edits_and_deletions(mastodon, clock, stream):
    mastodon.publish("acme before the first start")
    with following(
        mastodon, keywords=["acme", "globex"], clock=clock, mastodon__stream=stream
    ) as run:
        run.wait_until_connected(mastodon)
        edited, deleted = mastodon.publish("acme is good"), mastodon.publish("globex oops")
        until(lambda: len(run.texts()) == 2)
        mastodon.send_raw("announcement", {"content": "acme"})
        mastodon.edit(edited, "acme isn't <good> — ça")
        mastodon.delete(deleted)
        until(lambda: run.texts() == ["acme isn't <good> — ça"])
    assert mastodon.accepted == 1
    assert mastodon.subscribed == {"hashtag": {"acme", "globex"}, "public": {""}}[stream]


def test_a_tag_with_no_post_yet_is_caught_up_too(mastodon, clock):
    with following(mastodon, clock=clock) as run:
        run.wait_until_connected(mastodon)
    mastodon.publish("acme at last")
    with following(mastodon, clock=clock) as run:
        run.wait_for("acme at last")


def test_the_stream_may_be_on_another_host(mastodon, clock):
    with Mastodon(clock.now) as streamer:
        mastodon.streaming_url = streamer.streaming_url
        with following(mastodon, clock=clock) as run:
            run.wait_until_connected(streamer)
            streamer.publish("acme elsewhere")
            run.wait_for("acme elsewhere")


def test_an_old_server_names_its_stream_in_the_first_version_of_the_api(mastodon, clock):
    with Mastodon(clock.now) as streamer:
        mastodon.refuse("/v2/instance", 404)
        mastodon.refuse("/v1/instance", 200, {"urls": {"streaming_api": streamer.streaming_url}})
        with following(mastodon, clock=clock) as run:
            run.wait_until_connected(streamer)
    assert streamer.requests[0].authorised


@pytest.mark.parametrize(
    ("stream", "feeds", "instead"),
    [("public", "live_feeds", "hashtag"), ("hashtag", "hashtag_feeds", "public")],
)
def test_a_feed_that_is_turned_off_says_so(mastodon, clock, stream, feeds, instead):
    mastodon.access = {feeds: OFF}
    with following(mastodon, clock=clock, mastodon__stream=stream) as run:
        message = str(run.failure())
    assert f"has turned its {stream} feed off: set mastodon.stream to '{instead}'" in message
    assert "another server" in message


def test_a_feed_that_is_half_off_warns(mastodon, clock, caplog):
    mastodon.access = {"hashtag_feeds": OFF | {"local": "public"}, "live_feeds": OFF}
    with following(mastodon, clock=clock) as run:
        run.wait_until_connected(mastodon)
    assert "leaves remote posts out" in caplog.text


def test_a_bad_token_stops_it(mastodon, clock, monkeypatch):
    monkeypatch.setenv("MASTODON_TOKEN", "wrong")
    with following(mastodon, clock=clock) as run:
        assert "refused the token, HTTP 401: set MAS" in str(run.failure())


def test_a_rate_limit_is_waited_out(mastodon, clock):
    reset = clock.now() + timedelta(seconds=200)
    mastodon.refuse("/acme", 429, headers={"X-RateLimit-Reset": reset.isoformat()})
    with following(mastodon, clock=clock) as run:
        run.wait_until_connected(mastodon)
    assert clock.waits == pytest.approx([200], abs=15)


def test_an_outage_is_a_gap_where_the_timeline_is_closed(mastodon, clock):
    mastodon.refuse("/acme", 422, {"error": "This method requires a user"}, times=10)
    with following(mastodon, clock=clock) as run:
        run.wait_until_connected(mastodon)
        mastodon.publish("acme first")
        run.wait_for("acme first")
        assert run.gaps() == []
    clock.skip(hours=1)
    with following(mastodon, clock=clock) as run:
        (gap,) = until(run.gaps)
    assert gap.end - gap.start >= timedelta(hours=1)
    assert "hides its timeline" in gap.cause


def test_another_server_is_read_back_to_where_the_first_was_left(mastodon, clock):
    with following(mastodon, clock=clock) as run:
        run.wait_until_connected(mastodon)
    with Mastodon(clock.now) as other:
        other.publish("acme long before", created_at="2023-01-01T00:00:00Z")
        other.publish("acme meanwhile")
        clock.skip(hours=1)
        with following(other, clock=clock, mastodon__base_url=f"http://{other.address}") as run:
            run.wait_for("acme meanwhile")
            assert (run.texts(), run.gaps()) == (["acme meanwhile"], [])


def test_phrases_of_one_word_become_hashtags():
    watches = [Watch("acme", any=("Acme", "acme corp", "$ACME", "#Café")), Watch("#acme")]
    feeds = choose_timelines(load_settings().mastodon, watches)
    assert feeds == [("acme", ["acme", "#acme"]), ("café", ["acme"])]


@pytest.mark.parametrize("keyword", ["war zone", "c++", "2027"])
def test_a_watch_with_no_hashtag_is_refused(keyword):
    with pytest.raises(UsageError, match=r"set mastodon\.stream to 'public'"):
        choose_timelines(load_settings().mastodon, [Watch(keyword)])


def test_an_outage_is_a_gap_where_a_tag_that_had_posts_is_not_found(mastodon, clock):
    with following(mastodon, clock=clock) as run:
        run.wait_until_connected(mastodon)
        mastodon.publish("acme first")
        run.wait_for("acme first")
    clock.skip(hours=1)
    mastodon.refuse("/acme", 404, b"<html>Not found")
    with following(mastodon, clock=clock) as run:
        run.wait_until_connected(mastodon, times=2)
    with following(mastodon, clock=clock) as run:
        (gap,) = run.gaps()
    assert gap.end - gap.start >= timedelta(hours=1)


def test_an_empty_public_timeline_warns_that_the_feed_may_be_off(mastodon, clock, caplog):
    with following(mastodon, clock=clock, mastodon__stream="public") as run:
        run.wait_until_connected(mastodon)
    assert "public timeline is empty" in caplog.text


def test_a_keyword_that_moves_to_another_source_leaves_no_unmarked_hole(mastodon, bluesky, clock):
    with following(bluesky, clock=clock, keywords=["acme", "globex"]) as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme first")
        run.wait_for("acme first")
    clock.skip(hours=1)
    mastodon.refuse("/acme", 422)
    with following(mastodon, clock=clock, keywords=["acme", "initech"]) as run:
        run.wait_until_connected(mastodon)
    with following(mastodon, clock=clock) as run:
        (gap,) = run.gaps("acme")
        assert run.gaps("initech") == []
    assert timedelta(hours=1) <= gap.end - gap.start < timedelta(minutes=62)


def test_a_streaming_address_that_is_none_is_passed_over(mastodon, clock):
    mastodon.streaming_url = "ws://[127.0.0.1"
    with following(mastodon, clock=clock) as run:
        run.wait_until_connected(mastodon)
        mastodon.publish("acme here")
        run.wait_for("acme here")


def leave_unread(mastodon, clock, count):
    with following(mastodon, clock=clock) as run:
        run.wait_until_connected(mastodon)
        mastodon.publish("acme first")
        run.wait_for("acme first")
    for number in range(count):
        clock.skip(seconds=10)
        mastodon.publish(f"acme {number}")


def test_the_limit_on_pages_holds_up_the_catch_up_but_not_the_stream(mastodon, clock):
    leave_unread(mastodon, clock, 200)
    mastodon.most_pages = 2
    clock.hold_after(seconds=1)
    with following(mastodon, clock=clock) as run:
        run.wait(lambda: clock.waits)
        mastodon.publish("acme live")
        mastodon.delete(next(reversed(list(mastodon.statuses)[:-1])))
        run.wait_for("acme live")
        assert run.conditions()["mastodon"].detail.startswith("reading what was missed: ")
        assert mastodon.accepted == 2
    clock.horizon = None  # and the live post did not move the position past the rest
    with following(mastodon, clock=clock) as run:
        run.wait(lambda: len(run.texts()) == 201)
        assert run.gaps() == []
    assert mastodon.accepted == 3


def test_a_server_that_ignores_min_id_is_read_backwards(mastodon, clock):
    leave_unread(mastodon, clock, 100)
    mastodon.ignored = ["min_id"]
    with following(mastodon, clock=clock) as run:
        run.wait(lambda: len(run.texts()) == 101)
        assert run.gaps() == []


def test_what_a_server_that_gives_one_page_withholds_is_a_gap(mastodon, clock):
    leave_unread(mastodon, clock, 100)
    mastodon.ignored = ["min_id", "max_id"]
    with following(mastodon, clock=clock) as run:
        (gap,) = run.wait(run.gaps)
        assert len(run.texts()) == 41
    assert timedelta(seconds=610) <= gap.end - gap.start < timedelta(seconds=670)


@pytest.mark.parametrize("address", ["al:hunter2@{}", "al:hunter2@x@{}/", "{}/?key=hunter2"])
def test_a_password_in_the_address_reaches_no_log_and_no_table(mastodon, clock, caplog, address):
    caplog.set_level("DEBUG")
    url = f"http://{address.format(mastodon.address)}"
    with following(mastodon, clock=clock, mastodon__base_url=url) as run:
        run.wait_until_connected(mastodon)
        mastodon.publish("acme first")
        run.wait_for("acme first")
        mastodon.refuse("/streaming", 401)
        mastodon.cut()
        error = run.failure()
    assert "refused the token" in str(error)
    assert "hunter2" not in caplog.text + str(error) + str(dump("monitor.db", *metadata.tables))
