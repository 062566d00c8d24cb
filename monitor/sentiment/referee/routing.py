"""Sends each post to a model that can read its language."""

from collections.abc import Sequence

import numpy as np

from monitor.languages import is_among
from monitor.records import AND, Judge, Verdicts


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
        places = np.flatnonzero(~is_other), np.flatnonzero(is_other)
        parts = [
            judge.judge([texts[at] for at in own], [languages[at] for at in own])
            for judge, own in zip((self._usual, self._other), places, strict=True)
        ]
        back = np.concatenate(places).argsort()
        labels, confidence, chances, models = (
            np.concatenate(column)[back] for column in zip(*parts, strict=True)
        )
        return Verdicts(labels, confidence, chances, models.tolist())
