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

from monitor.app.following import choose_sources
from monitor.app.reloading import SettingsFile
from monitor.app.run import start_run
from monitor.conditions import State
from monitor.config import Watch
from monitor.sources.live.link import Clock
from monitor.store.read.queries import Filter, find_results
from monitor.store.state.feeds import read_gaps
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
    """Watches a run of the product's own wiring, from a thread of its own."""

    def __init__(self, file, names, judge, clock):
        self.judge, self.stop = judge, threading.Event()
        self.problems, self.error, self._run = [], None, None
        self.file, kinds = file, choose_sources(file.settings, names)
        started = start_run(file.settings, kinds, None, self.stop, judge, clock, file)
        self.thread = threading.Thread(target=self._follow, args=[started], daemon=True)
        self.thread.start()
        self.wait_until_started()

    def _follow(self, started):
        try:
            with started as (run, receipts):
                self.database, self.conditions, self._run = run.database, run.hub.conditions, run
                for receipt in receipts:
                    self.problems += receipt.selection.problems
        except Exception as error:
            self.error = error

    def wait_until_started(self):
        until(lambda: self._run or self.error)
        if not self._run:
            raise self.error

    @property
    def outcomes(self):
        return sum(self._run.counts.values(), Counter())

    def change(self, *keywords):
        """As a reload does, and waits until they are in force."""
        self._run.change([Watch(keyword) for keyword in keywords])
        self.wait(lambda: self.keywords == list(keywords))

    @property
    def keywords(self):
        return self._run.keywords

    def rows(self):
        return sorted(find_results(self.database, Filter()), key=lambda row: row.id)

    def texts(self):
        return [row.text for row in self.rows()]

    def gaps(self, *keywords):
        return read_gaps(self.database, Filter(keywords=keywords))

    def wait(self, condition):
        value = until(lambda: self.error or condition())
        if self.error:
            raise self.error
        return value

    def wait_for(self, text):
        self.wait(lambda: text in self.texts())

    def wait_for_records(self, count):
        self.wait(lambda: self.outcomes.total() >= count)

    def wait_until_in(self, state):
        return self.wait(lambda: [c for c in self.conditions().values() if c.state is state])[0]

    def wait_until_connected(self, feed, times=1):
        """Bluesky is live only once it has sent an event."""
        self.wait(lambda: feed.accepted >= times and feed.streams)
        self.wait(self._run.hub.has_connected)
        if feed.name != "bluesky":
            until(lambda: self.conditions()[feed.name].state is State.LIVE)

    def failure(self):
        error, self.error = until(lambda: self.error), None
        return error


@contextmanager
def following(*feeds, keywords=("acme",), clock=None, judge=None, config=None, **options):
    """The feeds' addresses and tokens must be in the environment, as the fixtures put them."""
    file = SettingsFile(config, None if config else keywords, **options)
    follower = Follower(file, [feed.name for feed in feeds], judge or WordJudge(), clock)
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
