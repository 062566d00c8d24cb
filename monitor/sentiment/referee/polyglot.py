"""The referee for many languages, and the judge that sends it what the usual one cannot read."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_64_hexdigest

from monitor.languages import is_among
from monitor.records import AND, Judge, Verdicts
from monitor.sentiment.referee.extra import require_extra

if TYPE_CHECKING:
    from monitor.sentiment.referee.transformer import Transformer

SHIPPED = "polyglot"
# A probability, and the share of votes that stands for it on the scale of `min_confidence`.
PROBABILITIES = (1 / 3, 0.62, 1.0)
SHARES = (1 / 3, 0.8, 1.0)


class Polyglot:
    """A `Judge` with no voters, since they cannot read its posts."""

    def __init__(self, transformer: Transformer) -> None:
        self.name = f"{SHIPPED}-{xxh3_64_hexdigest(transformer.digest())[:6]}"
        self._transformer = transformer

    def judge(self, texts: Sequence[str], languages: Sequence[str] = ()) -> Verdicts:
        chances = self._transformer.probabilities(texts)
        confidence = np.interp(chances.max(axis=1), PROBABILITIES, SHARES).round(3)
        return Verdicts(chances.argmax(axis=1), confidence, chances, [self.name] * len(texts))


class Router:
    """A `Judge`: `usual` scores the languages that it reads, and `other` scores the rest."""

    def __init__(self, usual: Judge, reads: str, other: Judge) -> None:
        self.name = f"{usual.name}{AND}{other.name}"
        self._usual, self._reads, self._other = usual, reads, other

    def judge(self, texts: Sequence[str], languages: Sequence[str] = ()) -> Verdicts:
        others = {each for each in set(languages) if not is_among(each, self._reads)}
        if not others:
            return self._usual.judge(texts, languages)
        is_other = np.array([language in others for language in languages])
        places = np.flatnonzero(~is_other).tolist(), np.flatnonzero(is_other).tolist()
        parts = [
            judge.judge([texts[at] for at in own], [languages[at] for at in own])
            for judge, own in zip((self._usual, self._other), places, strict=True)
        ]
        back = np.argsort(places[0] + places[1])
        labels, confidence, chances, models = (
            np.concatenate(column)[back] for column in zip(*parts, strict=True)
        )
        return Verdicts(labels, confidence, chances, models.tolist())


def load_polyglot(usual: Judge, reads: str) -> Judge:
    """Put the shipped polyglot beside `usual`, for the languages that are not among `reads`."""
    require_extra("Scoring other languages")
    from monitor.sentiment.referee.transformer import Transformer

    return Router(usual, reads, Polyglot(Transformer(Path(str(files("monitor.models") / SHIPPED)))))
