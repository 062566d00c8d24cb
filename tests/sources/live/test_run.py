"""`monitor.run`, on a source that was added with one file and one line."""

import asyncio
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from sqlite3 import OperationalError

import pytest

from monitor import run
from monitor.errors import MonitorError, UsageError
from monitor.sources import SOURCES
from tests.servers.harness import select, until

TEXTS = ["I love acme, it is wonderful", "acme is a horrible scam", "other news"]


@pytest.fixture(autouse=True)
def toy(monkeypatch, private_folder):
    monkeypatch.setitem(SOURCES, "toy", "tests.sources.live.toy:Toy")
    monkeypatch.setenv("TOY_TOKEN", "secret")
    Path("toy.txt").write_text("\n".join(TEXTS))


def has_stored(count):
    with suppress(OperationalError):  # no database yet
        return select("select count(*) from results") == [(count,)]


def run_until_stored(count, **options):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        job = pool.submit(run, "acme", source="toy", stop=stop, min_confidence=0, **options)
        try:
            until(lambda: has_stored(count) or job.done())
        finally:
            stop.set()
    return job.result()


def test_a_new_source_has_settings_resumes_and_shows_in_status(monitor, capfd):
    summary = run_until_stored(2)
    assert (summary["stored"], summary["not_matched"]) == (2, 1)
    assert summary["sources"]["toy"]["state"] == "live"
    assert select("select sentiment from results order by id") == [("positive",), ("negative",)]

    Path("longer.txt").write_text("\n".join([*TEXTS, "acme again"]))
    Path("monitor.toml").write_text('[sources.toy]\npath = "longer.txt"')
    summary = run_until_stored(3, config="monitor.toml")
    assert (summary["stored"], summary["duplicate"], summary["not_matched"]) == (1, 0, 0)
    assert capfd.readouterr() == ("", "")

    row = json.loads(monitor("status", "--format=jsonl", status=1).stdout)
    assert (row["source"], row["state"], row["stored"]) == ("toy", "stopped", 3)
    assert row["last_post"] and row["caught_up_to"]


def test_it_runs_inside_an_event_loop_and_leaves_nothing_behind():
    async def cell():
        return run(["acme"], source=["toy"], duration="0.1s", stop=stop, db=Path("other.db"))

    stop, threads = threading.Event(), set(threading.enumerate())
    assert list(asyncio.run(cell())["sources"]) == ["toy"]
    assert not stop.is_set()
    until(lambda: set(threading.enumerate()) <= threads)


def test_a_keyboard_interrupt_stops_it_cleanly():
    def interrupt():
        until(lambda: has_stored(2))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ThreadPoolExecutor() as pool:
            interrupted = pool.submit(interrupt)
            summary = run("acme", source="toy", min_confidence=0, duration="2m")
    finally:
        signal.signal(signal.SIGINT, before)
    interrupted.result()
    assert summary["stored"] == 2
    assert select("select state from heartbeats") == [("stopped",)]


def test_mistakes_are_refused_before_a_database_is_made(monkeypatch):
    with pytest.raises(UsageError, match=r"'tyo' is not a live source: choose from .*toy"):
        run("acme", source="tyo")
    with pytest.raises(MonitorError, match=r"missing\.pickle"):
        run("acme", source="toy", model="missing.pickle")
    monkeypatch.delenv("TOY_TOKEN")
    with pytest.raises(UsageError, match="toy needs a token: set TOY_TOKEN"):
        run("acme", source="toy")
    assert not Path("monitor.db").exists()


def test_a_source_that_fails_raises(x):
    x.refuse("", 401)
    with pytest.raises(MonitorError, match="X refused the token"):
        run("acme", source="x")
