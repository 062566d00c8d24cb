"""`query` and `report` as Python functions."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from monitor.app.filters import make_filter
from monitor.app.query import query
from monitor.app.report import report
from monitor.errors import MissingDatabase, UsageError
from monitor.store.database import open_database
from tests.support import feed, post
from tests.web.scenes import at, old_archive


@pytest.fixture
def archive():
    with open_database("monitor.db", write=True) as db:
        old_archive(db)
        feed(db, [post(-1, "acme is undated", created_at=None)])


@pytest.mark.parametrize(
    ("function", "options", "arguments"),
    [
        (query, {}, ""),
        (
            query,
            {"keywords": "ACME", "sentiment": "Negative", "since": at(200), "limit": 7},
            "-k ACME --sentiment Negative --since 2020-01-02T15:20Z --limit 7",
        ),
        (
            query,
            {"source": ("x", "bluesky"), "search": "here", "until": date(2020, 1, 3)},
            "--source x --source bluesky --search here --until 2020-01-03",
        ),
        (report, {"keywords": ["acme", "zeta"], "explain": True}, "-k acme -k zeta --explain"),
        (
            report,
            {"every": timedelta(hours=1), "tz": ZoneInfo("Asia/Kolkata")},
            "--every 1h --tz Asia/Kolkata",
        ),
        (
            report,
            {"every": "1d", "tz": "Europe/Paris", "since": datetime(2020, 1, 2, 14)},
            "--every 1d --tz Europe/Paris --since 2020-01-02T13:00Z",
        ),
    ],
)
def test_a_function_gives_its_commands_rows_from_a_thread_and_prints_nothing(
    archive, monitor, capfd, function, options, arguments
):
    with ThreadPoolExecutor() as pool:
        rows = list(pool.submit(function, db=Path("monitor.db"), **options).result())
    assert capfd.readouterr() == ("", "")
    lines = monitor(function.__name__, *arguments.split(), "--format=jsonl").stdout.splitlines()
    assert lines
    assert [list(row.items()) for row in rows] == [list(json.loads(s).items()) for s in lines]


def test_a_timedelta_is_an_age():
    now = datetime.now(UTC)
    with open_database("monitor.db", write=True) as db:
        feed(db, [post(n, created_at=now - timedelta(hours=n)) for n in (1, 3, 5)])
    rows = query(since=timedelta(hours=4), until=timedelta(hours=2))
    assert [row["post_id"] for row in rows] == ["3"]


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        (query, {"sentiment": "angry"}, "cannot be 'angry'"),
        (query, {"since": "soon"}, "since: 'soon' is not a time"),
        (query, {"until": 5}, "until: '5' is not a time"),
        (query, {"since": at(1), "until": at(0)}, "must come before"),
        (query, {"limit": -1}, "whole number"),
        (query, {"limit": 1.5}, "whole number"),
        (query, {"min_confidence": 80}, "min_confidence"),
        (report, {"every": timedelta()}, "not a duration"),
        (report, {"every": timedelta(seconds=90)}, "whole number of minutes"),
        (report, {"every": "1h", "explain": True}, "one answer per keyword"),
        (report, {"tz": "Mars/Olympus"}, "not a time zone"),
    ],
)
def test_a_bad_option_raises_at_the_call(archive, function, options, cause):
    with pytest.raises(UsageError, match=cause):
        function(**options)


@pytest.mark.parametrize("function", [query, report])
def test_a_missing_database_raises_at_the_call(function):
    with pytest.raises(MissingDatabase):
        function(db="missing.db")


def test_an_abandoned_query_lets_go_of_the_database(archive):
    started, unstarted = query(), query()
    next(started)
    assert Path("monitor.db-wal").exists()
    del started, unstarted
    assert not Path("monitor.db-wal").exists()


def test_a_query_left_open_at_exit_ends_quietly(archive):
    program = "from monitor.app.query import query; rows = query(); next(rows)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert done.stderr == b""


def test_now_is_a_time():
    assert datetime.now(UTC) <= make_filter(None, None, None, "now").until <= datetime.now(UTC)
