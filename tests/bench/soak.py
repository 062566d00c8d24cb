"""Two million events through every kind of fault, under retention. Exits 1 on a loss or on growth.

    python -m tests.bench.soak [--events 2000000] [--cuts 100] [--kills 10] [--reloads 20]

Bluesky carries the events, 30 hours of them, on three hosts that lag by up to 40 minutes; every
third cut there takes its host down. X and Mastodon each add ten posts a second. A reload removes
a second keyword or brings it back. The kills come first, so that one process lives long enough to
show whether it grows. The feed runs faster than the clock, so this script applies the retention,
by the feed's time, with the function that a monitor calls.
"""

import argparse
import random
import signal
import sqlite3
import statistics
import sys
import threading
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from monitor.store.database import open_database
from monitor.store.write.retention import tidy
from tests.bench.live import SETTINGS, Backlog, scratch_folder
from tests.servers.harness import running, select, until
from tests.servers.jetstream import Jetstream
from tests.servers.mastodon import Mastodon
from tests.servers.x import X

SPAN = timedelta(hours=30)
LAGS = [timedelta(minutes=minutes) for minutes in (0, 40, 15)]
KEEP_TEXT, KEEP_ROWS = timedelta(hours=2), timedelta(hours=3)
KEYWORDS = ("acme", "globex")
CONFIG = Path("watches.toml")
LOCKED_FOR = 10  # seconds
STEADY = 1.1  # seconds between faults, so that Bluesky's waits do not grow
PARTS = 8  # of the last process's life; the first is its warm-up
ALLOWED_GROWTH = {"MB": 20, "threads": 2, "open files": 4, "MB on disk": 10}


def plan(cuts, kills, reloads):
    kinds = {0: "x", 5: "mastodon", 3: "host", 6: "host", 9: "host"}
    faults = [kinds.get(n % 10, "bluesky") for n in range(cuts)]
    faults.insert(cuts // 2, "lock")
    for count, fault, share in ((kills, "kill", 0.3), (reloads + reloads % 2, "reload", 0.95)):
        steps = len(faults)
        for n in range(count, 0, -1):
            faults.insert(int(n * steps * share / count), fault)
    return faults


def watch(keywords):
    CONFIG.write_text("".join(f'[[watch]]\nname = "{word}"\n' for word in keywords))


def trickle(feeds, expected, done):
    while not done.wait(0.1):
        for feed in feeds:
            expected.add(("acme", feed.publish(f"acme number {len(expected)} is great")))


def measure(process):
    found = psutil.Process(process.pid)
    sizes = found.memory_info().rss / 1e6, found.num_threads(), found.num_fds()
    sizes += (Path("monitor.db").stat().st_size / 1e6,)
    return dict(zip(ALLOWED_GROWTH, sizes, strict=True))


class Rows:
    """Notes each row before the retention takes it."""

    def __init__(self):
        self.seen, self._last = set(), 0

    def read(self):
        fresh = f"id > {self._last} and created_at > '2024' order by id"
        for self._last, *key in select(f"select id, keyword, post_id from results where {fresh}"):
            self.seen.add(tuple(key))
        return self.seen

    def tidy(self, backlog):
        self.read()
        reached = backlog.start + backlog.apart * min(map(backlog.committed, KEYWORDS))
        age = datetime.now(UTC) - reached
        with open_database("monitor.db", write=True) as database:
            tidy(database, age + KEEP_TEXT, age + KEEP_ROWS)


def soak(hosts, others, faults, expected, rows):
    """Each fault strikes while a new stretch of the backlog is under way. Returns the samples."""
    chance, done, samples = random.Random(1), threading.Event(), []
    host, keywords, events = hosts[0], KEYWORDS, hosts[0].log.events
    settings = SETTINGS | {"MONITOR_BLUESKY__HOSTS": " ".join(each.url for each in hosts)}

    def start():
        arguments = [host, *others.values()], f"--config={CONFIG}", "--min-confidence=0"
        process = life.enter_context(running(*arguments, environment=settings))
        until(lambda: host.streams and all(feed.streams for feed in others.values()), 400)
        return process

    def move_to(successor):
        host.unreachable, successor.unreachable = True, False
        host.cut()
        return successor

    with ExitStack() as life:
        watch(keywords)
        process = start()
        until(lambda: select("select * from positions where name = 'x acme'"))
        sender = threading.Thread(
            target=trickle, args=(others.values(), expected, done), daemon=True
        )
        sender.start()
        for step, fault in enumerate(faults, 1):
            struck = others.get(fault, host)
            until(lambda struck=struck: struck.streams, 400)
            time.sleep(STEADY)
            until(lambda log=host.log: log.committed() > len(log) - events / 100, 400, pause=0.05)
            rows.tidy(host.log)
            samples.append(measure(process))
            for each in hosts:
                each.log.revealed = events * step // len(faults)
            time.sleep(chance.uniform(0.05, 0.4))
            if fault == "kill":
                life.close()
                for feed in (host, *others.values()):
                    feed.cut()
                process, samples = start(), []
            elif fault == "lock":
                with closing(sqlite3.connect("monitor.db", timeout=60)) as other:
                    other.execute("begin immediate")
                    time.sleep(LOCKED_FOR)
            elif fault == "reload":
                watch(keywords := KEYWORDS[: 3 - len(keywords)])
                process.send_signal(signal.SIGHUP)
            elif fault == "host":
                host = move_to(hosts[(hosts.index(host) + 1) % len(hosts)])
            else:
                assert struck.cut(), f"{fault} had no connection to cut"
        done.set()
        sender.join()
        host = move_to(hosts[0])
        deadline = time.monotonic() + 120  # X's search trails the present
        until(lambda: expected <= rows.read() or time.monotonic() > deadline, 150, pause=2)
        until(lambda: host.log.committed() >= events or time.monotonic() > deadline, 150)
        process.terminate()
        assert process.wait() == 0, Path("run.log").read_text()
    return samples


def report(expected, seen, billed, samples):
    recent = f"span = 60 and start > {datetime(2024, 1, 1, tzinfo=UTC).timestamp()}"
    ((counted,),) = select(
        f"select sum(negative + neutral + positive + repeats) from totals where {recent}"
    )
    held = select("select keyword, post_id from results where created_at > '2024'")
    ((spend,),) = select("select sum(posts) from x_spend")
    faults = {
        "lost": len(expected - seen),
        "doubled": abs(counted - len(expected & seen)),
        "deleted or resynced but counted": len(set(held) - expected),
        "gaps": len(select("select * from gaps")),
        "billed but not counted": max(0, billed - spend),
    }
    print(f"{counted:,} posts; " + ", ".join(f"{count} {name}" for name, count in faults.items()))
    print(f"X billed {billed:,} posts, and the monitor counted {spend:,}")
    level, part = True, len(samples) // PARTS
    for name, allowed in ALLOWED_GROWTH.items():
        sizes = [
            statistics.median(sample[name] for sample in samples[n * part :][:part])
            for n in range(PARTS)
        ]
        print(f"{name} over the last process's life:", *map(round, sizes))
        level &= sizes[-1] - sizes[1] <= allowed
    return level and not any(faults.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sizes = {"events": 2_000_000, "cuts": 100, "kills": 10, "reloads": 20}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given, start, rows = parser.parse_args(), time.monotonic(), Rows()
    with scratch_folder(), ExitStack() as stack:
        others = {kind.name: stack.enter_context(kind()) for kind in (Mastodon, X)}
        hosts, end = [stack.enter_context(Jetstream()) for _ in LAGS], datetime.now(UTC)
        apart = timedelta(milliseconds=SPAN // given.events // timedelta(milliseconds=1))
        for host, lag in zip(hosts, LAGS, strict=True):
            host.log, host.unreachable = Backlog(given.events, 4, apart, end), bool(lag)
            host.log.revealed, host.log.lag = 1, lag
        hosts[0].log.leave_unread(KEYWORDS)
        expected = hosts[0].log.surviving_posts()
        faults = plan(given.cuts, given.kills, given.reloads)
        samples = soak(hosts, others, faults, expected, rows)
        print(
            f"{given.events:,} events, {given.cuts} cuts ({faults.count('host')} with a change of "
            f"host), {given.kills} kills, {faults.count('reload')} reloads and a lock of "
            f"{LOCKED_FOR} s, in {time.monotonic() - start:.0f} s"
        )
        return report(expected, rows.read(), len(others["x"].billed), samples)


if __name__ == "__main__":
    sys.exit(not main())
