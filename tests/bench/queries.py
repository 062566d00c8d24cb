"""Times reports, queries and dashboard requests on a large database, while a monitor writes to it.

    python -m tests.bench.queries [--rows 10000000] [--keywords 10] [--days 180] [--db PATH_OR_URL]

The database is filled through the real matcher and writer; one named with --db is kept, and used
again if it exists. A command's start-up, its time on a database of one post, is taken off.
Each time is the median of three runs.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from threading import Event, Thread
from urllib.request import urlopen

import numpy as np

from monitor.config import WebSettings
from monitor.insight.totals import keyword_totals, time_range
from monitor.records import Post, Verdicts
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from monitor.web.server import dashboard
from tests.conftest import MONITOR
from tests.support import feed

CHUNK = 100_000
RUNS = range(3)
BUDGET = 0.5  # seconds
THEMES_BUDGET = 2.0
WORDS = np.array([f"{a}{b}{c}" for a in "bdfgklmnprst" for b in "aeiou" for c in "bdgklmnprtxz"])


class DiceJudge:
    """Reports do not depend on who judged, and dice fill a database sooner."""

    name = "dice"
    random = np.random.default_rng(0)

    def judge(self, texts, languages=()):
        probabilities = self.random.dirichlet([1, 2, 1.5], len(texts))
        confidence = self.random.choice([4 / 7, 6 / 7, 1], len(texts))
        return Verdicts(probabilities.argmax(1), confidence, probabilities, ["dice"] * len(texts))


def fill(location, rows, keywords, days):
    """Every post is stored. The first keyword is the busiest; one post in 100 is on Mastodon."""
    random, step = np.random.default_rng(0), timedelta(days=days) / rows
    start, weights = datetime.now(UTC) - rows * step, 1 / np.arange(1, len(keywords) + 1)
    with open_database(location, write=True) as db:
        if keyword_totals(db, Filter()):
            return
        for first in range(0, rows, CHUNK):
            size = min(CHUNK, rows - first)
            names = random.choice(keywords, size, p=weights / weights.sum()).tolist()
            words = WORDS[random.zipf(1.3, (size, 24)) % len(WORDS)].tolist()
            posts = [
                Post(
                    "x" if n % 100 else "mastodon",
                    str(10**18 + n),
                    " ".join([name, *text, "needle" * (n == 0)]),
                    start + n * step,
                    f"user{n * 7919 % 1_000_003}",
                )
                for n, name, text in zip(count(first), names, words)
            ]
            feed(db, posts, keywords, min_confidence=0, judge=DiceJudge())


@contextmanager
def monitor_writing(location, keyword):
    """A real replay, fed 200 posts a second."""
    command = [*MONITOR, "replay", "-", "-k", keyword, "--db", location]
    stop = Event()

    def write():
        while not stop.wait(0.005):
            now = datetime.now(UTC).isoformat()
            post = {"id": now, "text": f"I love {keyword}", "created_at": now}
            print(json.dumps(post), file=process.stdin, flush=True)

    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as process:
        writer = Thread(target=write)
        writer.start()
        try:
            with open_database(location) as db:
                while not keyword_totals(
                    db, Filter(since=datetime.now(UTC) - timedelta(seconds=1))
                ):
                    assert process.poll() is None
                    time.sleep(0.2)
            yield
        finally:
            stop.set()
            writer.join()


def command_seconds(line, location):
    start = time.perf_counter()
    subprocess.run([*MONITOR, *line.split(), "--db", location], check=True, capture_output=True)
    return time.perf_counter() - start


def request_seconds(url):
    start = time.perf_counter()
    with urlopen(url) as reply:
        reply.read()
    return time.perf_counter() - start


def commands(rare, middle):
    yield from (
        "report --format jsonl",
        "report",
        f"report --since {middle}",
        "report --every 1d",
        "report --every 1d --tz Asia/Kolkata",
        f"report --every 1h -k {rare}",
        f"report --every 1h -k {rare} --tz Asia/Kolkata",
        "report --every 5m --since 24h",
        "alerts",
        "themes",
        f"themes --since {middle}",
        "themes --since 40h",  # just under 100,000 posts, at the default size
        "query --limit 100 --sort reach",
        "digest --since 7d",
    )
    for only in (
        "",
        f"--keyword {rare}",
        "--source mastodon",
        "--sentiment negative",
        f"--since {middle}",
        f"--until {middle}",
        "--min-confidence 1",
        f"--search {WORDS[50]}",
        "--search needle",
    ):
        yield f"query --limit 100 {only}"


def requests(rare):
    pages = (
        "status?",
        "totals?",
        "timeline?tz=Asia/Kolkata&",
        "caveats?",
        "languages?",
        "arming?",
        "themes?",
        "authors?",
        "posts?limit=25&",
    )
    for view in ("", f"keyword={rare}", "since=24h&until=now"):
        yield from (f"api/{page}{view}".rstrip("?&") for page in pages)
    yield f"api/compare?keyword={rare}&split=2d"
    yield "api/causes?since=3d&until=2d"
    yield from (f"api/posts?limit=25&{only}" for only in ("sentiment=negative", "search=needle"))
    yield from ("healthz", "metrics")


def show(name, times):
    took = statistics.median(times)
    budget = THEMES_BUDGET if "themes" in name or "digest" in name else BUDGET
    print(f"{took:7.3f} s  {name}{'  OVER BUDGET' * (took > budget)}", flush=True)


def main(given, folder):
    keywords = [f"brand{number}" for number in range(given.keywords)]
    location, tiny = given.db or f"{folder}/large.db", f"{folder}/tiny.db"
    fill(location, given.rows, keywords, given.days)
    fill(tiny, 1, keywords, 1)
    with open_database(location) as db:
        start, end = time_range(db, Filter())
        print(f"{sum(row.stored for row in keyword_totals(db, Filter())):,} rows")
    middle = f"{start + (end - start) / 2:%Y-%m-%dT%H:%M:17}"

    with monitor_writing(location, keywords[0]):
        show("start-up", [command_seconds("query", tiny) for _ in RUNS])
        for line in commands(keywords[-1], middle):
            name = line.split()[0]
            show(
                line, [command_seconds(line, location) - command_seconds(name, tiny) for _ in RUNS]
            )
        with dashboard(location, WebSettings("127.0.0.1", 0)) as url:
            for path in requests(keywords[-1]):
                show("/" + path, [request_seconds(url + path) for _ in RUNS])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--keywords", type=int, default=10)
    parser.add_argument("--days", type=float, default=180)
    parser.add_argument("--db")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), scratch)
