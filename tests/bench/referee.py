"""Speed and quality with the referee, beside the vote alone and roberta-base under torch.

    python -m tests.bench.referee data/test/tweeteval.jsonl [--runs 3] [--peer-posts 640]

The file holds {"text": ..., "label": ...} lines. Each speed is the median of interleaved runs, by
the clock, with every core on offer. Needs the `finetune` extra, and downloads roberta-base.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from monitor.records import LABELS
from monitor.sentiment.referee.judge import load_referee
from monitor.sentiment.vote.ensemble import load_ensemble
from tests.bench.replay import read_rows

PEER = "FacebookAI/roberta-base"
THRESHOLD = 0.8


def load_peer():
    """What Twitter-RoBERTa costs: the same network, in batches of 32, sorted to spare padding."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    tokenizer = transformers.AutoTokenizer.from_pretrained(PEER)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(PEER, num_labels=3)

    @torch.inference_mode()
    def score(texts):
        texts = sorted(texts, key=len)
        for start in range(0, len(texts), 32):
            batch = texts[start : start + 32]
            model(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))

    return score


def replay(texts):
    """The whole command, from start-up to the last commit."""
    with tempfile.TemporaryDirectory() as folder:
        lines = (json.dumps({"id": i, "text": text}) + "\n" for i, text in enumerate(texts))
        Path(folder, "feed.jsonl").write_text("".join(lines))
        command = [sys.executable, "-m", "monitor", "replay", "feed.jsonl", "--referee"]
        subprocess.run([*command, "--db", "a.db"], cwd=folder, check=True, capture_output=True)


def quality(name, verdicts, truth):
    right, kept = verdicts.labels == truth, verdicts.confidence >= THRESHOLD
    recall = np.mean([right[truth == label].mean() for label in range(len(LABELS))])
    print(f"{name:13} macro recall {recall:.4f}, accuracy {right.mean():.4f},", end=" ")
    print(f"keeps {kept.mean():.1%} at accuracy {right[kept].mean():.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer-posts", type=int, default=640)
    args = parser.parse_args()
    rows = read_rows(args.data)
    texts, truth = [r["text"] for r in rows], np.array([LABELS.index(r["label"]) for r in rows])

    voters = load_ensemble()
    referee = load_referee(voters)
    quality("vote", voters.judge(texts), truth)
    quality("with referee", referee.judge(texts), truth)

    peer, sample = load_peer(), random.Random(0).sample(texts, min(args.peer_posts, len(texts)))
    peer(sample[:32])
    trials = {
        "roberta-base": (peer, sample),
        "with referee": (referee.judge, texts),
        "monitor replay --referee": (replay, texts),
    }
    rates = {name: [] for name in trials}
    for _ in range(args.runs):
        for name, (score, posts) in trials.items():
            start = time.perf_counter()
            score(posts)
            rates[name].append(len(posts) / (time.perf_counter() - start))
    medians = {name: statistics.median(found) for name, found in rates.items()}
    for name, rate in medians.items():
        print(f"{name:25} {rate:7,.0f} posts/s {rate / medians['roberta-base']:6.1f}x")


if __name__ == "__main__":
    main()
