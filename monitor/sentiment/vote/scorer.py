"""Runs a model's matrices through the kernels. Each call has its own buffers, for threads."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from monitor.sentiment.compiling import Array
from monitor.sentiment.text.features import MAX_CHARACTERS, keys_of_names, keys_of_texts
from monitor.sentiment.vote import kernels
from monitor.sentiment.vote.modelfile import Model

CHUNK_CHARACTERS = 700_000  # bounds the memory that a batch of any size takes


class Ballots(NamedTuple):
    """The vote on a batch, with one item per text. Labels and votes index LABELS."""

    votes: Array
    probabilities: Array
    labels: Array
    confidence: Array


class Ballot(NamedTuple):
    """The vote on one post, and the rows of its known features."""

    votes: Array
    probabilities: Array
    label: int
    confidence: float
    margins: Array
    rows: Array


class Scorer:
    def __init__(self, model: Model) -> None:
        self._rows, self._voters = len(model.weights), len(model.voters)
        self._slots = np.zeros(4 << self._rows.bit_length(), np.int64)
        kernels.index(keys_of_names(model.vocabulary), self._slots)
        self._tables = _frozen(model.weights), _frozen(model.biases)
        self._calibration = _frozen(model.calibration)

    def score_texts(self, texts: Sequence[str]) -> Ballots:
        lengths = list(map(len, texts))
        if len(texts) > 1 and (total := sum(lengths)) > CHUNK_CHARACTERS:
            step = max(1, len(texts) * CHUNK_CHARACTERS * 4 // (5 * total))
            parts = [self.score_texts(texts[at : at + step]) for at in range(0, len(texts), step)]
            return Ballots(*map(np.concatenate, zip(*parts, strict=True)))
        if max(lengths, default=0) > MAX_CHARACTERS:
            return self.score_texts([text[:MAX_CHARACTERS] for text in texts])
        ballots = Ballots(
            np.empty((len(texts), self._voters), np.int8),
            np.empty((len(texts), 3)),
            np.empty(len(texts), np.int64),
            np.empty(len(texts)),
        )
        keys, tally = keys_of_texts(texts, lengths), np.empty(3, np.int64)
        kernels.judge(*keys, *self._index(), *self._weighing(), self._calibration, tally, *ballots)
        return ballots

    def score_features(self, names: Collection[str]) -> Ballot:
        rows, weighing = keys_of_names("\n".join(names)), self._weighing()
        kernels.look_up(rows, *self._index())
        known, margins = kernels.weigh(rows, *weighing), weighing[-1]
        votes, tally, chances = np.empty(self._voters, np.int8), np.empty(3, np.int64), np.empty(3)
        label = kernels.decide(margins, known, self._calibration, votes, tally, chances)
        share = tally.item(label) / self._voters
        return Ballot(votes, chances, label, share, margins, rows[:known])

    def _index(self) -> tuple[Array, Array]:
        return self._slots, np.empty(256, np.int64)

    def _weighing(self) -> tuple[Array, Array, Array, Array]:
        seen = np.zeros(self._rows // 8 + 1, np.uint8)
        return *self._tables, seen, np.empty(3 * self._voters, np.float32)


def _frozen(matrix: Array) -> Array:
    """Numba compiles anew for each type and layout, so fresh matrices are made like stored ones."""
    view = np.ascontiguousarray(matrix, np.float32).view()
    view.flags.writeable = False
    return view
