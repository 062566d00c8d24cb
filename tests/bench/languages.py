"""How well languages are told, and the polyglot's scores and speed.

    python -m tests.bench.languages DATA [--split dev] [--referee]

DATA holds languages/SPLIT/NAME_LANG.jsonl and, in English, SPLIT/NAME.jsonl, with lines of
{"text": ..., "label": ...}. Speed is by the clock with every core on offer, and by CPU time.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from models.recipes.corpus import read
from monitor.app.scoring import load_judge
from monitor.config import load_settings
from monitor.matching import tell_languages
from monitor.records import LABELS
from monitor.training.evaluation import calibration_error, net, score

THRESHOLD = 0.8
BATCH = 2000


def report_telling(name, texts, language):
    tell_languages(texts)
    start = time.process_time()
    batches = (texts[at : at + BATCH] for at in range(0, len(texts), BATCH))
    told = np.concatenate(list(map(tell_languages, batches)))
    cost = (time.process_time() - start) / len(texts)
    print(f"{name:15} not English {np.mean(told != 'en'):7.2%},", end=" ")
    print(f"named rightly {np.mean(told == language):7.2%}, {cost * 1e6:.2f} µs a post")


def report_scores(judge, name, rows, language):
    truth = np.array([LABELS.index(row.label) for row in rows])
    clock, cpu = time.perf_counter(), time.process_time()
    verdicts = judge.judge([row.masked for row in rows], [language] * len(rows))
    clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
    right, kept = verdicts.labels == truth, verdicts.confidence >= THRESHOLD
    f1 = score(truth, verdicts.labels).macro_f1
    print(
        f"{name:15} {len(rows):5} posts, macro-F1 {f1:.3f}, accuracy {right.mean():.3f},",
        f"keeps {kept.mean():.0%} at {right[kept].mean():.3f},",
        f"calibration error {calibration_error(truth, verdicts):.3f},",
        f"net error {net(truth, verdicts.labels).net_error:+.3f},",
        f"{len(rows) / clock:,.0f} posts/s, {len(rows) / cpu:,.0f} a CPU second",
    )
    return f1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--referee", action="store_true", help="for the English set")
    args = parser.parse_args()
    paths = sorted(args.data.glob(f"languages/{args.split}/*.jsonl"))
    sets = {path.stem: read(path) for path in paths}
    for path in sorted(args.data.glob(f"{args.split}/*.jsonl")):
        report_telling(path.stem, [row.masked for row in read(path)], "en")
    for name, rows in sets.items():
        report_telling(name, [row.masked for row in rows], name[-2:])
    judge = load_judge(load_settings(lang="any", referee=args.referee))
    f1s = {name: report_scores(judge, name, rows, name[-2:]) for name, rows in sets.items()}
    umsab = [f1 for name, f1 in f1s.items() if name.startswith("umsab")]
    print(f"{judge.name}: mean macro-F1 of {len(umsab)} UMSAB sets {np.mean(umsab):.3f}")


if __name__ == "__main__":
    main()
