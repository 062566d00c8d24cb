"""`monitor replay` as a real process. File formats are tested beside the file source."""

import json
import os
import pickle
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from monitor.store.schema import metadata
from tests.conftest import MONITOR
from tests.support import dump

WORDS = "love hate fine the not really awful great today phone so new but ok".split()  # noqa: SIM905


def write_feed(count, path="feed.jsonl"):
    """Plain posts and posts on X, with repeats, edits, deletions and bad lines among them."""
    rng = random.Random(0)
    with Path(path).open("w") as feed:
        for n in range(count):
            text = " ".join([rng.choice(["acme", "acme", "other"]), *rng.choices(WORDS, k=12)])
            earlier = str(10**18 + rng.randrange(n + 1))
            tweet = {"id": str(10**18 + n), "text": text, "author_id": str(n % 97)}
            (record,) = rng.choices(
                [
                    {"data": tweet},
                    {"text": text},
                    {"data": tweet | {"id": earlier}},
                    {"data": tweet | {"edit_history_tweet_ids": [earlier, tweet["id"]]}},
                    {"delete": {"status": {"id_str": earlier}}},
                    {"text": 5},
                ],
                [80, 15, 1, 1, 1, 1],
            )
            print(json.dumps(record), file=feed)
    return path


def everything(path):
    return dump(path, *set(metadata.tables) - {"sentiment_monitor", "watches"})  # made at a time


def stored(path="monitor.db"):
    try:
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as connection:
            return connection.execute("select count(*) from results").fetchone()[0]
    except sqlite3.OperationalError:
        return -1


@contextmanager
def started(*args, **options):
    command = [*MONITOR, *args]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.003)


def test_a_replay_killed_at_several_points_resumes_to_the_same_database(monitor):
    replay = ["replay", write_feed(200_000), "--keyword", "acme"]
    monitor(*replay, "--db", "unbroken.db")
    total = stored("unbroken.db")

    kills = [(signal.SIGKILL, rows) for rows in (0, 1, total // 5, total // 3)]
    for number, rows in [*kills, (signal.SIGTERM, total * 0.4)]:
        with started(*replay) as process:
            wait_until(lambda rows=rows: stored() >= rows, process)
            process.send_signal(number)
            process.stderr.read()  # ends only once the reading process has gone too
        assert stored() < total or number == signal.SIGTERM  # which commits all that was read
    monitor(*replay)
    assert everything("monitor.db") == everything("unbroken.db")

    assert "Nothing new" in monitor(*replay).stderr
    assert everything("monitor.db") == everything("unbroken.db")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_group_ends_a_replay_with_its_summary(number):
    arguments = ["replay", "-", "--min-confidence", "0"]
    with started(*arguments, stdin=subprocess.PIPE, start_new_session=True) as process:
        print('{"text": "one"}\n{"text": "two"}', file=process.stdin, flush=True)
        wait_until(lambda: stored() == 2, process)
        os.killpg(process.pid, number)
        said = process.stderr.read()
        assert process.wait() == 128 + number
    assert "2 records read: 2 stored" in said
    assert "Traceback" not in said


def test_a_saved_position_hides_no_change_of_settings(monitor):
    feed = write_feed(300)
    monitor("replay", feed, "-k", "acme", "--min-confidence", "1")
    monitor("replay", feed, "-k", "ACME", "--min-confidence", "0")
    monitor("replay", feed, "-k", "acme", "-k", "phone", "--min-confidence", "0")
    monitor("replay", feed, "-k", "acme", "-k", "phone", "--min-confidence", "0", "--db", "once.db")

    def rows(path):
        return sorted(row[1:4] + row[8:13] for row in dump(path)["results"])

    assert rows("monitor.db") == rows("once.db")
    assert dump("monitor.db", "unsure") == {"unsure": []}


def test_the_summary_accounts_for_every_line_and_names_the_first_bad_ones(monitor):
    lines = ['{"text": "I love acme"}'] * 2 + ['{"text": "other"}'] + ["{oops"] * 8
    Path("feed.jsonl").write_text("\n".join(lines))
    done = monitor("replay", "feed.jsonl", "-k", "acme")
    assert done.stdout == ""
    assert done.stderr.startswith("Watching acme; threshold 0.8; database monitor.db\n")
    assert "11 records read: 2 stored, 1 not matched, 8 malformed" in done.stderr
    assert "feed.jsonl:4:" in done.stderr
    assert done.stderr.count("skipped") == 5


def test_the_summary_says_that_another_models_verdicts_stay(monitor):
    monitor("replay", write_feed(50))
    with closing(sqlite3.connect("monitor.db")) as connection, connection:
        connection.execute("update totals set model = 'older'")
    assert "scored by older keep their verdicts" in monitor("replay", "feed.jsonl").stderr


def test_a_disk_that_fills_is_a_clear_error_and_the_replay_resumes(monitor):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))

    monitor("replay", write_feed(30_000), "--db", "unbroken.db")
    done = monitor("replay", "feed.jsonl", status=1, preexec_fn=limit_file_size)
    assert "space" in done.stderr.splitlines()[-1]
    monitor("replay", "feed.jsonl")
    assert everything("monitor.db") == everything("unbroken.db")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["feed.jsonl", "--keyword", ""], 2, "a keyword is empty"),
        (["feed.jsonl", "--min-confidence", "80"], 2, "--min-confidence"),
        (["feed.jsonl", "--model", "missing.pickle"], 1, "missing.pickle"),
        (["feed.jsonl", "--model", "hostile.pickle"], 1, "hostile.pickle"),
        (["missing.jsonl"], 1, "missing.jsonl"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_database(monitor, arguments, status, message):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("hostile.pickle").write_bytes(pickle.dumps(Hostile()))
    write_feed(5)
    (line,) = monitor("replay", *arguments, status=status).stderr.splitlines()
    assert message in line
    assert sorted(path.name for path in Path().iterdir()) == ["feed.jsonl", "hostile.pickle"]


def test_a_replay_imports_neither_nltk_nor_scikit_learn():
    command = [sys.executable, "-X", "importtime", "-m", "monitor", "replay", write_feed(20)]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in said.splitlines()}
    assert imported & {"numpy", "nltk", "sklearn", "monitor.training"} == {"numpy"}


def test_a_terminal_gets_a_progress_bar():
    near, far = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*MONITOR, "replay", write_feed(100)], stderr=far, env=environment):
        shown = b""
        while b"records read" not in shown:
            shown += os.read(near, 4096)
    os.close(near)
    os.close(far)
    assert b"100%" in shown
