"""`query`, `classify` and `demo`, as real processes."""

import csv
import io
import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from monitor.store.database import open_database
from tests.conftest import MONITOR
from tests.support import dump, feed, post

HOSTILE = '=cmd|"calc"\x1b[2J\x9b\nacme is good [bold]{0}'


def fill(*events):
    with open_database("monitor.db", write=True) as db:
        feed(db, events)


def jsonl(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_query_shows_a_hostile_post_whole_but_inert(monitor):
    fill(post(1, HOSTILE))
    assert jsonl(monitor("query", "--format", "jsonl"))[0]["text"] == HOSTILE
    (row,) = csv.DictReader(io.StringIO(monitor("query", "--format", "CSV").stdout))
    assert row["text"] == '\'=cmd|"calc"\\x1b[2J\\x9b\nacme is good [bold]{0}'
    _, line = monitor("query").stdout.splitlines()
    assert line.endswith('=cmd|"calc"\\x1b[2J\\x9b acme is good [bold]{0}')


def test_query_applies_its_options(monitor):
    fill(post(1, "acme is bad"), post(2), post(3, "acme is bad too"), post(9, "acme is bad"))
    options = ["--sentiment", "Negative", "--until", "2027-01-02T12:00:05", "--limit", 1]
    assert [r["post_id"] for r in jsonl(monitor("query", "--format", "jsonl", *options))] == ["3"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 1, "there is no database"),
        (["--since", "soon"], 2, "'soon' is not a time"),
        (["--sentiment", "angry"], 2, "--sentiment cannot be 'angry'"),
    ],
)
def test_query_names_a_mistake(monitor, arguments, status, message):
    assert message in monitor("query", *arguments, status=status).stderr
    assert not Path("monitor.db").exists()


@pytest.mark.parametrize("command", ["query", "classify", "status", "report"])
def test_a_closed_pipe_ends_a_command_quietly(command):
    fill(*map(post, range(5000)))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*MONITOR, command], **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"a line\n")
        process.stdin.flush()
        assert b"rror" not in process.stderr.read()
        assert process.wait() == 0


def test_classify_gives_one_row_for_each_line(monitor):
    lines = ["I love it", "", "I don’t like it", "a\u2028b", "это"]
    rows = jsonl(monitor("classify", "--format", "jsonl", input="\ufeff" + "\r\n".join(lines)))
    assert [row["text"] for row in rows] == lines
    assert [row["sentiment"] for row in rows[:3]] == ["positive", "neutral", "negative"]
    assert set(rows[0]) == {"text", "sentiment", "confidence", "score"}


def test_classify_with_a_keyword_gives_what_a_replay_stores(monitor):
    texts = ["Angry Birds is on my phone", "Angry Birds is the best", "so angry"]
    Path("feed.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    monitor("replay", "feed.jsonl", "-k", "angry birds", "--min-confidence", 0)
    stored = jsonl(monitor("query", "--format", "jsonl"))[::-1]
    *rows, other = jsonl(monitor("classify", "-k", "angry birds", "--format", "jsonl", *texts))
    assert [row.pop("outcome") for row in rows] == [
        "stored" if row["confidence"] >= 0.8 else "unsure" for row in stored
    ]
    assert [row.pop("lang") for row in rows] == ["en", "en"]
    assert rows == [{name: row[name] for name in rows[0]} for row in stored]
    assert [row["sentiment"] for row in rows] == ["neutral", "positive"]
    assert (other["outcome"], other["sentiment"]) == ("not matched", "negative")


def test_classify_refuses_utf_16_rather_than_misread_it(monitor):
    Path("texts.txt").write_text("I love it\n", "utf-16")
    with Path("texts.txt").open() as texts:
        assert "UTF-16" in monitor("classify", stdin=texts, status=1).stderr


def test_classify_explains_itself(monitor):
    (row,) = jsonl(monitor("classify", "--explain", "--format", "jsonl", "an awful day"))
    assert list(row["votes"].values()) == ["negative"] * 7
    assert min(row["words"], key=row["words"].get) == "awful"


def test_the_demo_runs_again_and_again_in_its_own_database(monitor):
    for _ in range(2):
        done = monitor("demo")
        assert "invented" in done.stderr
        assert "duplicate" not in done.stderr
        assert len(dump("demo.db", "alerts")["alerts"]) == 1
    assert [path.name for path in Path().iterdir()] == ["demo.db"]


def test_the_demo_keeps_out_of_a_real_database(monitor):
    fill(post(1))
    before = dump("monitor.db")
    assert "holds real posts" in monitor("demo", "--db", "monitor.db", status=1).stderr
    assert dump("monitor.db") == before


def test_the_version_is_that_of_the_package(monitor):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    assert monitor("--version").stdout == f"monitor {project['project']['version']}\n"
