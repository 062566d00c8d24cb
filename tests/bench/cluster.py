"""Measures the parts of a cluster, for the sizing in docs/scaling.md.

    TEST_POSTGRESQL_URL=postgresql://... python -m tests.bench.cluster --texts TEXTS.jsonl

The relay fills a topic from the stand-in for Jetstream, and then one worker at a time reads it.
Rates leave out the start-up. The brokers and the feed run in this process, on the same cores.
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

import psutil

from monitor.app.scoring import load_judge
from monitor.config import load_settings
from monitor.formats.decoder import Decoder
from monitor.matching import Matcher
from monitor.records import Batch, Checkpoint
from monitor.store.database import open_database
from monitor.store.state.feeds import read_outcomes
from monitor.store.write.writer import Writer
from tests.bench.peers import KEYWORD
from tests.bench.replay import read_rows, write_feed
from tests.conftest import MONITOR
from tests.formats.samples import origin
from tests.servers.harness import until
from tests.servers.jetstream import Jetstream
from tests.servers.kafka import Cluster
from tests.servers.postgresql import new_postgresql

RARE = "globex"  # in one post of a hundred
POSTS_A_PARTITION = 10_000  # as the test cluster keeps about 4 MB of each
LONGEST_RUN = 20  # seconds


@contextmanager
def new_database():
    server = os.environ["TEST_POSTGRESQL_URL"]
    with new_postgresql(server) as url, open_database(url, write=True) as database:
        yield url, database


@contextmanager
def started(*arguments):
    process = psutil.Popen([*MONITOR, *arguments], stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        process.wait()


def records_read(database):
    return sum(sum(counts.values()) for counts in read_outcomes(database).values())


def measure(title, process, progress, posts):
    """From the first sign of progress to the last post."""

    def sample():
        done = progress()
        assert done >= posts or process.poll() is None, f"{title}: the command failed"
        family = [process, *process.children()] if process.is_running() else []
        return done, time.perf_counter(), sum(sum(each.cpu_times()[:4]) for each in family)

    until(lambda: sample()[0], pause=0.05)
    first = last = sample()
    while last[0] < posts * 0.9 and last[1] < first[1] + LONGEST_RUN:
        time.sleep(0.05)
        last = sample()
    done, seconds, cpu = (after - before for before, after in zip(first, last, strict=True))
    assert done, f"{title}: too few posts to time"
    print(f"{title:44}{done / seconds:>10,.0f} posts/s{cpu / done * 1e6:8.1f} µs of CPU a post")


def relay(kafka, texts):
    with Jetstream() as feed, new_database() as (url, _):
        os.environ.update(feed.environment, no_proxy="127.0.0.1")
        feed.silent = True
        with started("relay", KEYWORD, "--db", url) as process:
            until(lambda: feed.streams)
            for number, text in enumerate(texts):
                rare = f" {RARE}" * (number % 100 == 0)
                feed.publish(text + rare, f"did:plc:{number * 7919 % 50_021:024}")
            feed.silent = False
            measure("Relay, Jetstream to Kafka", process, kafka.length, len(texts))
            until(lambda: kafka.length() == len(texts))


def worker(title, posts, *arguments):
    with (
        new_database() as (url, database),
        started("run", *arguments, "--source=kafka", "--db", url) as process,
    ):
        measure(title, process, lambda: records_read(database), posts)


def replay(feed, posts):
    with (
        new_database() as (url, database),
        started("replay", feed, "--keyword", KEYWORD, "--db", url) as process,
    ):
        measure("Replay into PostgreSQL", process, lambda: records_read(database), posts)


def store(posts):
    """Writers take turns, so the time that one holds the lock bounds all of them together."""
    settings = load_settings(keywords=[KEYWORD])
    matcher, judge, held = Matcher(settings.watch, "en"), load_judge(settings), []
    with new_database() as (_, database):
        writing = database.writing

        @contextmanager
        def timed():
            start = time.perf_counter()
            with writing() as connection:
                yield connection
            held.append(time.perf_counter() - start)

        database.writing = timed
        writer = Writer(database, settings.min_confidence, settings.watch, "bench")
        split = len(posts) * 9 // 10
        for size, part in ((2048, posts[:split]), (128, posts[split:])):  # 128 as with the referee
            held.clear()
            for start in range(0, len(part), size):
                selection = matcher.select(Batch(part[start : start + size], Checkpoint("x")))
                writer.commit(selection, judge.judge(selection.texts))
            title = f"Under the write lock, {size:,} at a time"
            print(f"{title:44}{len(part) / sum(held):>10,.0f} posts/s")
        with database.reading() as connection:
            for table in ("results", "unsure"):
                query = f"select count(*), pg_total_relation_size('{table}') from {table}"
                rows, size = connection.exec_driver_sql(query).one()
                share = f"{rows / len(posts):.0%} of posts"
                print(
                    f"{f'A row of {table}, with its indexes':44}{size / rows:10.0f} bytes, {share}"
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=Path, required=True)
    parser.add_argument("--posts", type=int, default=300_000)
    parser.add_argument("--referee-model", help="in place of the shipped one")
    options = parser.parse_args()
    texts, count = [row["text"] for row in read_rows(options.texts)], options.posts
    with (
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),
        Cluster(partitions=count // POSTS_A_PARTITION + 1) as kafka,
    ):
        os.environ["MONITOR_KAFKA__CLIENT__BOOTSTRAP_SERVERS"] = kafka.address
        feed = write_feed(Path("feed.jsonl"), texts, count)
        posts = Decoder().decode_all(feed.read_bytes().splitlines(), origin())
        store(posts)
        replay(feed, count)
        relay(kafka, [post.text for post in posts])
        worker("One worker, all matching", count, KEYWORD)
        worker("One worker, 1% matching", count, RARE)
        referee = f"--referee-model={options.referee_model or ''}"
        worker("One worker, all matching, with the referee", count, KEYWORD, "--referee", referee)


if __name__ == "__main__":
    main()
