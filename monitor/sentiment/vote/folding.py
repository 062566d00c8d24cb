"""Turns trained linear classifiers into margins over features, and stacks them into a Model."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from nltk import NaiveBayesClassifier
from nltk.classify import SklearnClassifier
from scipy.sparse import issparse
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.svm import SVC, NuSVC

from monitor.errors import MonitorError
from monitor.records import LABELS
from monitor.sentiment.compiling import Array
from monitor.sentiment.labels import parse_label
from monitor.sentiment.vote.modelfile import PAIRS, Model

# Scores for the three labels, times this, are margins. Margins times TO_SCORES are scores again.
TO_MARGINS = np.array([[(at == a) - (at == b) for a, b in PAIRS] for at in range(3)], float)
TO_SCORES = TO_MARGINS.T / 3
_NEVER = -1000.0  # the score of a label that a two-class voter does not have


class Linear(NamedTuple):
    """A voter's three margins for a post are `bias` plus the `weights` rows of its features."""

    weights: Array
    bias: Array


def fold_estimator(estimator: Any, labels: Sequence[int]) -> Linear:
    """Folds a fitted scikit-learn classifier. `labels` places each of its classes in LABELS."""
    if isinstance(estimator, BernoulliNB):
        absent = np.log1p(-np.exp(estimator.feature_log_prob_))
        weights = estimator.feature_log_prob_ - absent
        return _from_scores(weights, estimator.class_log_prior_ + absent.sum(axis=1), labels)
    if isinstance(estimator, MultinomialNB | ComplementNB):
        prior = estimator.class_log_prior_ * isinstance(estimator, MultinomialNB)
        return _from_scores(estimator.feature_log_prob_, prior, labels)
    if (weights := getattr(estimator, "coef_", None)) is None:
        raise MonitorError(
            f"{type(estimator).__name__} cannot be saved, as it is not linear: "
            "use naive Bayes, a linear model, or an SVM with kernel='linear'"
        )
    weights = np.atleast_2d(weights.toarray() if issparse(weights) else weights)
    bias = np.broadcast_to(estimator.intercept_, len(weights))
    if len(labels) == 2:
        return _from_scores(np.vstack([-weights, weights]) / 2, np.append(-bias, bias) / 2, labels)
    if isinstance(estimator, SVC | NuSVC):  # one row for each pair of its classes
        theirs = [(labels[a], labels[b]) for a, b in PAIRS]
        order = np.array(
            [[(pair == (a, b)) - (pair == (b, a)) for a, b in PAIRS] for pair in theirs]
        )
        return Linear(weights.T @ order, bias @ order)
    return _from_scores(weights, bias, labels)


def fold_naive_bayes(voter: NaiveBayesClassifier, features: Sequence[Any]) -> Linear:
    """Folds NLTK's classifier. Absence counts only if it was trained on False values."""
    labels = sorted(voter.labels(), reverse=True)  # the order in which it settles a dead heat
    present, absent = np.zeros((2, len(labels), len(features)))
    for column, feature in enumerate(features):
        chances = [voter._feature_probdist[label, feature] for label in labels]
        present[:, column] = [chance.logprob(True) for chance in chances]
        if any(False in chance.samples() for chance in chances):
            absent[:, column] = [chance.logprob(False) for chance in chances]
    bias = absent.sum(axis=1) + [voter._label_probdist.logprob(label) for label in labels]
    return _from_scores((present - absent) * np.log(2), bias * np.log(2), _places(labels))


def fold_voter(voter: Any, name: str) -> Model:
    """An NLTK-style classifier that was trained on `find_features`, as a vote of one."""
    if isinstance(voter, NaiveBayesClassifier):
        features = list(dict.fromkeys(feature for _, feature in voter._feature_probdist))
        linear = fold_naive_bayes(voter, features)
    elif isinstance(voter, SklearnClassifier):
        features = voter._vectorizer.feature_names_
        linear = fold_estimator(voter._clf, _places(voter.labels()))
    else:
        raise MonitorError(
            f"{type(voter).__name__} cannot be saved: "
            "use NLTK's NaiveBayesClassifier, or a SklearnClassifier of a linear model"
        )
    if not (rows := [row for row, feature in enumerate(features) if _can_be_found(feature)]):
        raise MonitorError("the voters know no feature of find_features: train them on its output")
    return Model(
        [LABELS[place] for place in sorted(_places(voter.labels()))],
        [name],
        "\n".join(features[row] for row in rows),
        linear.weights[rows].astype(np.float32),
        np.outer([1, 1, 0], linear.bias).astype(np.float32),
        mean_of_scores(1),
    )


def unite(models: Sequence[Model]) -> Model:
    """One vote of all their voters, not calibrated."""
    if any(model.labels != models[0].labels for model in models):
        raise MonitorError("the voters have different labels: train them on the same ones")
    known = dict.fromkeys(feature for model in models for feature in model.features)
    rows = {feature: row for row, feature in enumerate(known)}
    weights = [np.zeros((len(rows), model.weights.shape[1]), np.float32) for model in models]
    for wider, model in zip(weights, models, strict=True):
        wider[[rows[feature] for feature in model.features]] = model.weights
    names, seen = [], Counter[str]()
    for name in (name for model in models for name in model.voters):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return Model(
        models[0].labels,
        names,
        "\n".join(rows),
        np.hstack(weights),
        np.hstack([model.biases for model in models]),
        mean_of_scores(len(names)),
    )


def mean_of_scores(voters: int) -> Array:
    """The calibration for when there are no held-out posts to fit one on."""
    pooled = np.tile(TO_SCORES.T / voters, voters)
    return np.hstack([pooled, np.zeros((3, 3 * voters + 1))]).astype(np.float32)


def _from_scores(weights: Array, bias: Array, labels: Sequence[int]) -> Linear:
    """From a row of weights and a bias for each class."""
    if len(labels) == 2:  # only their difference may reach the margins against the third
        weights, bias = weights - weights.mean(axis=0), bias - bias.mean()
    scores = np.full(3, _NEVER)
    scores[list(labels)] = bias - 1e-6 * np.arange(len(labels))  # a dead heat goes to the first
    return Linear(weights.T @ TO_MARGINS[list(labels)], scores @ TO_MARGINS)


def _places(labels: Sequence[object]) -> list[int]:
    places = [parse_label(label) for label in labels]
    known = [place for place in places if place is not None]
    if len(set(known)) < max(len(labels), 2):
        raise MonitorError(
            f"the labels {sorted(map(str, labels))} cannot be saved: "
            "use two or all of negative, neutral and positive"
        )
    return known


def _can_be_found(name: object) -> bool:
    return isinstance(name, str) and bool(name) and "\n" not in name
