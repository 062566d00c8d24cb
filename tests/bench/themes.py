"""Whether the top six negative themes name a brand's commonest reasons for complaint.

    python -m tests.bench.themes BRANDS.jsonl [--use tune|check|unseen] [--judge labels|model]

Each line of the file has `text`, `target` and `label`. `reasons.json` has the model-labelled
reasons of 200 complaints a brand, by a digest of the text. They were made before any theme was
seen, as were the words that count as naming each reason. The method was tuned on three
brands. The posts of the `check` brands had been read when the English word lists were written;
those of the `unseen` brands had not.

A theme names a reason "by posts" if more of its labelled posts have that reason than any other,
and "by name" if its name holds one of the reason's words. Coverage is of all the brand's
complaints, by the file's labels. With `--judge model`, the shipped model decides what is negative.
"""

import argparse
import hashlib
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from monitor.insight.themes import read_themes
from monitor.matching.words import PhraseSets
from monitor.records import LABELS, Verdicts
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from tests.support import feed, post

NO_REASON = ("other", "none given")


class Labels:
    """Gives each post the file's label. The posts come in order, and all match."""

    name = "labels"

    def __init__(self, rows):
        self.labels = np.array([LABELS.index(row["label"]) for row in rows])

    def judge(self, texts):
        assert len(texts) == len(self.labels)
        names = [self.name] * len(texts)
        return Verdicts(self.labels, np.ones(len(texts)), np.eye(3)[self.labels], names)


def negative_themes(brand, rows, judge):
    from monitor.matching.phrases import mask_target

    rows = [row for row in rows if mask_target(row["text"], brand) != row["text"]]
    with tempfile.TemporaryDirectory() as folder, open_database(f"{folder}/b.db", True) as db:
        posts = [post(n, row["text"], lang="en") for n, row in enumerate(rows)]
        feed(db, posts, [brand], judge=judge or Labels(rows))
        return read_themes(db, Filter(sentiments=["negative"]), limit=6).themes


def measure(brand, reasons, rows, judge):
    themes = negative_themes(brand, rows, judge)
    complaints = [row["text"] for row in rows if row["label"] == "negative"]
    holds = PhraseSets([theme.phrases for theme in themes]).find(complaints)
    reason_of = {digest: name for name, r in reasons.items() for digest in r["posts"].split()}
    labelled = [reason_of.get(hashlib.sha256(t.encode()).hexdigest()[:10]) for t in complaints]
    stated = np.array([reason not in (None, *NO_REASON) for reason in labelled])
    commonest = [name for name in reasons if name not in NO_REASON][:5]

    by_posts, by_name = set(), set()
    for theme, members in zip(themes, holds.T, strict=True):
        counts = Counter(labelled[place] for place in np.flatnonzero(members & stated))
        [(reason, count)] = counts.most_common(1) or [(None, 0)]
        by_posts.add(reason)
        by_name |= {
            name
            for name in commonest
            for word in reasons[name]["named_by"].split()
            if f" {word}" in f" {theme.theme}"
        }
        print(f"  {theme.theme} ({theme.posts}): {count}/{counts.total()} are '{reason}'")
        print(f"      {', '.join(theme.phrases)[:200]}")
    covered = holds.any(axis=1)
    print(
        f"{brand}: {len(by_posts & {*commonest})} of 5 reasons by posts, {len(by_name)} by name;"
        f" covers {covered.mean():.0%} of {len(complaints)} complaints,"
        f" and {covered[stated].mean():.0%} of those labelled with a reason\n"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--use", default="tune")
    parser.add_argument("--judge", choices=["labels", "model"], default="labels")
    args, judge = parser.parse_args(), None
    if args.judge == "model":
        from monitor.sentiment.vote.ensemble import load_ensemble

        judge = load_ensemble()
    rows = [json.loads(line) for line in args.file.open(encoding="utf-8")]
    for brand, about in json.loads(Path(__file__).with_name("reasons.json").read_text()).items():
        if about["use"] == args.use:
            measure(
                brand, about["reasons"], [r for r in rows if r["target"].lower() == brand], judge
            )


if __name__ == "__main__":
    main()
