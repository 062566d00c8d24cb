import logging
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from monitor.conditions import State, position_name
from monitor.config import Watch, load_settings
from monitor.errors import MonitorError, UsageError
from monitor.insight.alerts import sending, watcher
from monitor.insight.alerts.detection import find_alerts
from monitor.insight.alerts.sending import parse_addresses
from monitor.insight.alerts.watcher import Lookout, alerting
from monitor.matching import Matcher
from monitor.records import Batch, Checkpoint
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from monitor.store.state.alerts import read_alerts, save_alerts
from monitor.store.state.feeds import save_checkpoint
from monitor.store.state.health import LIVE_SCOPE, Heartbeat, save_heartbeats
from monitor.store.write.writer import Writer
from tests.insight.alerts.webhook import SECRET, incident, wait_until, webhook
from tests.insight.simulation import Simulation, at
from tests.support import WordJudge, dump, post
from tests.support import feed as replay


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(watcher, "PAUSE", 0.02)
    monkeypatch.setattr(watcher, "IDLE_SHARE", 1)
    monkeypatch.setattr(watcher, "LAST_ROUND", 60)
    monkeypatch.setattr(sending, "FIRST_WAIT", timedelta(milliseconds=10))


@pytest.fixture
def server():
    with webhook() as running:
        yield running


def feed(db, posts):
    """As a live source commits them."""
    selection = Matcher([Watch("acme")], "en").select(Batch(posts, Checkpoint("x")))
    writer = Writer(db, 0.8, [Watch("acme")], LIVE_SCOPE)
    return Counter(writer.commit(selection, WordJudge().judge(selection.texts)).outcomes)


def watching(db, *urls, enabled=True):
    settings = load_settings(alerts__urls=list(urls), alerts__enabled=enabled)
    return alerting(db, settings.alerts, ["acme"])


def test_an_incident_is_sent_once_across_a_restart(db, server):
    posts = incident()
    with watching(db, server.url):
        feed(db, posts[:-300])
    [message] = server.taken
    assert message["title"] == "acme: swing to the negative on x"
    assert "authors in the 15 minutes to 2026-03-02 04:0" in message["message"]
    assert "“acme is bad, another outage”" in message["message"]
    with watching(db, server.url):
        feed(db, posts[-300:])
    assert len(server.tried) == 1
    assert read_alerts(db, Filter()) == find_alerts(db, ["acme"])


def test_checking_as_posts_come_gives_what_a_replay_gives(sqlite):
    simulated = Simulation(3, 14 * 60, cycle=0)
    simulated.rate[240:400] *= 4
    simulated.share[720:750] = 0.8
    posts, lookout = simulated.posts(), Lookout(sqlite, ["acme"])
    for start in range(0, 14 * 60, 7):
        feed(sqlite, [p for p in posts if at(start) <= p.created_at < at(start + 7)])
        lookout.check(at(start + 7))
    assert len(read_alerts(sqlite, Filter())) == 2
    assert read_alerts(sqlite, Filter()) == find_alerts(sqlite, ["acme"])


def test_posts_stored_just_before_a_crash_are_checked_on_restart(sqlite):
    posts, lookout = incident(), Lookout(sqlite, ["acme"])
    feed(sqlite, posts[:100])
    lookout.check()
    feed(sqlite, [*posts[100:], post(-1, created_at=at(600))])
    Lookout(sqlite, ["acme"]).check()
    assert len(read_alerts(sqlite, Filter())) == 1


def test_an_incident_that_a_catch_up_fills_in_later_is_found(sqlite):
    now, lookout = datetime.now(UTC), Lookout(sqlite, ["acme"])
    beat = Heartbeat("run", "x", ("acme",), "elsewhere", 1, now, now, State.CATCHING_UP, "", now)
    save_heartbeats(sqlite, [beat])
    position = Checkpoint("x", {position_name("x", "acme"): at(20).isoformat()})
    with sqlite.writing() as connection:
        save_checkpoint(connection, sqlite.backend, position, {}, LIVE_SCOPE, [])
    feed(sqlite, [post(-1, created_at=at(600))])
    lookout.check()
    feed(sqlite, incident())
    lookout.check()
    assert len(read_alerts(sqlite, Filter())) == 1


def test_backdated_strays_are_no_calm_past(sqlite):
    posts, lookout = Simulation(0, 60, rate=20, cycle=0).posts(), Lookout(sqlite, ["acme"])
    feed(sqlite, posts[:3])
    lookout.check(at(0))
    feed(sqlite, posts + [post(-n, created_at=at(-200 * n)) for n in range(1, 20)])
    lookout.check(at(60))
    assert read_alerts(sqlite, Filter()) == []


def test_several_workers_send_it_once(location, server):
    with ExitStack() as stack:
        workers = [stack.enter_context(open_database(location, write=True)) for _ in range(3)]
        for db in workers:
            stack.enter_context(watching(db, server.url))
        feed(workers[0], incident())
        wait_until(lambda: server.taken)
    assert len(server.tried) == 1


def test_a_failed_delivery_is_retried_alone_and_keeps_its_secret(sqlite, server, caplog):
    caplog.set_level(logging.INFO)
    server.statuses += [500, 404]
    with webhook() as healthy, watching(sqlite, server.url, healthy.url):
        feed(sqlite, incident())
        wait_until(lambda: server.taken and healthy.taken)
    assert (len(server.tried), len(healthy.tried)) == (3, 1)
    assert "alert URL 1 (JSON) answered with status 404" in caplog.text
    assert SECRET not in caplog.text + str(dump(sqlite, "alerts", "alert_deliveries"))


LEAVING = """
import sys
from monitor.config import load_settings
from monitor.insight.alerts import watcher
from monitor.store.database import open_database

watcher.PAUSE = watcher.LAST_ROUND = 0.05
settings = load_settings(alerts__urls=[sys.argv[1]])
with open_database("monitor.db", write=True) as db, watcher.alerting(db, settings.alerts, ["acme"]):
    print(flush=True)
    sys.stdin.read()
"""


def test_a_hanging_server_stalls_neither_the_monitor_nor_its_exit(sqlite, server):
    server.answering.clear()
    command = [sys.executable, "-c", LEAVING, server.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        feed(sqlite, incident())
        wait_until(lambda: server.tried)
        assert feed(sqlite, [post(-1)]) == Counter(stored=1)
        process.stdin.close()
        assert process.wait(timeout=40) == 0
    [(*_, due_at, sent_at)] = dump(sqlite, "alert_deliveries")["alert_deliveries"]
    assert due_at and not sent_at


DOOMED = """
import sys
from datetime import timedelta
from monitor.insight.alerts import sending
from monitor.store.database import open_database

sending.LEASE = timedelta(seconds=0.2)
with open_database(sys.argv[1]) as db:
    sending.Sender(db, sending.Address(1, sys.argv[2])).send_due()
"""


def test_an_alert_whose_sender_is_killed_is_sent_by_another(db, location, server):
    feed(db, incident())
    [address] = parse_addresses([server.url])
    save_alerts(db, find_alerts(db, ["acme"]), [address.key(db.id)])
    server.answering.clear()
    server.statuses.append(500)
    with subprocess.Popen([sys.executable, "-c", DOOMED, location, server.url]) as doomed:
        wait_until(lambda: server.tried)
        doomed.kill()
    server.answering.set()
    wait_until(lambda: not server.statuses)
    with watching(db, server.url):
        wait_until(lambda: server.taken)
    assert len(server.tried) == 2


@pytest.mark.parametrize("saved", [True, False])
def test_what_a_replay_stored_is_never_sent(sqlite, server, saved):
    replay(sqlite, incident())
    if saved:
        assert len(save_alerts(sqlite, find_alerts(sqlite, ["acme"]) * 2)) == 1
    with watching(sqlite, server.url):
        pass
    assert not server.tried
    assert len(read_alerts(sqlite, Filter())) == saved


def test_nor_is_what_a_replay_stored_between_two_runs(sqlite, server):
    posts = incident()
    with watching(sqlite, server.url):
        feed(sqlite, posts[:100])
    replay(sqlite, posts[100:])
    with watching(sqlite, server.url):
        pass
    assert not server.tried


@pytest.mark.parametrize("live", [0, 100])
def test_nor_is_what_a_replay_stores_during_a_run(sqlite, live):
    posts, lookout = incident(), Lookout(sqlite, ["acme"])
    feed(sqlite, posts[:live])
    lookout.check(at(600))
    replay(sqlite, posts[live:])
    for _ in range(3):
        lookout.check(at(600))
    assert read_alerts(sqlite, Filter()) == []


def test_a_replay_that_runs_beside_the_monitor_mutes_no_live_incident(sqlite):
    posts, lookout = incident(), Lookout(sqlite, ["acme"])
    for start in range(0, 300, 20):
        feed(sqlite, [p for p in posts if at(start) <= p.created_at < at(start + 20)])
        replay(sqlite, [post(start, "globex")], ["globex"])
        lookout.check(at(start + 20))
    assert read_alerts(sqlite, Filter()) == find_alerts(sqlite, ["acme"]) != []


def test_a_monitor_leaves_another_sources_incident_to_the_one_that_follows_it(sqlite, server):
    other = Lookout(sqlite, ["acme"], sources=["bluesky"])  # it has no URL to queue it for
    with watching(sqlite, server.url):
        feed(sqlite, incident())
        other.check()
    assert len(server.taken) == 1


@pytest.mark.parametrize("enabled", [True, False])
def test_with_no_url_alerts_are_logged_and_stored(sqlite, caplog, enabled):
    with watching(sqlite, enabled=enabled):
        feed(sqlite, incident())
    assert len(read_alerts(sqlite, Filter())) == caplog.text.count("alert: acme") == enabled


def test_a_failed_check_is_reported_and_tried_again(sqlite, caplog, monkeypatch):
    def locked(*_):
        raise MonitorError("the database is locked")

    with watching(sqlite):
        with monkeypatch.context() as patch:
            patch.setattr(watcher, "save_alerts", locked)
            feed(sqlite, incident())
            wait_until(lambda: "the database is locked" in caplog.text)
        wait_until(lambda: read_alerts(sqlite, Filter()))


def test_a_wrong_url_is_refused_without_being_shown(sqlite, caplog):
    with (
        pytest.raises(UsageError, match="alert URL 1") as refusal,
        watching(sqlite, f"no://{SECRET}"),
    ):
        pass
    assert SECRET not in str(refusal.value) + caplog.text


def test_no_post_can_ping_or_plant_a_link(sqlite, server):
    hostile = " @everyone <!channel> <@U1> &lt;!here&gt; [a](https://evil.example) \x1b[2J recall"
    posts = [
        replace(p, text=p.text + hostile, url="https://m.example/@here/1")
        if p.created_at > at(240)
        else p
        for p in incident()
    ]
    with watching(sqlite, server.url):
        feed(sqlite, posts)
    body = server.taken[0]["message"]
    assert body.splitlines()[1].startswith("Theme: outages, in ")
    assert "(at)everyone ‹!channel›" in body
    assert "https://m.example/%40here/1" in body
    assert not any(danger in body for danger in ("@", "<", "&lt;", "](", "evil.example", "\x1b"))
