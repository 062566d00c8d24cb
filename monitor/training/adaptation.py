"""Adapts a model to a few labels, even if all are corrections, without its own training data.

A file of mistakes says that the model is always wrong. It lacks the posts that the model got
right, so their place is taken by a cost on each change that would have spoilt those.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import log_softmax

from monitor.errors import MonitorError
from monitor.sentiment.compiling import Array
from monitor.sentiment.vote.ensemble import Ensemble
from monitor.sentiment.vote.folding import TO_MARGINS, TO_SCORES
from monitor.sentiment.vote.modelfile import Model
from monitor.training.calibration import find_margins
from monitor.training.examples import Examples
from monitor.training.matrix import TYPICAL, Presence, balanced, length_scale, normalised

MIN_POSTS = 20  # different texts
# The weights of the costs in `_costs`, chosen on development sets.
STIFFNESS, ELSEWHERE, HERE, DRIFT = 4.0, 90.0, 20.0, 0.1


def adapt(base: Model, examples: Examples) -> Model:
    """Learns one correction for each feature, which every voter adds on its own scale."""
    if unknown := examples.counts().keys() - set(base.labels):
        raise MonitorError(f"the base model has no label {min(unknown)}: train without --base")
    posts = Presence.of(examples.texts, base.features)
    seen = np.flatnonzero(posts.counts())
    seen = seen[posts.keep(seen).may_count()]
    verdicts = Ensemble(base).judge(examples.texts)
    scores, scales = _log_odds(base, examples.texts, verdicts.probabilities)

    # The last input is in every post, and moves the whole model.
    inputs = hstack([normalised(posts.matrix)[:, seen], np.ones((len(examples), 1))], format="csr")
    ranks = np.append(np.where(seen < len(base.weights), seen, np.inf), 0)
    counts = np.append(posts.counts()[seen], len(examples))
    new_words = np.isinf(ranks) & np.append(~posts.keep(seen).is_pair(), False)
    costs = _costs(ranks, new_words, counts, float(np.mean(verdicts.labels != examples.labels)))
    table = _fit(scores, inputs, np.searchsorted(base.places, examples.labels), *costs)

    corrections = table @ np.kron(scales, TO_MARGINS[base.places])
    weights = np.pad(base.weights, ((0, len(posts.features) - len(base.weights)), (0, 0)))
    weights[seen] += corrections[:-1]
    biases = base.biases.copy()
    biases[2] += corrections[-1] / TYPICAL
    rows = np.union1d(np.arange(len(base.weights)), seen)
    vocabulary = "\n".join(posts.keep(rows).features)
    return replace(base, vocabulary=vocabulary, weights=weights[rows], biases=biases)


def _costs(ranks: Array, new_words: Array, counts: Array, wrong: float) -> tuple[Array, Array]:
    """The cost of moving each input's weight, and how far that drifts all the missing posts.

    `ranks` are rows in the vocabulary, `counts` are of posts, and `wrong` is the share misjudged.
    """
    # A vocabulary lists its commonest features first, and words follow Zipf's law.
    elsewhere = counts[-1] * wrong**2 * 3 / (ranks + 8)
    # Even guessing gets a third right. With far fewer, right verdicts were left out.
    missing = (counts - 1) * max(0, 4 * wrong - 3)
    here = missing * ~new_words  # no right verdict rested on a word that the model did not know
    return STIFFNESS + ELSEWHERE * elsewhere + HERE * here, DRIFT * missing


def _log_odds(base: Model, texts: list[str], chances: Array) -> tuple[Array, Array]:
    """The voters' mean scores for the model's labels, and how many of each one's make a log odd."""
    margins, known = find_margins(base, texts)
    scores = (margins * length_scale(known)[:, None]).reshape(len(texts), -1, 3) @ TO_SCORES
    scores, logs = scores[..., base.places], np.log(chances[:, base.places] + 1e-6)
    # The guard is for posts of which the model knows nothing, where both spreads are 0.
    scales = (scores.std(axis=2).mean(axis=0) + 0.01) / (logs.std(axis=1).mean() + 0.01)
    return (scores / scales[:, None]).mean(axis=1), scales


def _fit(scores: Array, inputs: csr_array, labels: Array, costs: Array, drift: Array) -> Array:
    """Logistic regression for the table in `scores + inputs @ table`."""
    wanted, weights = labels[:, None] == np.arange(scores.shape[1]), balanced(labels)
    steps = 1 / np.sqrt(costs)[:, None]  # in these units all cost alike, which suits the solver

    def loss(flat: Array) -> tuple[float, Array]:
        table = steps * flat.reshape(len(steps), -1)
        logs, moved = log_softmax(scores + inputs @ table, axis=1), drift @ table
        slopes = inputs.T @ ((np.exp(logs) - wanted) * weights[:, None]) + np.outer(drift, moved)
        total = (flat @ flat + moved @ moved) / 2 - weights @ logs[wanted]
        return total, flat + (steps * slopes).ravel()

    found = minimize(loss, np.zeros(len(steps) * scores.shape[1]), jac=True, method="L-BFGS-B")
    table: Array = steps * found.x.reshape(len(steps), -1)
    return table
