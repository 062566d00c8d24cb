"""The textbook recipe: the presence of 3,000 words in NLTK's movie reviews, in two classes."""

import random
from collections import Counter
from typing import NamedTuple

import numpy as np
from nltk import NaiveBayesClassifier
from nltk.classify import SklearnClassifier
from nltk.corpus import movie_reviews
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.svm import LinearSVC, NuSVC

from monitor.errors import MonitorError
from monitor.sentiment.labels import parse_label
from monitor.sentiment.text.features import find_features
from monitor.sentiment.vote.folding import fold_voter, unite
from monitor.sentiment.vote.modelfile import Model
from monitor.training.examples import Examples
from monitor.training.progress import steps

WORDS = 3000
HELD_OUT = 0.05  # 100 of the 2,000 reviews
INFORMATIVE = 15


class Classic(NamedTuple):
    model: Model
    held_out: Examples
    informative: list[
        tuple[str, str, float]
    ]  # a word, its label, and how much likelier it is there


def train_classic(seed: int) -> Classic:
    reviews = _read_reviews()
    random.Random(seed).shuffle(reviews)
    cut = round(len(reviews) * HELD_OUT)
    found = [(find_features(text), label) for text, label in reviews[cut:]]
    counts = Counter(name for features, _ in found for name in features if " " not in name)
    words = [word for word, _ in counts.most_common(WORDS)]
    present = [
        ({word: True for word in words if word in features}, label) for features, label in found
    ]

    absent = dict.fromkeys(words, False)
    bayes = NaiveBayesClassifier.train((absent | features, label) for features, label in present)
    voters = {"NaiveBayesClassifier": bayes}
    estimators = [
        MultinomialNB(),
        BernoulliNB(),
        LogisticRegression(max_iter=1000),
        SGDClassifier(random_state=seed),
        LinearSVC(random_state=seed, max_iter=10_000),
        NuSVC(kernel="linear"),
    ]
    for estimator in steps(estimators, lambda estimator: f"fitting {type(estimator).__name__}"):
        # Dense, since several of these refuse the 64-bit indices of NLTK's sparse matrices.
        voter = SklearnClassifier(estimator, sparse=False).train(present)
        voters[type(estimator).__name__] = voter

    texts, labels = zip(*reviews[:cut], strict=True)
    return Classic(
        unite([fold_voter(voter, name) for name, voter in voters.items()]),
        Examples(list(texts), np.array([parse_label(label) for label in labels])),
        [_odds(bayes, *feature) for feature in bayes.most_informative_features(INFORMATIVE)],
    )


def _read_reviews() -> list[tuple[str, str]]:
    try:
        return [
            (movie_reviews.raw(name), label)
            for folder, label in (("neg", "negative"), ("pos", "positive"))
            for name in movie_reviews.fileids(folder)
        ]
    except LookupError:
        raise MonitorError(
            "NLTK's movie_reviews corpus is not installed: run "
            "`python -m nltk.downloader movie_reviews`, or point NLTK_DATA at a copy"
        ) from None


def _odds(bayes: NaiveBayesClassifier, word: str, present: bool) -> tuple[str, str, float]:
    (low, _), (high, label) = sorted(
        (bayes._feature_probdist[label, word].prob(present), label) for label in bayes.labels()
    )
    return word if present else f"no {word}", label, high / low
