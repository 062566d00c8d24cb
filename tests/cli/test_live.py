"""`run`, `status` and `prune` as processes, against the stand-in feeds."""

import json
import os
import re
import signal
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

import pytest
import requests

from monitor.conditions import State
from monitor.records import Gap
from monitor.store.database import open_database
from monitor.store.state.health import Heartbeat, save_heartbeats
from tests import support
from tests.servers.fixtures import bluesky, clock, mastodon, x  # noqa: F401
from tests.servers.harness import running, select, until
from tests.servers.x import TOO_MANY_CONNECTIONS

# ruff: noqa: F811

TEXTS = [
    "I love acme, it is wonderful",
    "acme is a horrible scam & I hate it <3",
    "Acme opens at nine",
    "I don’t like acme",
    "acmecorp is another firm",
]
ROWS = (
    "select keyword, source, post_id, created_at, author, lang, url, text, sentiment, confidence,"
    " score from results order by post_id"
)


def log():
    return Path("run.log").read_text()


def count():
    return select("select count(*) from results")[0][0]


def statuses(monitor, *arguments, status=0):
    lines = monitor("status", "--format=jsonl", *arguments, status=status).stdout.splitlines()
    return {row["source"]: row for row in map(json.loads, lines)}


def test_live_rows_equal_replayed_rows_and_status_follows_the_monitors_life(
    monitor, bluesky, mastodon, x
):
    feeds = [bluesky, mastodon, x]
    with running(feeds, "acme", "--min-confidence=0") as process:
        until(lambda: all(feed.streams for feed in feeds))
        for feed in feeds:
            for text in TEXTS:
                feed.publish(text)
        until(lambda: count() == 12)
        until(lambda: select("select state from heartbeats") == [("live",)] * 3)
        rows = statuses(monitor)
        assert {(row["state"], row["stored"]) for row in rows.values()} == {("live", 4)}
        assert (rows["x"]["billed_today"], rows["x"]["not_matched"]) == (5, 1)
        process.kill()
    said = monitor("status", status=1).stdout
    assert (
        "x: dead for" in said and "5 post(s) today" in said and "paid for but not matched" in said
    )
    assert said.count("0 recorded, and one open since") == 3

    for feed in feeds:
        Path(f"{feed.name}.jsonl").write_bytes(b"\n".join(feed.archive) + b"\n")
    saved = [f"{feed.name}.jsonl" for feed in feeds]
    monitor("replay", *saved, "--keyword=acme", "--min-confidence=0", "--db=replayed.db")
    assert select(ROWS) == select(ROWS, "replayed.db")

    assert statuses(monitor, "--forget")["x"]["state"] is None
    assert log().startswith("Watching acme; threshold 0; database ")


def test_a_signal_ends_a_long_wait_cleanly(monitor, x):
    x.refuse("/stream", 429, TOO_MANY_CONNECTIONS)
    with running([x], "acme") as process:
        until(lambda: "trying again in 60 s" in log())
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    assert statuses(monitor, status=1)["x"]["state"] == "stopped"


def test_it_exits_with_1_when_no_source_is_left(monitor, x):
    x.refuse("", 402, {"title": "CreditsDepleted"})
    said = monitor("run", "acme", "--source=x", status=1).stderr
    assert said.splitlines()[-1].startswith("error: x: the account has no credit")
    assert "no credit" in statuses(monitor, status=1)["x"]["detail"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "no keyword"),
        ([""], "a keyword is empty"),
        (["acme", "--duration=soon"], "not a duration"),
        (["acme", "--source=x", "--source=kafka"], "no other source"),
        (["acme", "--source=x"], "set X_BEARER_TOKEN"),
    ],
)
def test_a_mistake_is_refused_before_a_database_is_made(
    monitor, bluesky, x, monkeypatch, arguments, complaint
):
    monkeypatch.delenv("X_BEARER_TOKEN")
    assert complaint in monitor("run", *arguments, status=2).stderr
    assert not Path("monitor.db").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_shows_posts_inertly_beside_the_dashboard(bluesky):
    screen, terminal = os.openpty()
    shown = bytearray()

    def watch():
        with suppress(OSError):
            while data := os.read(screen, 4096):
                shown.extend(data)

    watcher = threading.Thread(target=watch)
    watcher.start()
    arguments = "acme", "日本", "--min-confidence=0", "--serve", "--port=0"
    settings = {"TERM": "xterm", "COLUMNS": "120"}
    with running([bluesky], *arguments, stderr=terminal, environment=settings) as process:
        os.close(terminal)
        until(lambda: bluesky.streams)
        bluesky.publish("I love acme [red]so\x1b]0;pwned\x07 much")
        until(lambda: b"1 record read: 1 stored" in shown)
        until(lambda: b"not armed" in shown)
        url = re.search(rb"http://127\.0\.0\.1:\d+/", shown)[0].decode()
        assert requests.get(url + "healthz").ok
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    watcher.join()
    os.close(screen)
    assert rb"I love acme [red]so\x1b]0;pwned\x07 much" in shown
    assert f"日本{'':10}0".encode() in shown and f"acme{'':10}1".encode() in shown
    assert b"100%" in shown and b"\x1b]0;" not in shown


def store_an_old_and_a_new_post():
    now = datetime.now(UTC)
    posts = [support.post(days, created_at=now - timedelta(days=days)) for days in (1, 40)]
    with open_database("monitor.db", write=True) as database:
        support.feed(database, posts)


def test_prune_erases_old_text_and_creates_no_database(monitor):
    monitor("prune", "--older-than=30d", status=1)
    assert not Path("monitor.db").exists()
    store_an_old_and_a_new_post()
    assert "--older-than" in monitor("prune", status=2).stderr
    assert "of 1 result(s)" in monitor("prune", "--older-than=30d").stderr
    assert select("select text from results order by id") == [("acme is good",), (None,)]
    assert "2 stored" in monitor("status").stdout


def test_a_bounded_run_applies_the_retention(monitor, bluesky, monkeypatch):
    store_an_old_and_a_new_post()
    monkeypatch.setenv("MONITOR_RETENTION", "30d")
    monitor("run", "acme", "--duration=1s")
    assert select("select text from results order by id") == [("acme is good",), (None,)]


def test_the_systemd_units_command_runs(monitor, bluesky):
    unit = files("monitor.defaults").joinpath("monitor.service").read_text()
    _, *arguments = re.search("^ExecStart=(.*)", unit, re.M)[1].split()
    Path("config.toml").write_text('[[watch]]\nname = "acme"\n')
    arguments[arguments.index("--config") + 1] = "config.toml"
    assert "Watching acme" in monitor(*arguments, "--duration=1s").stderr
    assert "\nExecReload=/bin/kill -HUP $MAINPID\n" in unit


def test_a_replayed_deletion_erases_a_post_from_x(monitor):
    store_an_old_and_a_new_post()
    monitor("replay", "-", input='{"delete":{"status":{"id_str":"40"}}}\n')
    assert select("select post_id from results") == [("1",)]


def test_a_bounded_run_that_never_connects_fails(monitor, bluesky):
    bluesky.unreachable = True
    said = monitor("run", "acme", "--duration=0.5s", status=1).stderr
    assert "error: it never connected, so nothing was read (bluesky: cannot reach" in said


def test_sighup_changes_the_watches(monitor, bluesky):
    config = Path("watches.toml")
    config.write_text('[[watch]]\nname = "acme"')
    with running([bluesky], "--config", config, "--min-confidence=0") as process:
        until(lambda: bluesky.streams)
        stamp = config.stat().st_mtime_ns
        config.write_text('[[watch]]\nname = "zorb"')
        os.utime(config, ns=(stamp, stamp))  # so that only the signal can tell
        process.send_signal(signal.SIGHUP)
        until(lambda: "Now watching zorb" in log())
        bluesky.publish("zorb is good")
        until(count)
        until(lambda: ("live",) in select("select state from heartbeats"))
        said = monitor("status").stdout
        assert "bluesky: not followed for" in said
        assert re.search(r"alerts +not armed before \d\d:\d\d UTC: they need about two hours", said)


def test_status_counts_an_outage_once_however_many_keywords_it_hit(monitor):
    now, keywords = datetime.now(UTC), ("acme", "globex")
    gaps = [
        Gap("x", now - timedelta(hours=hours, seconds=n), now - timedelta(hours=hours - 1), "a", k)
        for hours in (2, 5)
        for n, k in enumerate(keywords)
    ]
    beat = Heartbeat("run", "x", keywords, "far", 1, now, now, State.STOPPED, "", now)
    with open_database("monitor.db", write=True) as database:
        support.feed(database, [], keywords, gaps=gaps)
        save_heartbeats(database, [beat])
    assert statuses(monitor, status=1)["x"]["gaps"] == 2
