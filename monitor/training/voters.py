"""The seven voters. Each sees the features its own way, or their agreement would say nothing.

A view is a matrix from features to a voter's inputs. It is linear, so it folds away after training.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from nltk import ELEProbDist, FreqDist, NaiveBayesClassifier
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.svm import LinearSVC, NuSVC

from monitor.errors import MonitorError
from monitor.records import LABELS
from monitor.sentiment.compiling import Array
from monitor.sentiment.vote.folding import fold_estimator, fold_naive_bayes, mean_of_scores
from monitor.sentiment.vote.modelfile import Model
from monitor.training.lexicon import piece_columns
from monitor.training.matrix import TYPICAL, Presence, normalised
from monitor.training.progress import steps

NUSVC_ROWS = 9000  # its cost is at least quadratic


@dataclass(frozen=True)
class Lesson:
    posts: Presence
    labels: Array
    weights: Array  # with the same total for each label
    priors: Array  # for each feature, amounts of 0 or more that are known to go with some label
    seed: int
    importance: Array | None = None  # of each feature, if more is known than the labels tell
    freedom: float = 1.0  # how far a feature's weight may stray from what the priors give it

    @cached_property
    def counts(self) -> Array:
        """The weight of the posts that have each feature, for each label that occurs."""
        by_label = self.labels[:, None] == np.unique(self.labels)
        counts: Array = self.posts.matrix.T @ (by_label * self.weights[:, None])
        return counts

    @cached_property
    def seen(self) -> Array:
        return self.posts.counts() > 0

    def telling(self, share: float) -> Array:
        """Marks this share of the features, and at least 1,000: those that matter most."""
        expected = np.outer(self.counts.sum(axis=1), self.counts.sum(axis=0)) / self.counts.sum()
        unevenness = ((self.counts - expected) ** 2 / (expected + 1)).sum(axis=1)
        importance = unevenness if self.importance is None else self.importance
        ranks = np.argsort(np.argsort(-importance * self.seen, kind="stable"))
        telling: Array = self.seen & (ranks < max(1000, share * self.seen.sum()))
        return telling


def _naive_bayes(lesson: Lesson) -> tuple[csr_array, Any]:
    """Built from counts, which is what its own `train` would take minutes to gather.

    An input with an amount, such as a prior, counts as that many sightings of a feature.
    """
    view = _view(lesson.freedom**0.5 * lesson.telling(0.1), lesson.priors)
    labels, by_input = [LABELS[label] for label in np.unique(lesson.labels)], view.T @ lesson.counts
    # It ignores absent features, so a label with longer posts must count as having more of them.
    totals = by_input.sum(axis=0)
    chances = {
        (label, feature): ELEProbDist(FreqDist({True: count, None: total - count}), bins=2)
        for feature, counts in enumerate(by_input.tolist())
        for label, count, total in zip(labels, counts, totals, strict=True)
    }
    return view, NaiveBayesClassifier(ELEProbDist(FreqDist(labels)), chances)


def _multinomial(lesson: Lesson) -> tuple[csr_array, Any]:
    return _fit(MultinomialNB(), lesson, _view(lesson.freedom * lesson.telling(0.2), lesson.priors))


def _bernoulli(lesson: Lesson) -> tuple[csr_array, Any]:
    """Its inputs are yes or no, so it cannot take the priors. Smoothing holds it back instead."""
    return _fit(BernoulliNB(alpha=lesson.freedom**-0.6), lesson, _view(lesson.telling(0.15)))


def _logistic(lesson: Lesson) -> tuple[csr_array, Any]:
    estimator = LogisticRegression(C=0.1, max_iter=300)
    return _fit(estimator, lesson, _view(lesson.freedom * lesson.seen, lesson.priors))


def _descent(lesson: Lesson) -> tuple[csr_array, Any]:
    """The only one to see the pieces of words."""
    posts = len(lesson.labels)
    estimator = SGDClassifier(
        "modified_huber", alpha=min(60 / posts, 0.05), max_iter=max(8, 50_000 // posts), tol=None,
        average=posts, random_state=lesson.seed,
    )  # fmt: skip
    pieces = piece_columns(lesson.posts.features)
    view = _view(
        0.7 * lesson.freedom * lesson.seen, 0.5 * lesson.priors, 0.4 * lesson.freedom * pieces
    )
    return _fit(estimator, lesson, view)


def _linear_svc(lesson: Lesson) -> tuple[csr_array, Any]:
    """Scales each feature by how far naive Bayes finds it to lean."""
    chances = np.log(lesson.counts + 2) - np.log((lesson.counts + 2).sum(axis=0))
    view = _view(lesson.freedom * np.sqrt(np.ptp(chances, axis=1)), lesson.priors)
    return _fit(LinearSVC(C=0.02, random_state=lesson.seed), lesson, view)


def _nu_svc(lesson: Lesson) -> tuple[csr_array, Any]:
    """Fitted on a sample with as many posts of each label."""
    chance = np.random.default_rng(lesson.seed)
    groups = [np.flatnonzero(lesson.labels == label) for label in np.unique(lesson.labels)]
    size = min(NUSVC_ROWS // len(groups), *map(len, groups))
    sample = np.concatenate([chance.choice(group, size, replace=False) for group in groups])
    view = _view(lesson.freedom * lesson.telling(0.05), 0.5 * lesson.priors)
    estimator = NuSVC(kernel="linear", nu=0.6, max_iter=100 * len(sample) + 1000)
    try:
        return view, estimator.fit(
            _inputs(normalised(lesson.posts.matrix[sample]), view), lesson.labels[sample]
        )
    except ValueError:
        raise MonitorError(
            "the texts do not tell the labels apart: check the text column"
        ) from None


VOTERS: dict[str, Callable[[Lesson], tuple[csr_array, Any]]] = {
    "NaiveBayesClassifier": _naive_bayes,
    "MultinomialNB": _multinomial,
    "BernoulliNB": _bernoulli,
    "LogisticRegression": _logistic,
    "SGDClassifier": _descent,
    "LinearSVC": _linear_svc,
    "NuSVC": _nu_svc,
}


def fit_voters(lessons: Iterator[Lesson]) -> Model:
    """The seven voters, each from the next lesson, folded but not yet calibrated."""
    weights, biases = [], []
    for name in steps(list(VOTERS), "fitting {}".format):
        lesson = next(lessons)
        labels = np.unique(lesson.labels).tolist()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            view, voter = VOTERS[name](lesson)
        if isinstance(voter, NaiveBayesClassifier):
            linear = fold_naive_bayes(voter, range(view.shape[1]))
        else:
            linear = fold_estimator(voter, labels)
        weights.append(view @ linear.weights)
        # Scaling a post's inputs down by its length is the same as scaling the bias up.
        grows = not isinstance(voter, NaiveBayesClassifier | MultinomialNB | BernoulliNB)
        biases.append(np.outer([1, not grows, grows / TYPICAL], linear.bias))
    return Model(
        [LABELS[label] for label in labels],
        list(VOTERS),
        "\n".join(lesson.posts.features),
        np.hstack(weights, dtype=np.float32),
        np.hstack(biases, dtype=np.float32),
        mean_of_scores(len(VOTERS)),
    )


def _view(scales: Array, *shared: Array | csr_array) -> csr_array:
    """An input for each feature whose scale is not 0, then inputs that features share."""
    own = diags_array(scales.astype(np.float32), format="csc")[:, np.flatnonzero(scales)]
    return hstack([own, *map(csr_array, shared)], format="csr", dtype=np.float32)


def _inputs(posts: csr_array, view: csr_array) -> csr_array:
    inputs = posts @ view
    # liblinear, libsvm and SGD take only 32-bit indices.
    inputs.indices, inputs.indptr = inputs.indices.astype(np.int32), inputs.indptr.astype(np.int32)
    return inputs


def _fit(estimator: Any, lesson: Lesson, view: csr_array) -> tuple[csr_array, Any]:
    counted = isinstance(estimator, MultinomialNB | BernoulliNB)
    inputs = _inputs(lesson.posts.matrix if counted else normalised(lesson.posts.matrix), view)
    return view, estimator.fit(inputs, lesson.labels, sample_weight=lesson.weights)
