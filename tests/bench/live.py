"""Latency, catch-up rate, idle cost and stopping time of `monitor run`, against stand-in feeds.

    python -m tests.bench.live [--seconds 20] [--events 500000]

The stand-ins run in this process, and share the machine with the monitor.
"""

import argparse
import random
import sqlite3
import statistics
import subprocess
import threading
import time
from contextlib import chdir, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory

import psutil

from monitor.conditions import position_name
from monitor.records import Checkpoint
from monitor.store.database import open_database
from monitor.store.state.feeds import save_checkpoint
from monitor.store.state.health import LIVE_SCOPE
from monitor.times import to_text
from tests.conftest import MONITOR
from tests.servers.harness import running, select, until
from tests.servers.jetstream import POSTS, TYPE, Jetstream, microseconds
from tests.servers.mastodon import Mastodon
from tests.servers.x import X

SETTINGS = {"MONITOR_X__MAX_POSTS_PER_DAY": "10000000", "no_proxy": "127.0.0.1"}
WORDS = (
    "the a is was so not very my new today love hate great awful slow fine phone update price "
    "support again never really thanks why works broken happy store order week team best worst"
)
PHRASES = [" ".join(random.Random(n).choices(WORDS.split(), k=22)) for n in range(997)]
COMMIT = (
    f'"rev":"3mrev2abcdefg","operation":"%(operation)s","collection":"{POSTS}",'
    f'"rkey":"%(post)013d","cid":"bafyrei{"a" * 52}","record":{{"$type":"{POSTS}",'
    '"text":"%(text)s","createdAt":"%(written)sZ","langs":["en"]}'
)
FRAMES = {
    1: f'{{"did":"%(did)s","time_us":%(time_us)d,"kind":"commit","commit":{{{COMMIT}}}}}',
    2: f'{{"$type":"message","payload":{{"$type":"{TYPE}commit","seq":%(n)d,"did":"%(did)s",'
    f'"time":"%(time)sZ",{COMMIT}}}}}',
}
JUNK, DELETION, FUTURE, RESYNC = {501}, {503}, {701, 702}, set(range(800, 820))


class Backlog:
    """Stands for one host's Jetstream log of past events, without holding them.

    One in `match_every` names acme, and one in 50 globex. Of each thousand, one is junk, one
    deletes an earlier post, two are dated 2100, and twenty are old posts that a resync sends again.
    """

    def __init__(self, events, match_every, apart=timedelta(milliseconds=1), end=None, version=2):
        self.events, self.revealed, self._match_every = events, events, match_every
        self.apart, self.lag, self._frame = apart, timedelta(), FRAMES[version]
        self.start = ((end or datetime.now(UTC)) - apart * events).replace(microsecond=0)

    def __len__(self):
        return max(self.revealed - self.lag // self.apart, 0)

    def __getitem__(self, n):
        if isinstance(n, slice):
            return [self[each] for each in range(*n.indices(len(self)))]
        written, kind = self.start + n * self.apart, n % 1000
        seen = written + self.lag
        if kind in JUNK:
            return microseconds(seen), b"{oops"
        stamp = seen.replace(year=2100, day=1) if kind in FUTURE else seen
        operation, post = ("delete", n - 503) if kind in DELETION else ("create", n)
        words = "".join(f" {word}" for word in self._words(n))
        fields = {
            "n": n,
            "did": self._did(post),
            "time": stamp.isoformat()[:-6],
            "time_us": microseconds(stamp),
            "written": "2023-05-06T07:08:09" if kind in RESYNC else written.isoformat()[:-6],
            "operation": operation,
            "post": post,
            "text": PHRASES[n % 997] + words,
        }
        return microseconds(seen), (self._frame % fields).encode()

    def surviving_posts(self):
        """Pairs of a keyword and an id, of the posts that are new and are not deleted."""
        gone = {0} | JUNK | DELETION | RESYNC
        kept = (n for n in range(self.events) if n % 1000 not in gone)
        return {(k, f"at://{self._did(n)}/{POSTS}/{n:013d}") for n in kept for k in self._words(n)}

    def leave_unread(self, keywords=("acme",)):
        """Makes a database whose monitor was stopped just before the first event."""
        positions = {position_name("bluesky", word): to_text(self.start) for word in keywords}
        checkpoint = Checkpoint("bluesky", positions)
        with open_database("monitor.db", write=True) as database, database.writing() as connection:
            save_checkpoint(connection, database.backend, checkpoint, {}, LIVE_SCOPE, ())

    def committed(self, keyword="acme"):
        """How many events the position has passed, if this host gave it."""
        with suppress(sqlite3.OperationalError, ValueError):  # no database or no position yet
            ((at,),) = select(f"select position from positions where name = 'bluesky {keyword}'")
            return (datetime.fromisoformat(at) - self.lag - self.start) // self.apart + 1
        return 0

    def _words(self, n):
        return ["acme"] * (n % self._match_every == 0) + ["globex"] * (n % 50 == 25)

    def _did(self, n):
        return f"did:plc:{n * 2654435761 % 100_003:024d}"


@contextmanager
def scratch_folder():
    with TemporaryDirectory() as folder, chdir(folder):
        yield


@contextmanager
def connected(*feeds):
    with running(feeds, "acme", "--min-confidence=0", environment=SETTINGS) as process:
        until(lambda: all(feed.streams for feed in feeds))
        yield process


def paced(rate, seconds):
    start = time.monotonic()
    for n in range(int(rate * seconds)):
        if (early := start + n / rate - time.monotonic()) > 0:
            time.sleep(early)
        yield n


def latency(feed, rate, seconds):
    """From a post's sending until another process reads its row. Every post matches."""
    sent, seen = {}, {}

    def send():
        for n in paced(rate, seconds):
            now = time.monotonic()
            sent[feed.publish(f"acme {PHRASES[n % 997]}")] = now

    with scratch_folder(), feed, connected(feed):
        threading.Thread(target=send, daemon=True).start()

        def all_seen():
            rows = select(f"select post_id from results where id > {len(seen)}")
            seen.update(dict.fromkeys((post_id for (post_id,) in rows), time.monotonic()))
            return len(seen) == int(rate * seconds)

        until(all_seen, seconds + 60)
    cuts = statistics.quantiles([seen[post] - sent[post] for post in sent], n=100)
    print(
        f"{feed.name} at {rate} posts/s: median {cuts[49]:.3f} s, 99th percentile {cuts[98]:.3f} s"
    )


def catch_up(events, match_every):
    with scratch_folder(), Jetstream() as feed:
        feed.log = backlog = Backlog(events, match_every)
        backlog.leave_unread()
        with connected(feed) as process:
            start, cpu = time.monotonic(), cpu_seconds(process)
            until(lambda: backlog.committed() == events, 600, pause=0.05)
            seconds, cpu = time.monotonic() - start, cpu_seconds(process) - cpu
    print(
        f"catch-up with {1 / match_every:.0%} matching: {events / seconds:,.0f} events/s "
        f"({events / cpu:,.0f} per second of the monitor's CPU)"
    )


def first_run(rate):
    """From the command's start until three hours are stored, with 1% matching, compressed."""
    events = rate * 3 * 3600
    with scratch_folder(), Jetstream(version=1) as feed:
        feed.log = backlog = Backlog(events, 100, timedelta(seconds=1 / rate), version=1)
        start = time.monotonic()
        with connected(feed) as process:
            until(lambda: backlog.committed() == events, 600, pause=0.2)
            seconds, cpu = time.monotonic() - start, cpu_seconds(process)
        ((first, last),) = select(
            "select min(created_at), max(created_at) from results where created_at > '2024'"
        )
    print(
        f"first run at {rate} events/s: posts from {first[11:16]} to {last[11:16]} in "
        f"{seconds:.0f} s, with {cpu:.0f} s of the monitor's CPU"
    )


def idle(rate, seconds):
    """Three sources connected, with `rate` events a second from Bluesky and no match."""
    with scratch_folder(), Jetstream() as bluesky, Mastodon() as mastodon, X() as x:
        bluesky.keep_alive, mastodon.keep_alive, x.keep_alive = 30, 15, 20
        with connected(bluesky, mastodon, x) as process:
            start, cpu = time.monotonic(), cpu_seconds(process)
            for n in paced(rate, seconds):
                bluesky.publish(PHRASES[n % 997])
            time.sleep(1 / rate)
            share = (cpu_seconds(process) - cpu) / (time.monotonic() - start)
            status = seconds_of(lambda: subprocess.check_output([*MONITOR, "status"]))
            process.terminate()
            stop = seconds_of(process.wait)
    print(
        f"quiet keyword, {rate} other events/s: {share:.1%} of a core; "
        f"`status` takes {status:.2f} s and a stop {stop:.2f} s"
    )


def cpu_seconds(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def seconds_of(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=20, help="of each paced trial")
    parser.add_argument("--events", type=int, default=500_000, help="in each catch-up")
    given = parser.parse_args()
    for kind, per_second in ((Jetstream, 1000), (Mastodon, 1000), (X, 250)):  # X sends no more
        latency(kind(), per_second, given.seconds)
    first_run(50)
    for one_in in (100, 1):
        catch_up(given.events, one_in)
    for per_second in (0.2, 50):
        idle(per_second, given.seconds)
