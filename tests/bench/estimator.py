"""Error in net sentiment, for each way of estimating it.

    python -m tests.bench.estimator choose data/dev/*.jsonl
    python -m tests.bench.estimator names data/test/tweeteval.jsonl

Each line of a file is {"text": ..., "label": ...}. `choose` compares the estimators. `names` takes
the 30 most frequent names as keywords, and compares the product's report with VADER.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from stopwordsiso import stopwords

from models.recipes.errors import frequent_names
from monitor.app.scoring import load_judge
from monitor.config import Watch, load_settings
from monitor.insight.totals import keyword_totals
from monitor.matching import Matcher
from monitor.records import LABELS, Batch, Checkpoint
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from tests.support import feed, post

NET = np.array([-1, 0, 1])
DRAWS, DRAWN = 300, 300
SKEWS = np.array([[0.7, 0.2, 0.1], [0.1, 0.2, 0.7], [0.1, 0.8, 0.1]])


def load(path):
    rows = [json.loads(line) for line in Path(path).read_bytes().splitlines()]
    return [row["text"] for row in rows], np.array([LABELS.index(row["label"]) for row in rows])


def frequent_words(texts, least=50):
    """More topics than there are frequent names."""
    used = Counter(w for text in texts for w in set(re.findall(r"\b[a-z]{4,}\b", text.lower())))
    return sorted(w for w, count in used.items() if count >= least and w not in stopwords("en"))


def members(texts, names):
    """For each name, the places of the texts that the product's matcher gives it."""
    posts = [post(number, text) for number, text in enumerate(texts)]
    found = Matcher([Watch(name) for name in names], "en").select(Batch(posts, Checkpoint("")))
    places, keywords = np.array(found.places), np.array(found.keywords)
    return {name: places[keywords == name] for name in names}


def corrected(outputs, truth):
    """Undoes the model's confusion as measured on the given posts, for shifted class shares."""
    confusion = np.stack([outputs[truth == label].mean(axis=0) for label in range(3)], axis=1)

    def correct(shares):
        solved = np.linalg.solve(confusion, shares).clip(0)
        return solved / solved.sum()

    return correct


def choose(paths, referee):
    judge, random = load_judge(load_settings(referee=referee)), np.random.default_rng(0)
    sets = {Path(path).stem: load(path) for path in paths}
    verdicts = {name: judge.judge(texts) for name, (texts, _) in sets.items()}
    labels = {name: np.eye(3)[found.labels] for name, found in verdicts.items()}
    probabilities = {name: found.probabilities for name, found in verdicts.items()}
    # A correction ships with the model, so it cannot be fitted to the posts that it corrects.
    fitted = np.concatenate([truth[::2] for _, truth in sets.values()])
    estimators = {}
    for name, outputs in (("labels", labels), ("probabilities", probabilities)):
        correct = corrected(np.concatenate([values[::2] for values in outputs.values()]), fitted)
        estimators[name] = outputs, lambda shares: shares
        estimators[f"half-corrected {name[:6]}"] = outputs, lambda s, f=correct: (s + f(s)) / 2
        estimators[f"corrected {name[:6]}"] = outputs, correct

    print(f"{judge.name:24}", *(f"{name:>21}" for name in estimators))
    errors = {}
    for name, (texts, truth) in sets.items():
        held = np.arange(1, len(truth), 2)
        natural = np.bincount(truth[held]) / len(held)
        weights = [(skew / natural)[truth[held]] for skew in SKEWS]
        samples = {
            "natural": [random.choice(held, DRAWN) for _ in range(DRAWS)],
            "skewed": [random.choice(held, DRAWN, p=w / w.sum()) for w in weights * (DRAWS // 3)],
            "names": [p for p in members(texts, frequent_names(texts)).values() if len(p) >= 20],
            "words": [p for p in members(texts, frequent_words(texts)).values() if len(p) >= 50],
        }
        for kind, groups in samples.items():
            if len(groups) >= 10:
                row = [
                    np.mean(
                        [
                            abs(fix(out[name][g].mean(0)) @ NET - NET[truth[g]].mean())
                            for g in groups
                        ]
                    )
                    for out, fix in estimators.values()
                ]
                errors.setdefault(kind, []).append(row)
                print(f"{name + ', ' + kind:24}", *(f"{error:21.3f}" for error in row))
    for kind, rows in errors.items():
        print(f"{'mean, ' + kind:24}", *(f"{error:21.3f}" for error in np.mean(rows, axis=0)))


def names(paths, referee):
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    texts, truth = load(*paths)
    groups = members(texts, frequent_names(texts))
    judge = load_judge(load_settings(referee=referee))
    reports = []
    for threshold in (0, 1):
        with (
            tempfile.TemporaryDirectory() as folder,
            open_database(f"{folder}/names.db", write=True) as db,
        ):
            feed(db, map(post, range(len(texts)), texts), list(groups), threshold, judge)
            totals = keyword_totals(db, Filter())
            reports.append({r.keyword: (r.posts, r.negative, r.positive, r.net) for r in totals})

    vader = SentimentIntensityAnalyzer()
    compound = np.array([vader.polarity_scores(text)["compound"] for text in texts])
    vader_labels = (compound >= 0.05) * 1 - (compound <= -0.05)
    true, ours, theirs = np.array(
        [
            (NET[truth[g]].mean(), reports[0][k][-1], vader_labels[g].mean())
            for k, g in groups.items()
        ]
    ).T
    error, vader_error = np.abs(ours - true).mean(), np.abs(theirs - true).mean()
    print("names:", ", ".join(groups))
    print(f"mean error in net: {judge.name} {error:.3f}, VADER {vader_error:.3f}")
    print(f"ratio: {error / vader_error:.2f}")
    print(f"the same at thresholds 0 and 1: {reports[0] == reports[1]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=["choose", "names"])
    parser.add_argument("files", nargs="+")
    parser.add_argument("--referee", action="store_true")
    arguments = parser.parse_args()
    {"choose": choose, "names": names}[arguments.task](arguments.files, arguments.referee)
