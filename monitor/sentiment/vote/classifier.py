"""The vote as an NLTK classifier: over any voters, or over those of a model file."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from nltk.classify import ClassifierI, SklearnClassifier
from nltk.probability import DictionaryProbDist
from sklearn.svm import SVC, NuSVC

from monitor.records import LABELS
from monitor.sentiment.compiling import Array
from monitor.sentiment.text.features import find_features
from monitor.sentiment.vote.ensemble import Ensemble, load_ensemble
from monitor.sentiment.vote.folding import TO_SCORES, fold_voter, mean_of_scores, unite
from monitor.sentiment.vote.kernels import elect
from monitor.sentiment.vote.modelfile import Model, write_model
from monitor.sentiment.vote.scorer import Ballot

Featureset = Mapping[str, Any]


class Results(NamedTuple):
    """The vote on a batch, with one item per post."""

    labels: list[Any]
    confidences: list[float]


class VoteClassifier(ClassifierI):  # type: ignore[misc]
    """One vote for each NLTK-style classifier. Their scores settle a tie."""

    def __init__(self, *voters: Any) -> None:
        if not voters or not all(hasattr(voter, "classify") for voter in voters):
            raise TypeError("give one or more classifiers, as in VoteClassifier(a, b, c)")
        self.voters = voters

    def labels(self) -> list[Any]:
        return list(dict.fromkeys(label for voter in self.voters for label in voter.labels()))

    def classify(self, featureset: Featureset) -> Any:
        return self._vote([featureset]).labels[0]

    def confidence(self, featureset: Featureset) -> float:
        """The share of votes cast for the winning label."""
        return self._vote([featureset]).confidences[0]

    def classify_many(self, featuresets: Iterable[Featureset]) -> list[Any]:
        return self._vote(list(featuresets)).labels

    def confidence_many(self, featuresets: Iterable[Featureset]) -> list[float]:
        return self._vote(list(featuresets)).confidences

    def classify_texts(self, texts: Iterable[str]) -> Results:
        """Labels and confidences straight from texts: for a loaded model, the fastest way."""
        return self._vote([find_features(text) for text in _listed(texts)])

    def _vote(self, featuresets: Sequence[Featureset]) -> Results:
        results = Results([], [])
        if not featuresets:
            return results
        votes = [
            voter.classify_many(featuresets)
            if hasattr(voter, "classify_many")
            else map(voter.classify, featuresets)
            for voter in self.voters
        ]
        for featureset, *cast in zip(featuresets, *votes, strict=True):
            tally = Counter(cast)
            # With no scores to go by, a tie falls to neutral, and never to the first voter.
            labels = sorted(tally, key=lambda label: (label != "neutral", str(label)))
            counts, scores = [tally[label] for label in labels], np.zeros(len(labels))
            if counts.count(max(counts)) > 1:
                scores += sum(_scores(voter, featureset, labels) for voter in self.voters)
            winner = labels[elect(np.array(counts), scores)]
            results.labels.append(winner.item() if isinstance(winner, np.generic) else winner)
            results.confidences.append(tally[winner] / len(cast))
        return results


class FoldedVote(VoteClassifier):
    """A model file's voters, which all vote in one pass over the features."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble
        super().__init__(*(FoldedVoter(self, at) for at in range(len(ensemble.model.voters))))

    def labels(self) -> list[str]:
        return list(self.ensemble.model.labels)

    def prob_classify(self, featureset: Featureset) -> DictionaryProbDist:
        """The calibrated probability of each label."""
        chances = self.ballot(featureset).probabilities.tolist()
        return DictionaryProbDist({label: chances[LABELS.index(label)] for label in self.labels()})

    def classify_texts(self, texts: Iterable[str]) -> Results:
        ballots = self.ensemble.scorer.score_texts(_listed(texts))
        labels = np.array(LABELS, object)[ballots.labels]
        return Results(labels.tolist(), ballots.confidence.tolist())

    def ballot(self, featureset: Featureset) -> Ballot:
        if isinstance(featureset, str):
            raise TypeError("expected features, not text: pass find_features(text)")
        if not all(featureset.values()):
            featureset = {name: True for name, present in featureset.items() if present}
        return self.ensemble.scorer.score_features(featureset)

    def _vote(self, featuresets: Sequence[Featureset]) -> Results:
        results = Results([], [])
        for ballot in map(self.ballot, featuresets):
            results.labels.append(LABELS[ballot.label])
            results.confidences.append(ballot.confidence)
        return results


class FoldedVoter(ClassifierI):  # type: ignore[misc]
    """One of a model file's voters, to ask alone or to seat in another VoteClassifier."""

    def __init__(self, vote: FoldedVote, place: int) -> None:
        self.name = vote.ensemble.model.voters[place]
        self._vote, self._place, self._columns = vote, place, slice(3 * place, 3 * place + 3)

    def labels(self) -> list[str]:
        return self._vote.labels()

    def classify(self, featureset: Featureset) -> str:
        return LABELS[int(self._vote.ballot(featureset).votes[self._place])]

    def scores(self, featureset: Featureset) -> dict[str, float]:
        scores = self._vote.ballot(featureset).margins[self._columns] @ TO_SCORES
        return dict(zip(LABELS, scores, strict=True))

    def alone(self) -> Model:
        model = self._vote.ensemble.model
        return replace(
            model,
            voters=[self.name],
            weights=model.weights[:, self._columns],
            biases=model.biases[:, self._columns],
            calibration=mean_of_scores(1),
        )


def load_model(path: str | PathLike[str] | None = None) -> FoldedVote:
    """The model in a file, or the shipped one. Raises MonitorError if it cannot be used."""
    return FoldedVote(load_ensemble(None if path is None else Path(path)))


def save_model(model: VoteClassifier, path: str | PathLike[str]) -> None:
    """Folds a vote of linear voters, trained on `find_features`, into a file for `--model`."""
    if isinstance(model, FoldedVote):
        return write_model(model.ensemble.model, Path(path))
    if not isinstance(model, VoteClassifier):
        raise TypeError("expected a VoteClassifier first, as in save_model(vote, 'my.pickle')")
    folded = [
        voter.alone()
        if isinstance(voter, FoldedVoter)
        else fold_voter(voter, type(getattr(voter, "_clf", voter)).__name__)
        for voter in model.voters
    ]
    return write_model(unite(folded), Path(path))


def _listed(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("expected several texts, not one: pass [text]")
    return list(texts)


def _scores(voter: Any, featureset: Featureset, labels: Sequence[Any]) -> Array:
    """How far a voter leans to each label, as the scores that it would have once folded."""
    if isinstance(voter, FoldedVoter):
        scores = voter.scores(featureset)
    elif isinstance(voter, SklearnClassifier) and hasattr(voter._clf, "decision_function"):
        scores = dict(zip(voter.labels(), _decision(voter, featureset), strict=False))
    else:
        try:
            chances = voter.prob_classify(featureset)
        except (NotImplementedError, AttributeError):
            return np.zeros(len(labels))
        scores = {label: np.log(max(chances.prob(label), 1e-300)) for label in chances.samples()}
    return np.array([scores.get(label, min(scores.values())) for label in labels])


def _decision(voter: SklearnClassifier, featureset: Featureset) -> Array:
    row, estimator = voter._vectorizer.transform([featureset]), voter._clf
    if isinstance(estimator, SVC | NuSVC) and len(voter.labels()) == 3:
        # decision_function would turn its three margins into counts of wins
        return np.ravel(estimator._decision_function(row) @ TO_SCORES)
    scores = np.ravel(estimator.decision_function(row))
    return np.append(-scores, scores) / 2 if len(scores) == 1 else scores
