"""Times `monitor replay` beside its peers, and the commands' start-up, as whole processes.

    python -m tests.bench.replay --train LABELLED.jsonl --texts OTHER.jsonl [--cases rare small]

fastText learns from --train. The feeds are spliced from halves of --texts, so that hardly a post
repeats. Each time is the median of interleaved runs.
"""

import argparse
import json
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.bench import peers
from tests.bench.peers import KEYWORD

MONITOR = [sys.executable, "-m", "monitor"]
BRANDS = [a + b + "ix" for a in "ba ce di fo gu ha je ki lo mu".split() for b in "bcdfgklmnp"]  # noqa: SIM905


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_feed(path, texts, posts, share=1.0, keywords=(KEYWORD,)):
    """X stream lines at ten a second, of which `share` hold one of the keywords."""
    rng, words = random.Random(0), [text.split() for text in texts]
    with path.open("w") as feed:
        for n in range(posts):
            head, tail = rng.choice(words), rng.choice(words)
            keyword = [rng.choice(keywords)] * (rng.random() < share)
            post = {
                "id": str(2 * 10**18 + n * 4096),
                "text": " ".join(head[: len(head) // 2] + keyword + tail[len(tail) // 2 :]),
                "created_at": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(1.78e9 + n / 10)),
                "author_id": str(rng.randrange(10**9)),
                "lang": "en",
            }
            print(json.dumps({"data": post}), file=feed)
    return path


def seconds_of(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def peak_megabytes(command):
    """Of the process and its children together, counting each shared page once."""
    peak = 0
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children()]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            time.sleep(0.05)
    return peak / 1e6


class Bench:
    def __init__(self, folder, texts, runs):
        self.folder, self.texts, self.runs = folder, texts, runs
        self.db = folder / "out.db"

    def feed(self, posts, name="feed", **options):
        return write_feed(self.folder / f"{name}.jsonl", self.texts, posts, **options)

    def monitor(self, feed, keywords=(KEYWORD,), threshold=("--min-confidence", "0")):
        watches = [f"--keyword={keyword}" for keyword in keywords]
        return [*MONITOR, "replay", feed, *watches, *threshold, "--db", self.db]

    def peers(self, feed, *names):
        return {name: [sys.executable, peers.__file__, name, feed, self.db] for name in names}

    def take_rows(self):
        with closing(sqlite3.connect(self.db)) as store:
            (rows,) = store.execute("select count(*) from results").fetchone()
        for file in self.folder.glob("out.db*"):
            file.unlink()
        return rows

    def race(self, title, posts, commands):
        """Ends each line with how many times faster than it the first contender is."""
        times, rows = {name: [] for name in commands}, {}
        for _ in range(self.runs):
            for name, command in commands.items():
                times[name].append(seconds_of(command))
                rows[name] = self.take_rows()
        print(f"\n{title}: {posts:,} posts")
        medians = {name: statistics.median(each) for name, each in times.items()}
        first = next(iter(medians.values()))
        for name, median in medians.items():
            rate = f"{posts / median:>10,.0f} posts/s"
            print(f"  {name:28}{median:7.2f} s{rate}{rows[name]:>11,} rows{median / first:7.2f}x")


def all_matching(bench, posts):
    feed = bench.feed(posts)
    commands = {
        "monitor": bench.monitor(feed),
        "monitor, default threshold": bench.monitor(feed, threshold=()),
    }
    bench.race("All matching", posts, commands | bench.peers(feed, "floor", "fasttext", "vader"))


def small(bench, posts):
    for fewer in (posts // 1000, posts // 10):
        feed = bench.feed(fewer)
        commands = {"monitor": bench.monitor(feed)} | bench.peers(feed, "fasttext", "vader")
        bench.race("Small", fewer, commands)


def rare(bench, posts):
    feed = bench.feed(posts, share=0.01)
    commands = {"monitor": bench.monitor(feed)} | bench.peers(feed, "floor", "fasttext")
    bench.race("1% matching", posts, commands)


def keywords(bench, posts):
    commands = {
        "1 keyword": bench.monitor(bench.feed(posts)),
        "100 keywords": bench.monitor(bench.feed(posts, "brands", keywords=BRANDS), BRANDS),
    }
    bench.race("Keywords", posts, commands)


def large(bench, posts):
    print("\nScale")
    for more in (posts, posts * 10):
        command = bench.monitor(bench.feed(more))
        seconds, _ = seconds_of(command), bench.take_rows()
        peak, rows = peak_megabytes(command), bench.take_rows()
        print(f"  {rows:>12,} rows{more / seconds:>10,.0f} posts/s{peak:6.0f} MB")


def start_up(bench, posts):
    seconds_of(bench.monitor(bench.feed(posts // 10)))
    print("\nStart-up")
    for name in ("--help", "query --limit 100", "status", "classify Wonderful"):
        database = ["--db", bench.db] * name.startswith(("query", "status"))
        command = [*MONITOR, *name.split(), *database]
        times = []
        for _ in range(5):
            start = time.perf_counter()
            subprocess.run(command, capture_output=True)  # `status` exits 1 with no monitor
            times.append(time.perf_counter() - start)
        print(f"  {name:28}{statistics.median(times):7.2f} s")
    bench.take_rows()


CASES = {case.__name__: case for case in (all_matching, rare, small, keywords, large, start_up)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--texts", type=Path, required=True)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    seconds_of([*MONITOR, "classify", "the first run after an install compiles the scorer"])
    with tempfile.TemporaryDirectory() as scratch:
        peers.train_fasttext(read_rows(options.train), Path(scratch))
        texts = [row["text"] for row in read_rows(options.texts)]
        for case in options.cases:
            CASES[case](Bench(Path(scratch), texts, options.runs), options.posts)


if __name__ == "__main__":
    main()
