"""Adapts a model to a domain from a few hundred labels, without its own training data."""

from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

from monitor.sentiment.vote.folding import TO_MARGINS, TO_SCORES
from monitor.sentiment.vote.kernels import Array
from monitor.sentiment.vote.modelfile import Model
from monitor.training.calibration import find_margins
from monitor.training.examples import Examples
from monitor.training.matrix import TYPICAL, Presence, balanced, length_scale, normalised
from monitor.training.progress import steps

STIFFNESS = 2.0  # what it costs to move a feature's weight away from the base model's
LEAST_TRUST = 0.6  # so that a narrow set of labels cannot make a voter forget the language


def adapt(base: Model, examples: Examples, seed: int) -> Model:
    """Each voter learns how far to trust its old scores, and corrections to add to them."""
    posts = Presence.of(examples.texts, base.features)
    seen = np.flatnonzero(posts.counts())
    weights = np.pad(base.weights, ((0, len(posts.features) - len(base.weights)), (0, 0)))
    model = replace(
        base, vocabulary="\n".join(posts.features), weights=weights, biases=base.biases.copy()
    )
    margins, known = find_margins(model, examples.texts)
    margins *= length_scale(known)[:, None]
    matrix, chance = normalised(posts.matrix[:, seen]), np.random.default_rng(seed)
    for place in steps(range(len(base.voters)), lambda at: f"adapting {base.voters[at]}"):
        columns = slice(3 * place, 3 * place + 3)
        # Each voter gets its own emphasis on the posts, so that they do not all become one.
        emphasis = balanced(examples.labels) * chance.gamma(2, 0.5, len(examples))
        trust, shift, corrections = fit_corrections(
            margins[:, columns] @ TO_SCORES, matrix, examples.labels, emphasis
        )
        rescale(model, place, trust, shift)
        weights[seen, columns] += corrections @ TO_MARGINS
    return model


def rescale(model: Model, voter: int, trust: float, shift: Array) -> None:
    """Turns a voter's length-scaled scores into `trust * scores + shift`, in place."""
    columns = slice(3 * voter, 3 * voter + 3)
    model.weights[:, columns] *= trust
    model.biases[:, columns] *= trust
    model.biases[2, columns] += shift @ TO_MARGINS / TYPICAL


def fit_corrections(
    scores: Array, matrix: csr_array, labels: Array, weights: Array
) -> tuple[float, Array, Array]:
    """Logistic regression for `trust * scores + shift + matrix @ corrections`."""
    present = np.unique(labels)
    scores = scores[:, present] - scores[:, present].mean(axis=1, keepdims=True)
    spread = scores.std() or 1.0
    scores, targets = scores / spread, labels[:, None] == present

    def loss(flat: Array) -> tuple[float, Array]:
        trust, table = flat[0], flat[1:].reshape(-1, len(present))
        shift, corrections = table[0], table[1:]
        logs = log_softmax(trust * scores + shift + matrix @ corrections, axis=1)
        errors = (np.exp(logs) - targets) * weights[:, None]
        cost = STIFFNESS * (corrections**2).sum() + (trust - 1) ** 2
        slopes = np.vstack([errors.sum(axis=0), matrix.T @ errors + STIFFNESS * corrections])
        return cost / 2 - weights @ logs[targets], np.append(
            (errors * scores).sum() + trust - 1, slopes
        )

    start = np.append(1.0, np.zeros((matrix.shape[1] + 1) * len(present)))
    bounds = Bounds(np.append(LEAST_TRUST, np.full(len(start) - 1, -np.inf)))
    flat = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 200}).x
    table = np.zeros((matrix.shape[1] + 1, 3))
    table[:, present] = flat[1:].reshape(-1, len(present))
    return flat[0] / spread, table[0], table[1:]
