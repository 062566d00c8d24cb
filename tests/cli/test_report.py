import csv
import json
import os
import pty
import subprocess
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest

from monitor.records import Gap
from monitor.store.database import open_database
from tests.conftest import MONITOR
from tests.support import NOON, feed, post


@pytest.fixture
def filled():
    texts = ["acme is good, fine design", "acme maybe good", "=acme bad \x1b[2J battery", "bolt"]
    gap = Gap("x", NOON + timedelta(hours=1), NOON + timedelta(hours=2), "down")
    minutes = [*range(60), *range(120, 180)]
    posts = [post(60 * n, texts[n % 4]) for n in minutes] + [post(-1, created_at=None)]
    with open_database("monitor.db", write=True) as db:
        feed(db, posts, ["acme", "bolt"], gaps=[gap])


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_totals_per_keyword(monitor, filled):
    acme, bolt = rows(monitor("report", "--format", "jsonl"))
    assert [acme[key] for key in ("keyword", "posts", "stored", "unsure")] == ["acme", 91, 61, 30]
    assert acme["negative"] + acme["neutral"] + acme["positive"] == pytest.approx(1)
    assert acme["net"] == pytest.approx(acme["positive"] - acme["negative"])
    assert bolt["share_of_voice"] == pytest.approx(30 / 121, abs=1e-4)


def test_totals_per_period_in_a_time_zone(monitor, filled):
    done = monitor("report", "-k", "ACME", "--every", "1h", "--format", "jsonl")
    assert [(row["start"], row["posts"], row["gap"]) for row in rows(done)] == [
        ("2027-01-02T12:00:00Z", 45, False),
        ("2027-01-02T13:00:00Z", 0, True),
        ("2027-01-02T14:00:00Z", 45, False),
    ]
    assert rows(done)[1]["net"] is None
    assert "1 of the posts" in done.stderr
    local = ["--tz", "Asia/Kolkata", "--since", "2027-01-02 17:50", "--format", "jsonl"]
    first = rows(monitor("report", "--every", "1h", *local))[0]
    assert (first["start"], first["posts"]) == ("2027-01-02T17:00:00+05:30", 8)


def test_a_terminal_gets_a_chart_and_inert_posts(filled, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([*MONITOR, "report"], stdout=theirs), suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    text = shown.decode()
    assert "░░░" in text
    assert "█" in text
    assert max(map(len, text.splitlines())) <= 80
    assert "acme, negative: battery (30)" in text
    assert "\x1b" not in text


def test_terms_and_posts_as_data(monitor, filled):
    acme = rows(monitor("report", "--explain", "--format", "jsonl"))[0]
    assert "design" in acme["positive_terms"]
    table = monitor("report", "--explain", "--format", "csv").stdout.splitlines(keepends=True)
    assert next(csv.DictReader(table))["negative_posts"].startswith("'=acme bad")


def test_an_unknown_keyword_is_told_the_known_ones(monitor, filled):
    done = monitor("report", "-k", "akme")
    assert (done.stdout, done.stderr) == ("", "No post fits. The keywords are: acme, bolt\n")


def test_a_range_that_lies_in_an_outage_is_not_called_empty_and_left_at_that(monitor, filled):
    said = monitor("report", "--since=2027-01-02T13:10", "--until=2027-01-02T13:50").stderr
    assert "Posts about acme, bolt were missed in that time" in said


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--every", "1m", "--since", "2020-01-01"], "the limit is 100,000"),
        (["--since", "2027-01-02", "--until", "2027-01-01"], "must come before"),
    ],
)
def test_a_mistake_gets_one_line(monitor, filled, args, cause):
    [line] = monitor("report", *args, status=2).stderr.splitlines()
    assert cause in line


def test_it_creates_no_database(monitor):
    assert "there is no database" in monitor("report", status=1).stderr
    assert not list(Path().iterdir())


def test_a_manifest_and_a_comparison(monitor, filled):
    manifest = json.loads(monitor("report", "-k", "acme", "--manifest").stdout)
    assert (manifest["gaps"][0]["cause"], manifest["rows"][0]["posts"]) == ("down", 91)
    assert "No clear difference" in monitor("compare", "acme", "--split", "2027-01-02 13:30").stdout
