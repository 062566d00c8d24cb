"""Boils a transformer's opinions of whole posts down to a score for each feature."""

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from scipy.sparse.linalg import LinearOperator, cg

from monitor.sentiment.compiling import Array
from monitor.training.lexicon import piece_columns
from monitor.training.matrix import Presence, normalised

RIDGE = 55.0
ITERATIONS = 50


class Student:
    """Ridge regression from features, their pieces and their valences to each label's log odds."""

    def __init__(self, posts: Presence, valences: Array) -> None:
        own = diags_array(np.where(posts.is_pair(), 0.8, 1.0))
        shared = [0.2 * piece_columns(posts.features), csr_array(3 * valences)]
        self._view = hstack([own, *shared], format="csr", dtype=np.float32)
        self._posts = normalised(posts.matrix)

    def learn(self, targets: Array, weights: Array) -> Array:
        """Gives each feature's score for each label, up to a constant for the label."""
        posts, view, weights = self._posts, self._view, weights.astype(np.float32)
        totals = posts.T @ weights
        means, diagonal = view.T @ totals / weights.sum(), view.power(2).T @ totals + RIDGE

        # `posts @ view` would take gigabytes, so the solver applies its two halves in turn.
        def normal(x: Array) -> Array:
            product: Array = view.T @ (posts.T @ (weights * (posts @ (view @ x) - means @ x)))
            return product + RIDGE * x

        system = LinearOperator((len(means), len(means)), normal, dtype=np.float32)
        centred = (targets - np.average(targets, 0, weights)).astype(np.float32)
        solutions = [
            cg(
                system,
                view.T @ (posts.T @ (weights * target)),
                maxiter=ITERATIONS,
                M=diags_array(1 / diagonal),
            )[0]
            for target in centred.T
        ]
        scores: Array = view @ np.column_stack(solutions)
        scores -= scores.mean(axis=1, keepdims=True)
        return scores
