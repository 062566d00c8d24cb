"""Runs live sources against the stand-ins: in this process on a fake clock, or as the command."""

import os
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

from monitor.config import load_settings
from monitor.matching import Matcher
from monitor.sources.live import open_hub
from monitor.sources.live.clock import Clock
from monitor.sources.live.heartbeat import beating
from monitor.store.database import open_database
from monitor.store.read.queries import Filter, find_results
from monitor.store.state.feeds import read_gaps, read_positions
from monitor.store.state.health import LIVE_SCOPE, State
from monitor.store.write.writer import Writer
from tests.conftest import MONITOR
from tests.support import WordJudge


def until(condition, patience=60, pause=0.01):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause)
    return value


class FakeClock(Clock):
    """Runs like the real one, and jumps over each wait that ends before the horizon."""

    def __init__(self):
        self.offset, self.waits, self.horizon = timedelta(), [], None

    def now(self):
        return super().now() + self.offset

    def skip(self, **duration):
        self.offset += timedelta(**duration)

    def hold_after(self, **duration):
        self.horizon = self.now() + timedelta(**duration)

    def wait_until(self, moment, stop):
        self.waits.append(max(0.0, (moment - self.now()).total_seconds()))
        while self.horizon and moment > max(self.horizon, self.now()):
            if stop.wait(0.005):
                return
        self.offset += max(moment - self.now(), timedelta())
        stop.wait(0.002)


class Follower:
    """The hub, the real matcher and writer, and a judge that reads `good` and `bad`."""

    def __init__(self, database, settings, names, clock):
        self.database, self._settings = database, settings
        self.hub = open_hub(names, settings, database, read_positions(database, LIVE_SCOPE), clock)
        self.stop, self.outcomes, self.error = threading.Event(), Counter(), None
        self.thread = threading.Thread(target=self._run, daemon=True)

    def _run(self):
        matcher, judge = Matcher(self._settings.watch, "en"), WordJudge()
        writer = Writer(self.database, 0.8, matcher.keywords, LIVE_SCOPE)
        try:
            with beating(self.database, matcher.keywords, self.hub.conditions, self.stop):
                for batch in self.hub.batches(self.stop):
                    selection = matcher.select(batch)
                    receipt = writer.commit(selection, judge.judge(selection.texts))
                    self.outcomes.update(receipt.outcomes)
        except Exception as error:
            self.error = error

    def texts(self):
        rows = sorted(find_results(self.database, Filter()), key=lambda row: row.id)
        return [row.text for row in rows]

    def gaps(self, *keywords):
        return read_gaps(self.database, Filter(keywords=keywords))

    def wait_for(self, text):
        until(lambda: text in self.texts() or self.error)
        if self.error:
            raise self.error

    def wait_until_in(self, state):
        return until(lambda: [c for c in self.hub.conditions().values() if c.state is state])[0]

    def wait_until_connected(self, feed, times=1):
        """Bluesky is live only once it has sent an event."""
        until(lambda: (feed.accepted >= times and feed.streams) or self.error)
        if self.error:
            raise self.error
        if feed.name != "bluesky":
            until(lambda: self.hub.conditions()[feed.name].state is State.LIVE)

    def failure(self):
        error, self.error = until(lambda: self.error), None
        return error


@contextmanager
def following(*feeds, keywords=("acme",), clock=None, db="monitor.db", **options):
    """The feeds' addresses and tokens must be in the environment, as the fixtures put them."""
    settings = load_settings(keywords=keywords, **options)
    with open_database(db, write=True) as database:
        follower = Follower(database, settings, [feed.name for feed in feeds], clock)
        follower.thread.start()
        try:
            yield follower
        finally:
            follower.stop.set()
            follower.thread.join()
        if follower.error:
            raise follower.error


@contextmanager
def running(feeds, *arguments, environment=(), stderr=None):
    """`monitor run` as a process, with what it says kept in `run.log`."""
    variables = dict(os.environ)
    for feed in feeds:
        variables |= feed.environment
    sources = [f"--source={feed.name}" for feed in feeds]
    with Path("run.log").open("ab") as log:
        process = subprocess.Popen(
            [*MONITOR, "run", *sources, *arguments],
            env=variables | dict(environment),
            stderr=stderr or log,
        )
        try:
            yield process
        finally:
            process.kill()
            process.wait()


def select(query, db="monitor.db"):
    with closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True, timeout=30)) as connection:
        return connection.execute(query).fetchall()
