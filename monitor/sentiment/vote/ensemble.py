"""The folded voters as the pipeline uses them, without NLTK or scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from monitor.records import LABELS, Verdicts
from monitor.sentiment.vote.modelfile import Model, read_model

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from monitor.sentiment.vote.scorer import Scorer


class Explanation(NamedTuple):
    votes: dict[str, str]  # each voter's label
    words: list[tuple[str, float]]  # heaviest first; above 0 leans positive, below 0 negative


class Ensemble:
    """A `Judge`. Numba loads with the first verdict, so that it can overlap other start-up work."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name = model.name

    @cached_property
    def scorer(self) -> Scorer:
        from monitor.sentiment.vote.scorer import Scorer

        return Scorer(self.model)

    def judge(self, texts: Sequence[str], languages: Sequence[str] = ()) -> Verdicts:
        _, probabilities, labels, confidence = self.scorer.score_texts(texts)
        return Verdicts(labels, confidence, probabilities, [self.name] * len(texts))

    def explain(self, text: str, limit: int = 5) -> Explanation:
        """Each voter's vote, and the words and pairs that moved the score most."""
        from monitor.sentiment.text.features import find_features

        ballot = self.scorer.score_features(find_features(text))
        votes = zip(self.model.voters, ballot.votes, strict=True)
        leanings = self.leanings(ballot.rows, len(ballot.rows))
        heaviest = np.argsort(-abs(leanings), kind="stable")[:limit]
        return Explanation(
            {voter: LABELS[vote] for voter, vote in votes},
            [(self.features[ballot.rows[at]], round(float(leanings[at]), 2)) for at in heaviest],
        )

    def leanings(self, rows: NDArray[np.int64], known: int) -> NDArray[np.float64]:
        """What these rows add to the log odds of positive over negative, among `known` features."""
        negative, _, positive = self.model.calibration.astype(float)
        whole, damped = np.split((positive - negative)[:-1], 2)
        leanings: NDArray[np.float64] = self.model.weights[rows] @ (
            whole + damped / (known + 1) ** 0.5
        )
        return leanings

    @cached_property
    def features(self) -> list[str]:
        return self.model.features


def load_ensemble(path: Path | None = None) -> Ensemble:
    """Reads and checks a model file, or the shipped model."""
    return Ensemble(read_model(path))
