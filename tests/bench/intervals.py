"""How often `net` ± `margin` holds what the labels of a set say.

    python -m tests.bench.intervals unaudited data/test/{support,sxsw,tweeteval}.jsonl
    python -m tests.bench.intervals audited data/test/{support,sxsw,tweeteval}.jsonl --trials 1000
    python -m tests.bench.intervals adapted data/test/{support,sxsw,tweeteval}.jsonl --trials 100

`unaudited` takes each keyword of each set, and each pair of them. `audited` draws feeds from the
sets in turn, and labels 50 to 400 random posts. `adapted` then also trains on those and rescores.
Everything goes through the real matcher, store and report, and is seeded.
"""

import argparse
import tempfile
from contextlib import contextmanager
from functools import partial
from itertools import combinations, count, cycle, product
from pathlib import Path

import numpy as np

import monitor
from models.recipes.corpus import read
from models.recipes.errors import by_keyword
from monitor.app.compare import compare_keywords
from monitor.app.learn import adapt_to_database
from monitor.app.scoring import load_judge
from monitor.config import load_settings
from monitor.insight.totals import keyword_totals
from monitor.records import LABELS
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from monitor.training.examples import Layout
from tests.insight.auditing import SCENARIOS, Outcome, Pool, Trial
from tests.support import feed, post

SIZES = (50, 100, 200, 400)  # of an audit
FEED = 3000


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder, open_database(f"{folder}/a.db", True) as db:
        yield db


def true_net(rows):
    return np.mean([LABELS.index(row.label) - 1 for row in rows])


def show(name, outcomes):
    errors, margins = np.array(outcomes).T
    held = np.mean([outcome.holds for outcome in outcomes])
    print(
        f"{name:28}{len(outcomes):6} intervals  {held:6.1%} hold  mean error {errors.mean():+.3f}"
        f"  absolute {abs(errors).mean():.3f}  mean margin {margins.mean():.3f}",
        flush=True,
    )


def unaudited(sets, judge, _):
    levels, differences = {}, {}
    for name, rows in sets.items():
        groups = by_keyword(rows)
        with scratch() as db:
            for keyword, group in groups.items():
                posts = [post(n, row.text, post_id=f"{keyword}{n}") for n, row in enumerate(group)]
                feed(db, posts, [keyword], judge=judge)
            totals, truth = keyword_totals(db, Filter()), {k: true_net(groups[k]) for k in groups}
            levels[name] = [Outcome(row.net - truth[row.keyword], row.margin) for row in totals]
            pairs = combinations([row.keyword for row in totals], 2)
            differences[name] = [
                Outcome(found.difference - truth[found.a] + truth[found.b], found.margin)
                for found in (compare_keywords(db, Filter(), *pair) for pair in pairs)
            ]
    for kind, outcomes in (("keywords", levels), ("pairs", differences)):
        for name, found in outcomes.items():
            show(f"{kind}, {name}", found)
        show(f"{kind}, all", [each for found in outcomes.values() for each in found])


def audited(sets, judge, trials):
    pools = []
    for rows in sets.values():
        truth = np.array([LABELS.index(row.label) for row in rows])
        pools.append(Pool(truth, *judge.judge([row.masked for row in rows])[:3]))
    random, names = np.random.default_rng(0), (f"k{number}" for number in count())

    def new(db, pool):
        return Trial(db, next(names), pool, random, judge.name)

    for scenario in SCENARIOS:
        outcomes = {size: [] for size in SIZES}
        for _ in range(0, trials, len(pools) * len(SIZES)):
            with scratch() as db:
                for pool, size in product(pools, SIZES):
                    outcomes[size].append(scenario(partial(new, db, pool), FEED, size))
        for size, found in outcomes.items():
            show(f"  {size} labels", found)
        show(scenario.__name__, [each for found in outcomes.values() for each in found])


def adapted(sets, _, trials):
    random, outcomes = np.random.default_rng(0), []
    for trial, (rows, size) in zip(range(trials), cycle(product(sets.values(), SIZES))):
        rows = [rows[place] for place in random.permutation(len(rows))[:FEED]]
        posts = [{"id": f"{trial}-{n}", "text": r.text, "lang": "en"} for n, r in enumerate(rows)]
        with tempfile.TemporaryDirectory() as folder:
            db, model = f"{folder}/a.db", Path(folder, "model.pickle")
            monitor.replay(posts, db=db)
            asked = monitor.audit(size=size, db=db)
            for each in asked:
                each["label"] = rows[int(each["post_id"].partition("-")[2])].label
            monitor.label(asked, db=db)
            adapt_to_database(load_settings(db=db), (), Layout(), "default", model, trial)
            monitor.rescore(model=model, db=db)
            [row] = monitor.report(db=db)
        outcomes.append(Outcome(row["net"] - true_net(rows), row["margin"]))
    show("adapted and rescored", outcomes)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (unaudited, audited, adapted)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=tasks)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=120, help="for each scenario")
    parser.add_argument("--referee", action="store_true")
    arguments = parser.parse_args()
    loaded = {path.stem: read(path) for path in arguments.files}
    tasks[arguments.task](
        loaded, load_judge(load_settings(referee=arguments.referee)), arguments.trials
    )
