"""Two million events through cut connections, SIGKILLs and a locked database. Exits 1 on a loss.

    python -m tests.bench.soak [--events 2000000] [--cuts 100] [--kills 10]

Bluesky carries the events, while X and Mastodon each add ten posts a second. The kills come
first, so that one process lives long enough to show whether it grows.
"""

import argparse
import random
import sqlite3
import statistics
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from tests.bench.live import SETTINGS, Backlog, scratch_folder
from tests.servers.harness import running, select, until
from tests.servers.jetstream import Jetstream
from tests.servers.mastodon import Mastodon
from tests.servers.x import X

LOCKED_FOR = 10  # seconds
STEADY = 1.1  # seconds between faults, so that Bluesky's waits do not grow
PARTS = 8  # of the last process's life; the first is its warm-up
ALLOWED_GROWTH = {"MB": 20, "threads": 2, "open files": 4}


def plan(cuts, kills):
    faults = [{0: "x", 5: "mastodon"}.get(n % 10, "bluesky") for n in range(cuts)]
    faults.insert(cuts // 2, "lock")
    for n in range(kills, 0, -1):
        faults.insert(n * cuts * 3 // (10 * kills), "kill")
    return faults


def trickle(feeds, expected, done):
    while not done.wait(0.1):
        for feed in feeds:
            expected.add(feed.publish(f"acme number {len(expected)} is great"))


def measure(process):
    found = psutil.Process(process.pid)
    sizes = found.memory_info().rss / 1e6, found.num_threads(), found.num_fds()
    return dict(zip(ALLOWED_GROWTH, sizes, strict=True))


def soak(feeds, backlog, faults, expected):
    """Each fault strikes while a new stretch of the backlog is under way. Returns the samples."""
    chance, done, samples = random.Random(1), threading.Event(), []

    def start():
        arguments = list(feeds.values()), "acme", "--min-confidence=0"
        process = life.enter_context(running(*arguments, environment=SETTINGS))
        until(lambda: all(feed.streams for feed in feeds.values()))
        return process

    with ExitStack() as life:
        process = start()
        until(lambda: len(select("select * from positions")) == 4)
        sender = threading.Thread(
            target=trickle, args=([feeds["x"], feeds["mastodon"]], expected, done), daemon=True
        )
        sender.start()
        for step, fault in enumerate(faults, 1):
            struck = feeds.get(fault, feeds["bluesky"])
            until(lambda struck=struck: struck.streams, 400)
            time.sleep(STEADY)
            until(lambda: backlog.committed() > backlog.revealed - 20_000, 400, pause=0.05)
            samples.append(measure(process))
            backlog.revealed = backlog.events * step // len(faults)
            time.sleep(chance.uniform(0.05, 0.4))
            if fault == "kill":
                life.close()
                for feed in feeds.values():
                    feed.cut()
                process, samples = start(), []
            elif fault == "lock":
                with closing(sqlite3.connect("monitor.db", timeout=60)) as other:
                    other.execute("begin immediate")
                    time.sleep(LOCKED_FOR)
            else:
                assert struck.cut(), f"{fault} had no connection to cut"
        done.set()
        sender.join()
        until(lambda: backlog.committed() == backlog.events, 400, pause=0.1)
        deadline = time.monotonic() + 60  # X's search trails the present
        until(lambda: expected <= set(stored()) or time.monotonic() > deadline, 90, pause=2)
        process.terminate()
        assert process.wait() == 0, Path("run.log").read_text()
    return samples


def stored():
    return [post_id for (post_id,) in select("select post_id from results")]


def report(expected, billed, samples):
    rows = stored()
    ((counted,),) = select("select sum(negative + neutral + positive) from totals where span = 60")
    ((spend,),) = select("select sum(posts) from x_spend")
    faults = {
        "lost": len(expected - set(rows)),
        "doubled": len(rows) - len(set(rows)) + abs(counted - len(rows)),
        "back from deletion": len(set(rows) - expected),
        "gaps": len(select("select * from gaps")),
        "billed but not counted": max(0, billed - spend),
    }
    print(f"{len(rows):,} rows; " + ", ".join(f"{count} {name}" for name, count in faults.items()))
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
    for name, default in (("events", 2_000_000), ("cuts", 100), ("kills", 10)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given, start = parser.parse_args(), time.monotonic()
    with scratch_folder(), Jetstream() as bluesky, Mastodon() as mastodon, X() as x:
        bluesky.log = backlog = Backlog(given.events, match_every=4)
        backlog.revealed = 1
        backlog.leave_unread()
        expected = backlog.surviving_posts()
        feeds = {feed.name: feed for feed in (bluesky, mastodon, x)}
        samples = soak(feeds, backlog, plan(given.cuts, given.kills), expected)
        print(
            f"{given.events:,} events, {given.cuts} cuts, {given.kills} kills and a lock of "
            f"{LOCKED_FOR} s, in {time.monotonic() - start:.0f} s"
        )
        return report(expected, len(x.billed), samples)


if __name__ == "__main__":
    sys.exit(not main())
