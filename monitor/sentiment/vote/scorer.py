"""Runs a model's matrices through the kernels. Each call has its own buffers, for threads."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from monitor.sentiment.text.features import MAX_CHARACTERS, SPELLING, pack, scan_buffers, to_codes
from monitor.sentiment.vote import kernels
from monitor.sentiment.vote.kernels import Array
from monitor.sentiment.vote.modelfile import Model

CHUNK_CHARACTERS = 2_000_000  # bounds the memory that a batch of any size takes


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
        rows = len(model.weights)
        line = to_codes(model.vocabulary + "\n")
        ends = np.flatnonzero(line == ord("\n"))
        spans = np.column_stack([np.append(0, ends[:-1] + 1), ends]).astype(np.int32).ravel()
        slots = np.zeros(2 << rows.bit_length(), np.int64)
        kernels.index(line, spans, np.empty(len(line) + 1, np.int64), np.empty_like(ends), slots)
        self._tables = slots, _frozen(model.weights), _frozen(model.biases)
        self._calibration = _frozen(model.calibration)
        self._rows, self._voters = rows, len(model.voters)

    def score_texts(self, texts: Sequence[str]) -> Ballots:
        lengths = list(map(len, texts))
        if len(texts) > 1 and (total := sum(lengths)) > CHUNK_CHARACTERS:
            step = max(1, len(texts) * CHUNK_CHARACTERS // (2 * total))
            parts = [self.score_texts(texts[at : at + step]) for at in range(0, len(texts), step)]
            return Ballots(*map(np.concatenate, zip(*parts, strict=True)))
        if (longest := max(lengths, default=0)) > MAX_CHARACTERS:
            return self.score_texts([text[:MAX_CHARACTERS] for text in texts])
        ballots = Ballots(
            np.empty((len(texts), self._voters), np.int8),
            np.empty((len(texts), 3)),
            np.empty(len(texts), np.int64),
            np.empty(len(texts)),
        )
        kernels.judge(
            to_codes("".join(texts)),
            np.array(lengths, np.int64),
            *SPELLING,
            *scan_buffers(longest),
            *self._tables,
            *self._weigh_buffers(3 * longest, 2 * longest),
            self._calibration,
            np.empty(3, np.int64),
            *ballots,
        )
        return ballots

    def score_features(self, names: Collection[str]) -> Ballot:
        line, spans = pack(names)
        buffers = _, rows, _, margins = self._weigh_buffers(len(line), len(names))
        known = kernels.weigh(line, spans, *self._tables, *buffers)
        votes, tally, chances = np.empty(self._voters, np.int8), np.empty(3, np.int64), np.empty(3)
        label = kernels.decide(margins, known, self._calibration, votes, tally, chances)
        share = tally.item(label) / self._voters
        return Ballot(votes, chances, label, share, margins, rows[:known])

    def _weigh_buffers(self, characters: int, features: int) -> tuple[Array, Array, Array, Array]:
        return (
            np.empty(characters + 1, np.int64),
            np.empty(features, np.int64),
            np.zeros(self._rows // 8 + 1, np.uint8),
            np.empty(3 * self._voters, np.float32),
        )


def _frozen(matrix: Array) -> Array:
    """Numba compiles anew for each type and layout, so fresh matrices are made like stored ones."""
    view = np.ascontiguousarray(matrix, np.float32).view()
    view.flags.writeable = False
    return view
