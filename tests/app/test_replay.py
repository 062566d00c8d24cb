"""`monitor.replay`, the function."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from monitor.app.query import query
from monitor.app.replay import replay
from monitor.errors import MonitorError
from monitor.sources.file import memory
from tests.formats import samples
from tests.sources.file.reading import jsonl, said
from tests.support import WordJudge, dump

LONG = 2**62 + 1
TEXTS = ['I love "acme",\nreally', None, "acme is awful 🙂", "NA"]
TIMES = ["2027-01-02 09:00:00.25", "2027-01-02 10:00:00.00", None, "2027-01-03 00:00:00.00"]
COLUMNS = {
    "64-bit ids": {"id": np.arange(LONG, LONG + 4)},
    "ids with gaps": {"id": pd.array([LONG, 2, LONG + 2, 4], dtype="UInt64")},
    "float ids": {"id": [1.0, np.nan, 3.0, 4.0], "author_id": [np.nan, 1.0, 501.0, 2.0]},
    "naive times": {"created_at": pd.to_datetime(TIMES)},
    "zoned times": {"created_at": pd.to_datetime(TIMES).tz_localize("Asia/Kolkata")},
    "unix times": {"timestamp": [1798880400, 1, np.nan, 1798880401.5]},
    "categories": {"lang": pd.Categorical(["en", "en", None, "de"])},
    "pd.NA": {"author": pd.array([pd.NA, "al", "bo", pd.NA], dtype="string")},
}


def stored(source, db, **options):
    summary = replay(source, db=db, min_confidence=0, **options)
    return counts(summary), dump(db, "results")["results"]


def counts(summary):
    return {name: n for name, n in summary.items() if n and type(n) is int and name != "read"}


def python(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_function_stores_what_the_command_does_and_says_nothing(monitor, capfd):
    Path("a").write_bytes(said("I love acme", "a cat") + b"{oops\n")
    Path("b").write_text("text\nacme is awful\n")
    handler = signal.getsignal(signal.SIGINT)
    summary = replay([Path("a"), "b"], "acme", db=Path("api.db"))
    assert capfd.readouterr() == ("", "")
    assert signal.getsignal(signal.SIGINT) is handler
    assert counts(summary) == {"stored": 2, "not_matched": 1, "malformed": 1}
    assert (summary["read"], summary["problems"][0][:4]) == (4, "a:3:")
    assert json.loads(json.dumps(summary)) == summary
    monitor("replay", "a", "b", "-k", "acme")
    assert dump("api.db") == dump("monitor.db")
    assert replay(Path("a"), ["acme"])["notes"] == ["Nothing new to read."]


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_frame_and_its_dicts_give_the_rows_of_its_csv_file(kind, monkeypatch):
    monkeypatch.setattr(memory, "_ROWS", 3)
    frame = pd.DataFrame({"id": [1, 2, 3, 4], "text": TEXTS} | COLUMNS[kind])
    frame.to_csv("table.csv")
    outcomes, rows = expected = stored("table.csv", "csv.db")
    assert (len(rows) + outcomes.get("other_language", 0), outcomes["not_a_post"]) == (3, 1)
    assert stored(frame, "frame.db") == expected
    assert stored(frame.to_dict("records"), "dicts.db") == expected
    scalars = ({name: frame[name].array[row] for name in frame} for row in range(4))
    assert stored(scalars, "scalars.db") == expected


def test_a_frame_with_rounded_ids_or_none_gets_the_ids_of_its_csv_file():
    frame = pd.DataFrame({"id": [LONG, None, LONG + 1], "text": "same"})
    frame.to_csv("table.csv", index=False)
    assert counts(replay(frame, min_confidence=0)) == {"stored": 3}
    assert counts(replay("table.csv", min_confidence=0)) == {"duplicate": 3}


def test_a_named_index_is_read_as_a_column():
    frame = pd.DataFrame([samples.plain(0, "good")])
    assert stored(frame.set_index("created_at"), "a.db") == stored(frame, "b.db")


@pytest.mark.parametrize("form", [list, iter, pd.DataFrame])
def test_a_repeat_doubles_nothing_and_other_records_do_not_collide(form):
    def run(*texts):
        return counts(replay(form([{"text": text} for text in texts]), min_confidence=0))

    assert run("hello", "good", "good") == {"stored": 3}
    assert run("hello", "good", "good") == {"duplicate": 3}
    assert run("hi", "good", "good", "good") == {"stored": 2, "duplicate": 2}
    assert run("hello", "bad", "worse") == {"stored": 2, "duplicate": 1}


def test_dicts_may_be_in_any_format_and_a_bad_one_costs_only_itself():
    records = [form(n, "acme is good") for n, form in enumerate(samples.FORMATS)]
    records += [{"text": "\ud83d"}, 5, {"id": 9, "text": "good", 7: {(1, 2): 3}}]
    Path("feed").write_bytes(jsonl([*records[:-1], {"id": 9, "text": "good"}]))
    outcomes, rows = stored(records, "dicts.db")
    assert (outcomes, rows) == stored("feed", "file.db")
    assert outcomes["malformed"] == 2


@pytest.mark.parametrize("error", [ConnectionError, KeyboardInterrupt])
def test_an_iterator_is_streamed_in_its_own_thread_and_its_error_loses_nothing(error, monkeypatch):
    def posts():
        with closing(sqlite3.connect(":memory:")) as connection:
            for number in range(5):
                yield {"id": number, "text": connection.execute("select 'good'").fetchone()[0]}
        assert len(dump("monitor.db")["results"]) == 4
        raise error

    monkeypatch.setattr(memory, "_ROWS", 2)
    with pytest.raises(error):
        replay(posts(), min_confidence=0)
    assert len(dump("monitor.db")["results"]) == 5


def test_it_follows_a_file_in_a_thread_without_forking_until_it_is_stopped(monkeypatch):
    monkeypatch.delattr(os, "fork")
    Path("feed").write_bytes(said("good"))
    stop = threading.Event()

    def stop_at_the_post(summary):
        if summary.outcomes:
            stop.set()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(replay, "feed", follow=True, stop=stop, progress=stop_at_the_post)
        assert running.result(60)["read"] == 1


def test_an_interrupt_leaves_no_thread_following_the_file():
    def interrupt(summary):
        if summary.outcomes:
            raise KeyboardInterrupt

    Path("feed").write_bytes(said("good"))
    with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(replay, "feed", follow=True, progress=interrupt).result()
    while any(thread.name == "pipeline" for thread in threading.enumerate()):
        time.sleep(0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks a reader")
@pytest.mark.parametrize("option", ["--no-referee", "--referee"])
def test_the_command_forks_before_the_model_loads_and_needs_no_pandas(option):
    Path("feed").write_bytes(said("good"))
    script = f"""
import os, sys
sys.modules["pandas"] = None
def report():
    print(len(os.listdir("/proc/self/task")), "monitor.sentiment.vote.ensemble" in sys.modules)
    sys.stdout.flush()
os.register_at_fork(before=report)
sys.argv, sys.stderr = ["monitor", "replay", "feed", "{option}"], open("said", "w")
os.dup2(sys.stderr.fileno(), 2)
from monitor.cli import main
main()
"""
    for _database in ("new", "existing"):
        assert python(script) == "1 False\n"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        *((wrong, {}, "must be a path") for wrong in (None, 5, {"text": "a"}, [1], b"feed")),
        ("missing", {}, "cannot read missing"),
        ([], {}, "is empty"),
        ([{"words": "a"}], {}, "no text field among 'words'"),
        (pd.DataFrame({"words": ["a"], "n": 1}), {}, "the DataFrame .* no text column"),
        (pd.DataFrame({"text": []}), {}, "no records"),
        ([{"text": "a"}], {"speed": 0}, "speed"),
        ([{"text": "a"}], {"min_confidence": 80}, "min-confidence"),
    ],
)
def test_a_mistake_raises_a_monitor_error(source, options, message):
    with pytest.raises(MonitorError, match=message):
        replay(source, **options)


def test_rescoring_gives_held_posts_the_present_models_verdicts(monkeypatch):
    def models(judge, **options):
        monkeypatch.setattr("monitor.app.scoring.load_judge", lambda _: WordJudge(judge))
        replay("feed", **options)
        return [row["model"] for row in query()]

    monkeypatch.setattr("monitor.app.replay.can_fork", lambda: False)
    Path("feed").write_bytes(said("good", "bad"))
    assert models("old") == models("new") == ["old"] * 2
    assert models("new", rescore=True) == ["new"] * 2
