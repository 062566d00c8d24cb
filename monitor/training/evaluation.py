"""How well a model agrees with people's labels."""

from collections import Counter, defaultdict
from math import floor

import numpy as np
from msgspec import Struct

from monitor.records import LABELS, Judge, Verdicts
from monitor.sentiment.compiling import Array
from monitor.sentiment.text.features import find_features
from monitor.sentiment.vote.ensemble import Ensemble
from monitor.training.examples import Examples

INFORMATIVE = 15
SAMPLED_FOR_FEATURES = 20_000


class Score(Struct):
    accuracy: float
    macro_recall: float  # the mean over the labels that occur
    macro_f1: float


class Kept(Struct):
    """The share of some posts that reach a threshold, and how many of those are right."""

    share: float | None
    accuracy: float | None


class Step(Struct):
    """A row of the trade-off table."""

    min_confidence: float
    kept: Kept
    labels: dict[str, Kept]
    accuracy_at_step: float | None  # of the posts that the next threshold would drop


class Net(Struct):
    """The share of positive labels less that of negative ones, as a report counts it."""

    posts: int
    true_net: float
    net: float
    net_error: float


class Evaluation(Struct):
    model: str
    posts: int
    irrelevant: int
    vote: Score
    voters: dict[str, Score]
    confusion: dict[str, dict[str, int]]  # true label, then given label
    calibration_error: float
    true_net: float
    net: float
    net_error: float
    targets: dict[str, Net]  # commonest first
    mean_target_error: float | None  # the mean size of their errors
    informative: dict[str, float]
    trade_off: list[Step]


def evaluate(ensemble: Ensemble, examples: Examples, judge: Judge | None = None) -> Evaluation:
    """`judge` gives the verdicts if it is not the ensemble alone, as with a referee."""
    judge, truth = judge or ensemble, examples.labels
    verdicts = judge.judge(examples.texts, examples.languages)
    votes = ensemble.scorer.score_texts(examples.texts).votes.T
    confusion = np.bincount(3 * truth + verdicts.labels, minlength=9).reshape(3, 3).tolist()
    whole, targets = net(truth, verdicts.labels), net_by_target(examples, verdicts.labels)
    return Evaluation(
        judge.name,
        len(examples),
        examples.irrelevant,
        score(truth, verdicts.labels),
        {name: score(truth, cast) for name, cast in zip(ensemble.model.voters, votes, strict=True)},
        {
            label: dict(zip(LABELS, row, strict=True))
            for label, row in zip(LABELS, confusion, strict=True)
        },
        calibration_error(truth, verdicts),
        whole.true_net,
        whole.net,
        whole.net_error,
        targets,
        _mean(np.abs([each.net_error for each in targets.values()])),
        informative_features(ensemble, examples.texts[:SAMPLED_FOR_FEATURES]),
        trade_off(truth, verdicts, len(votes)),
    )


def score(truth: Array, given: Array) -> Score:
    right, labels = truth == given, np.unique(truth)
    hits, true, said = (np.bincount(of, minlength=3)[labels] for of in (truth[right], truth, given))
    return Score(*(float(np.mean(each)) for each in (right, hits / true, 2 * hits / (true + said))))


def net(truth: Array, given: Array) -> Net:
    true, found = float(truth.mean() - 1), float(given.mean() - 1)
    return Net(len(truth), true, found, found - true)


def net_by_target(examples: Examples, given: Array) -> dict[str, Net]:
    """Targets ignore letter case, as keywords do, and keep their first spelling."""
    places = defaultdict[str, list[int]](list)
    for place, target in enumerate(examples.targets):
        if target:
            places[target.casefold()].append(place)
    groups = sorted(places.values(), key=len, reverse=True)
    return {examples.targets[at[0]]: net(examples.labels[at], given[at]) for at in groups}


def calibration_error(truth: Array, verdicts: Verdicts) -> float:
    """The mean gap between the given label's probability and its accuracy, over ten equal bins."""
    claimed = verdicts.probabilities[np.arange(len(truth)), verdicts.labels]
    bins = np.minimum(claimed * 10, 9).astype(int)
    gaps = np.bincount(bins, claimed - (verdicts.labels == truth))
    return float(abs(gaps).sum() / len(truth))


def trade_off(truth: Array, verdicts: Verdicts, voters: int) -> list[Step]:
    """A row for each number of winning votes, at a threshold rounded down to two places."""
    right = verdicts.labels == truth
    fewest = floor(verdicts.confidence.min() * voters + 1e-9)
    thresholds = [100 * votes // voters / 100 for votes in range(fewest, voters + 1)]

    def kept(among: Array, threshold: float) -> Kept:
        reach = verdicts.confidence[among] >= threshold
        return Kept(_mean(reach), _mean(right[among][reach]))

    return [
        Step(
            threshold,
            kept(np.ones_like(right), threshold),
            {name: kept(verdicts.labels == at, threshold) for at, name in enumerate(LABELS)},
            _mean(right[(threshold <= verdicts.confidence) & (verdicts.confidence < higher)]),
        )
        for threshold, higher in zip(thresholds, [*thresholds[1:], np.inf], strict=True)
    ]


def informative_features(ensemble: Ensemble, texts: list[str]) -> dict[str, float]:
    """The features of these texts that lean furthest either way, from positive to negative."""
    known = [ensemble.scorer.score_features(find_features(text)).rows for text in texts]
    counts = Counter(np.concatenate(known).tolist())
    rows = np.array([row for row, n in counts.items() if n > len(texts) // 2000], np.int64)
    leanings = ensemble.leanings(rows, counts.total() // len(texts))
    heaviest = sorted(np.argsort(-abs(leanings))[:INFORMATIVE], key=lambda at: -leanings[at])
    return {ensemble.features[rows[at]]: round(float(leanings[at]), 2) for at in heaviest}


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None
