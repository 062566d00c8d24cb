"""A second opinion from a transformer, asked only about the posts on which the voters disagree."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from monitor.errors import MonitorError
from monitor.records import Judge, Verdicts

if TYPE_CHECKING:
    from monitor.sentiment.referee.transformer import Transformer

SHIPPED = "referee"
VOTERS_WEIGHT = 0.2
# A probability, and the share of votes that stands for it on the scale of `min_confidence`.
# The middle point was chosen on development data: there 0.8 keeps more posts than it does of the
# vote alone, and a greater share of them are right.
PROBABILITIES = (1 / 3, 0.62, 1.0)
SHARES = (1 / 3, 0.8, 1.0)


class Referee:
    """A `Judge` that passes on unanimous verdicts and has a transformer settle the others."""

    def __init__(self, voters: Judge, transformer: Transformer, name: str) -> None:
        self.name = name
        self._voters = voters
        self._transformer = transformer

    def judge(self, texts: Sequence[str]) -> Verdicts:
        vote = self._voters.judge(texts)
        disputed = np.flatnonzero(vote.confidence < 1).tolist()
        opinion = self._transformer.probabilities([texts[i] for i in disputed])
        blend = VOTERS_WEIGHT * vote.probabilities[disputed] + (1 - VOTERS_WEIGHT) * opinion

        labels, confidence = vote.labels.copy(), vote.confidence.copy()
        probabilities = vote.probabilities.copy()
        labels[disputed] = blend.argmax(axis=1)
        confidence[disputed] = np.interp(blend.max(axis=1), PROBABILITIES, SHARES).round(3)
        probabilities[disputed] = blend
        models = list(vote.models)
        for i in disputed:
            models[i] = self.name
        return Verdicts(labels, confidence, probabilities, models)


def load_referee(voters: Judge, source: str | None = None) -> Judge:
    """Put a referee over `voters`: the shipped one, or `source`, a folder or a name on the hub."""
    try:
        from monitor.sentiment.referee.locating import find_model
        from monitor.sentiment.referee.transformer import Transformer
    except ImportError as error:
        raise MonitorError(
            f"The referee needs {error.name}. Install it with: "
            "pip install '.[referee]' in the project's folder"
        ) from error
    if source is None:
        return Referee(voters, Transformer(Path(str(files("monitor.models") / SHIPPED))), SHIPPED)
    folder, name = find_model(source)
    return Referee(voters, Transformer(folder), f"{SHIPPED}:{name}")
