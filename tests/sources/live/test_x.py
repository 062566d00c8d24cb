import os
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.conditions import State
from monitor.config import Watch
from monitor.errors import MonitorError, UsageError
from monitor.records import Outcome
from monitor.sources.live.x.rules import build_rules, filter_for
from monitor.store.database import open_database
from monitor.store.state.health import Heartbeat, save_heartbeats
from monitor.store.state.spend import SpendLedger
from tests.servers.harness import following, until
from tests.servers.x import CLOSE, TOO_MANY_CONNECTIONS, problem

RULE = '"acme" lang:en -is:retweet -is:quote'


@pytest.fixture
def noon(clock):
    """So that no test meets the end of a UTC day unless it means to."""
    clock.offset = datetime.combine(clock.now() + timedelta(days=1), time(12), UTC) - clock.now()


def values(x):
    return sorted(rule["value"] for rule in x.rules.values())


def spend(run, clock):
    return SpendLedger(run.database).read(clock.now().date())


def run_once(x, clock, **options):
    with following(x, clock=clock, **options) as run:
        run.wait_until_connected(x)


def test_rules_are_quoted_and_ask_for_english_and_no_retweets():
    watch = Watch("a", any=("acme corp", "$ACME", 'a OR "b'), all=("-x",), none=("free", "c++"))
    (rule,) = build_rules(watch, "lang:en -is:retweet")
    assert rule == '("acme corp" OR $ACME OR "a OR b") "-x" -"free" lang:en -is:retweet'


@given(st.lists(st.text('ab:-()"\\ OR#', min_size=1).map("k{}".format), min_size=1, max_size=200))
def test_no_phrase_becomes_syntax_or_overflows_a_rule(phrases):
    for rule in build_rules(Watch("name", any=tuple(phrases)), "lang:en"):
        assert len(rule) <= 512
        assert re.fullmatch(r'\(?"[^"\\]+"( OR "[^"\\]+")*\)? lang:en', rule)


def test_a_long_watch_is_split_over_rules_and_one_that_cannot_be_is_refused():
    phrases = tuple(f"product number {number}" for number in range(100))
    rules = build_rules(Watch("name", any=phrases), "")
    assert tuple(re.findall('"(.*?)"', " ".join(rules))) == phrases
    with pytest.raises(UsageError, match="over 512 characters"):
        build_rules(Watch("name", all=phrases), "")


def test_other_programs_rules_survive_and_their_posts_are_billed_but_not_stored(x, clock, caplog):
    x.add_rule("pizza", "other-app", "7")
    x.rules_per_page = 1
    with following(x, clock=clock) as run:
        run.wait_until_connected(x)
        post = {"id": "1", "text": "pizza at acme"}
        x.send_raw({"data": post, "matching_rules": [{"id": "7", "tag": "other-app"}]})
        x.publish("acme ours")
        run.wait_for("acme ours")
        assert run.texts() == ["acme ours"]
        assert (spend(run, clock).posts, run.outcomes[Outcome.NOT_MATCHED]) == (2, 1)
    assert "1 other rule(s). Their posts are not stored, but are also billed" in caplog.text
    x.refuse("/rules", 200, {"meta": {}})  # an empty list, so that adding answers DuplicateRule
    with following(x, clock=clock) as run:
        run.wait_until_connected(x, times=2)
        x.publish("acme again")
        run.wait_for("acme again")
    assert values(x) == [RULE, "pizza"]


def test_only_this_databases_stale_rules_are_deleted(x, clock):
    for keyword, db in [("globex", "other.db"), ("initech", "monitor.db"), ("acme", "monitor.db")]:
        with following(x, keywords=[keyword], clock=clock, db=db) as run:
            run.wait_until_connected(x)
    assert values(x) == [RULE, RULE.replace("acme", "globex")]


def test_the_rules_of_another_running_monitor_are_kept(x, clock):
    run_once(x, clock, keywords=["globex"])
    now = clock.now()
    other = Heartbeat("run", "x", ("globex",), "far", os.getpid(), now, now, State.LIVE, "", now)
    with open_database("monitor.db", write=True) as database:
        save_heartbeats(database, [other])
    run_once(x, clock)
    assert values(x) == [RULE, RULE.replace("acme", "globex")]


def test_locked_out_after_a_restart(x, clock, caplog):
    x.refuse("/stream", 429, TOO_MANY_CONNECTIONS, {"x-rate-limit-reset": "1"}, times=2)
    run_once(x, clock)
    assert clock.waits == pytest.approx([60, 120], abs=1)
    assert "another program or a stale connection holds it" in caplog.text
    assert x.most_streams == 1


@pytest.mark.parametrize(
    ("status", "waits"), [(503, [5, 10, 20, 40, 80, 160, 320, 320]), (409, [5]), (429, [60, 120])]
)
def test_it_backs_off_as_x_asks(x, clock, status, waits):
    x.refuse("/stream", status, b"<html>not JSON", times=len(waits))
    run_once(x, clock)
    assert clock.waits == pytest.approx(waits, abs=1)


def test_a_rate_limit_is_waited_out(x, clock):
    x.refuse("/rules", 429, headers={"x-rate-limit-reset": int(clock.now().timestamp()) + 700})
    run_once(x, clock)
    assert clock.waits == pytest.approx([700], abs=15)


@pytest.mark.parametrize(
    ("status", "body", "cure"),
    [
        (400, problem("invalid-request"), "check the keywords"),
        (401, {"title": "Unauthorized"}, "check X_BEARER_TOKEN"),
        (402, problem("credits"), "no credit"),
        (403, problem("client-forbidden", reason="client-not-enrolled"), "the app's plan"),
        (403, {"title": "SpendCapReached"}, "usage cap"),
        (429, problem("usage-capped", period="Monthly"), "usage cap"),
    ],
)
def test_what_waiting_cannot_cure_stops_it(x, clock, status, body, cure):
    x.refuse("/stream", status, body)
    with following(x, clock=clock) as run:
        error = run.failure()
    assert isinstance(error, MonitorError) and cure in str(error)
    assert clock.waits == []


def test_a_rule_refused_inside_a_success_stops_it(x, clock):
    with following(x, clock=clock, x__rule_filter="nonsense:1") as run:
        assert """refused the rule "acme" lang:en nonsense:1 (['bad syntax'])""" in str(
            run.failure()
        )


def test_a_line_that_is_not_a_post_does_not_end_the_run(x, clock, caplog):
    with following(x, clock=clock) as run:
        run.wait_until_connected(x)
        x.publish("acme one")
        x.send_raw(b"")
        x.publish_junk()
        x.publish("acme two", beside={"errors": [problem("resource-not-found")]})
        notice = problem("operational-disconnect", disconnect_type="UpstreamOperationalDisconnect")
        x.send_raw({"errors": [notice]})
        x.send_raw(CLOSE)
        run.wait_until_connected(x, times=2)
        x.send_raw({"data": {"id": "3", "text": "acme three"}})  # it names no rule
        run.wait_for("acme three")
    assert run.outcomes == {Outcome.STORED: 3, Outcome.MALFORMED: 1, Outcome.NOT_A_POST: 1}
    assert x.accepted == 2
    ended, skipped = sorted(r.message for r in caplog.records if r.levelname != "INFO")
    assert ended == "x: X ended the stream: UpstreamOperationalDisconnect; trying again now"
    assert skipped.startswith("x: skipped a malformed record: broken JSON")


def test_whole_texts_are_stored_unescaped_once(x, clock):
    with following(x, keywords=["acme", "AT&T"], clock=clock, x__rule_filter="lang:en") as run:
        run.wait_until_connected(x)
        original = {"id": "5", "text": "Acme looked lovely at first but it is a horrible scam"}
        x.publish(
            "RT @al: Acme looked lovely at first…",
            referenced_tweets=[{"type": "retweeted", "id": "5"}],
            beside={"includes": {"tweets": [original]}},
        )
        x.publish("A long post…", note_tweet={"text": "A long post on acme"})
        x.publish("acme &lt;3")
        x.publish("AT&T is fine")
        run.wait_for("AT&T is fine")
        assert run.texts() == [
            original["text"],
            "A long post on acme",
            "acme &lt;3",
            "AT&T is fine",
        ]
        assert spend(run, clock).posts == 5
    assert x.asked("/stream")[0].query["expansions"] == "referenced_tweets.id"


def test_by_default_it_asks_for_nothing_extra_and_says_what_a_day_costs(x, clock, caplog):
    caplog.set_level("INFO")
    run_once(x, clock)
    assert "expansions" not in x.asked("/stream")[0].query
    assert not x.asked("/recent")
    assert "at most 200 posts a day, which can cost $1.00" in caplog.text


def test_the_daily_limit_holds_until_midnight_and_its_period_is_a_gap(x, clock, noon):
    clock.hold_after(hours=1)
    with following(x, clock=clock, x__max_posts_per_day=40) as run:
        run.wait_until_connected(x)
        for number in range(40):
            x.publish(f"acme {number}")
        assert "raise x.max_posts_per_day" in run.wait_until_in(State.CAPPED).detail
        capped_at = clock.now()
        until(lambda: not x.streams)
        clock.skip(minutes=30)
        x.publish("acme while capped")
        clock.horizon = None
        run.wait_until_connected(x, times=2)
        clock.skip(minutes=1)
        x.publish("acme next day")
        run.wait_for("acme next day")
        assert len(run.texts()) == len(x.billed) == 41
        (gap,) = run.gaps()
    assert gap.start <= capped_at and gap.end.time() == time() and "daily limit" in gap.cause


def test_the_spend_outlasts_a_restart_with_other_keywords(x, clock, noon):
    clock.hold_after(hours=1)
    with following(x, clock=clock, x__max_posts_per_day=2) as run:
        run.wait_until_connected(x)
        x.publish("acme one")
        x.publish("acme two")
        run.wait_until_in(State.CAPPED)
    with following(x, keywords=["globex"], clock=clock, x__max_posts_per_day=2) as run:
        run.wait_until_in(State.CAPPED)
    assert x.accepted == 1
    clock.skip(minutes=10)
    x.publish("acme while capped")
    clock.skip(minutes=10)
    with following(x, clock=clock) as run:  # the limit is raised
        run.wait_until_connected(x, times=2)
        clock.skip(minutes=1)
        x.publish("acme three")
        run.wait_for("acme three")
        assert run.texts() == ["acme one", "acme two", "acme three"]
        (gap,) = run.gaps()
    assert timedelta(minutes=20) <= gap.end - gap.start < timedelta(minutes=21)


def test_a_stale_bookmark_is_caught_up_within_the_window_and_the_budget(x, clock, noon):
    run_once(x, clock)
    stopped = clock.now()
    for hour in range(9 * 24):
        x.publish(f"acme at hour {hour}")
        clock.skip(hours=1)
    with following(x, clock=clock) as run:
        run.wait_until_connected(x, times=2)
        until(lambda: len(run.gaps()) == 2)
        assert sorted(run.texts()) == [f"acme at hour {hour}" for hour in range(166, 216)]
        assert spend(run, clock) == (50, 50) and len(x.billed) == 50
        too_old, too_dear = run.gaps()
    assert too_old.start <= stopped and too_old.end == too_dear.start
    assert (too_dear.end - stopped).total_seconds() == pytest.approx(166 * 3600, abs=60)
    assert "search reaches" in too_old.cause and "a quarter" in too_dear.cause


def test_a_long_catch_up_reads_every_page_and_shares_the_budget(x, clock, noon):
    options = {"keywords": ["acme", "globex"], "x__max_posts_per_day": 2000}
    run_once(x, clock, **options)
    for number in range(600):
        x.publish(f"acme {number}" if number % 4 else f"globex {number}")
        clock.skip(seconds=1)
    clock.skip(minutes=1)
    with following(x, clock=clock, **options) as run:
        until(lambda: len(run.texts()) == 250 + 150)
        assert (len(until(lambda: run.gaps("acme"))), run.gaps("globex")) == (1, [])


def test_a_failed_search_is_tried_again_while_the_stream_goes_on(x, clock, noon):
    run_once(x, clock)
    x.publish("acme missed")
    clock.skip(hours=1)
    x.refuse("/recent", 503, times=2)
    with following(x, clock=clock) as run:
        run.wait_until_connected(x, times=2)
        x.publish("acme live")
        run.wait_for("acme live")
    with following(x, clock=clock) as run:  # the position stayed before the hole
        until(lambda: len(x.asked("/recent")) == 2)
        clock.skip(minutes=2)
        run.wait_for("acme missed")
        assert (run.gaps(), spend(run, clock).searched) == ([], 1)


def test_lines_that_lay_in_a_buffer_do_not_move_the_position_past_a_stall(x, clock):
    with following(x, clock=clock) as run:
        run.wait_until_connected(x)
        x.keep_alive = 60
        x.publish("acme first")
        run.wait_for("acme first")
        with closing(sqlite3.connect("monitor.db", timeout=30)) as other:
            other.execute("begin immediate")
            x.publish("acme buffered")
            x.send_raw(b"")
            until(lambda: len(x.billed) == 2)
            x.cut()  # as X does to a slow reader
            x.publish("acme during the stall")
            clock.skip(minutes=10)
        run.wait_for("acme during the stall")


def test_a_refused_search_leaves_a_gap(x, clock):
    run_once(x, clock)
    clock.skip(hours=1)
    x.refuse("/recent", 403, problem("client-forbidden"))
    with following(x, clock=clock) as run:
        (gap,) = until(run.gaps)
    assert gap.end - gap.start >= timedelta(hours=1) and "refused the search" in gap.cause


@pytest.mark.parametrize("token", ["", "two words", "line\nbreak"])
def test_an_unusable_token_is_refused_without_showing_it(x, monkeypatch, token):
    monkeypatch.setenv("X_BEARER_TOKEN", token)
    with pytest.raises(UsageError, match="X_BEARER_TOKEN") as caught, following(x):
        pass
    assert not token or token not in str(caught.value)


def test_a_rule_that_another_program_deletes_is_put_back_and_leaves_a_gap(x, clock, noon):
    with following(x, clock=clock) as run:
        run.wait_until_connected(x)
        x.rules.clear()
        x.add_rule("pizza", "other-app")
        deleted = clock.now()
        clock.skip(minutes=6)
        until(lambda: x.accepted == 2, patience=20)
        (gap,) = until(run.gaps)
    assert values(x) == [RULE, "pizza"]
    assert gap.start <= deleted and gap.end >= deleted + timedelta(minutes=6)


def test_a_catch_up_that_spends_the_last_of_the_limit_ends_the_stream(x, clock, noon):
    run_once(x, clock)
    with open_database("monitor.db", write=True) as database:
        SpendLedger(database).charge(clock.now().date(), more=190)
    for number in range(30):
        clock.skip(minutes=1)
        x.publish(f"acme {number}")
    clock.skip(minutes=1)
    clock.hold_after(hours=1)
    with following(x, clock=clock) as run:
        until(lambda: run.conditions()["x"].state is State.CAPPED, patience=20)
        assert spend(run, clock).posts == 200


def test_a_stream_that_answers_204_is_retried_under_our_policy(x, clock):
    x.refuse("/stream", 204)
    run_once(x, clock)
    assert clock.waits == pytest.approx([5], abs=1)


def test_a_page_that_is_no_stream_costs_nothing(x, clock):
    x.refuse("/stream", 200, b"<p>Sign in to this network</p>\n" * 300)
    with following(x, clock=clock) as run:
        run.wait_until_connected(x)
        billed = spend(run, clock)
    assert billed.posts == billed.searched  # a search under way is charged ahead


def test_a_rule_whose_id_the_reply_leaves_out_is_still_ours(x, clock):
    x.add_rule(RULE)
    x.refuse("/rules", 200, {"meta": {}}, times=2)  # the list, and then the addition
    with following(x, clock=clock) as run:
        run.wait_until_connected(x)
        x.publish("acme ours")
        until(lambda: run.outcomes)
    assert run.outcomes == {Outcome.STORED: 1}


@pytest.mark.parametrize(
    ("status", "said"), [(302, "cannot reach"), (404, "HTTP 404 from 127.0.0.1/2/tweets/search")]
)
def test_a_reply_that_leads_nowhere_is_named_and_tried_again(x, clock, caplog, status, said):
    x.refuse("/rules", status, headers={"Location": "http://[127.0.0.1/"})
    run_once(x, clock)
    assert said in caplog.text


@pytest.mark.parametrize(
    ("lang", "own", "whole"),
    [
        ("en", "-is:quote", "lang:en -is:quote"),
        ("es,he,zh", "", "(lang:es OR lang:iw OR lang:zh-CN OR lang:zh-TW)"),
        ("any", "-is:quote", "-is:quote"),
        ("es", "lang:pt", "lang:pt"),
        ("es", "-lang:pt", "lang:es -lang:pt"),
    ],
)
def test_rules_follow_the_languages_unless_the_filter_names_its_own(lang, own, whole):
    assert filter_for(lang, own) == whole


def test_rules_follow_the_option_and_pay_for_no_quote_and_ask_for_a_stars_stem(x, clock, caplog):
    with following(x, clock=clock, keywords=["acme*"], lang="en,id") as run:
        run.wait_until_connected(x)
        x.publish("look at this", quoting="acme is bad")
        paid = x.publish("acme is good")
        run.wait_for("acme is good")
    assert values(x) == ['"acme" (lang:en OR lang:in) -is:retweet -is:quote']
    assert x.billed == {paid}
    assert "x has no wildcard: for acme* it is asked for acme alone" in caplog.text
