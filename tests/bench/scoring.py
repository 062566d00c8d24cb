"""Scoring speed through the Python API and `monitor classify`, beside fastText and VADER.

    python -m tests.bench.scoring data/train/semeval.jsonl [--posts 1000000] [--runs 3]

The file holds {"text": ..., "label": ...} lines. fastText is trained on it, and the posts are
spliced from its texts. Each figure is the median of interleaved runs. Needs the `bench` extra.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.bench.peers import load_peer, train_fasttext

BATCH = 4000


def splice(texts, count):
    """Halves of two texts each, so that hardly any post repeats."""
    chance, split = random.Random(0), [text.split() for text in texts]
    pairs = ((chance.choice(split), chance.choice(split)) for _ in range(count))
    return [" ".join(head[: len(head) // 2] + tail[len(tail) // 2 :]) for head, tail in pairs]


def peer_command(name, folder):
    """What a user would write in place of `monitor classify --format jsonl`."""
    import orjson

    score = load_peer(name, Path(folder))
    while lines := [line.rstrip("\n") for line in sys.stdin.readlines(1 << 19)]:
        rows = (
            {"sentiment": label, "confidence": confidence, "text": text}
            for text, (label, confidence) in zip(lines, score(lines), strict=True)
        )
        sys.stdout.buffer.write(b"\n".join(map(orjson.dumps, rows)) + b"\n")


def in_batches(score, posts, size):
    for start in range(0, len(posts), size):
        score(posts[start : start + size])


def piped(command, source, count):
    with source.open("rb") as stdin, source.with_suffix(".out").open("w+b") as stdout:
        subprocess.run(command, stdin=stdin, stdout=stdout, check=True)
        stdout.seek(0)
        if sum(chunk.count(b"\n") for chunk in iter(partial(stdout.read, 1 << 20), b"")) != count:
            sys.exit(f"{command} did not write a row for each post")


def race(title, count, runs, contenders):
    seconds = {name: [] for name in contenders}
    for _ in range(runs):
        for name, work in contenders.items():
            start = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - start)
    median = {name: statistics.median(times) for name, times in seconds.items()}
    print(f"{title}, {count:,} posts")
    for name, taken in median.items():
        ratio = "" if name == "monitor" else f"  monitor is {taken / median['monitor']:.2f}x"
        print(f"  {name:9} {taken:8.3f} s {count / taken:>12,.0f} posts/s{ratio}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    from monitor import find_features, load_model

    rows = [json.loads(line) for line in args.texts.read_bytes().splitlines()]
    posts, model = splice([row["text"] for row in rows], args.posts), load_model()
    few = posts[:20_000]

    def through_features(texts):
        features = find_features(texts[0])
        return model.classify(features), model.confidence(features)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        train_fasttext(rows, folder)
        peers = {name: load_peer(name, folder) for name in ("fasttext", "vader")}
        model.classify_texts(few), through_features(few)  # compiles them, on a first run

        for title, some, size, scorers in [
            ("classify_texts", posts, BATCH, {"fasttext": peers["fasttext"]}),
            ("classify_texts", few, 100, peers),
            ("classify_texts", few, 1, peers),
            ("find_features, classify, confidence", few, 1, peers | {"monitor": through_features}),
        ]:
            scorers = {"monitor": model.classify_texts} | scorers
            work = {name: partial(in_batches, score, some, size) for name, score in scorers.items()}
            race(f"{title}, {size:,} at a time", len(some), args.runs, work)

        for words in (20, 200, 2000):
            longer = [
                " ".join(few[at : at + words // 20]) for at in range(0, len(few), words // 20)
            ]
            scorers = {"monitor": model.classify_texts, "fasttext": peers["fasttext"]}
            work = {name: partial(score, longer) for name, score in scorers.items()}
            race(
                f"classify_texts, the same text in {words:,}-word posts",
                len(longer),
                args.runs,
                work,
            )

        peer = [sys.executable, "-m", "tests.bench.scoring", "--peer"]
        commands = {"monitor": [sys.executable, "-m", "monitor", "classify", "--format", "jsonl"]}
        commands |= {name: [*peer, name, scratch] for name in peers}
        for some in (posts[:1], few, posts):
            source = folder / "posts.txt"
            source.write_text("".join(f"{post}\n" for post in some))
            work = {
                name: partial(piped, command, source, len(some))
                for name, command in commands.items()
                if name != "vader" or len(some) <= len(few)
            }
            race("monitor classify on standard input", len(some), args.runs, work)


if __name__ == "__main__":
    peer_command(*sys.argv[2:]) if sys.argv[1:2] == ["--peer"] else main()
