"""The compiled loops that take features to a verdict. `modelfile` checks their matrices."""

import numpy as np

from monitor.sentiment.compiling import Array, kernel

_ROW_BITS = 0xFFFFFF  # a slot holds a row's number, under the top of its feature's key
_MAX_PROBES = 500
_ONE, _TWO = np.uint64(1), np.uint64(2)  # an unsigned index needs no check for being negative


@kernel
def _home(slots: Array, key: int) -> int:
    return key >> 36 & len(slots) - 1


@kernel
def _fits(slot: int, key: int) -> bool:
    return (slot == 0) | ((slot ^ key) & ~_ROW_BITS == 0)


@kernel
def _slot(slots: Array, key: int) -> int:
    """The slot that holds the key, or else the free one where it would go."""
    at = _home(slots, key)
    for _ in range(_MAX_PROBES):
        if _fits(slots[at], key):
            break
        at = at + 1 & len(slots) - 1
    return at


@kernel
def index(keys: Array, slots: Array) -> None:
    """Fills a hash table, whose size is a power of two, with the row of each key."""
    for row in range(len(keys)):
        slots[_slot(slots, keys[row])] = keys[row] & ~_ROW_BITS | row + 1


@kernel
def look_up(keys: Array, slots: Array, first_tries: Array) -> None:
    """Replaces each key with 1 + its row, or with 0 if it is unknown."""
    for start in range(0, len(keys), len(first_tries)):
        some = keys[start : start + len(first_tries)]
        # With no branch in this loop, the processor waits for many slots at once.
        for place in range(len(some)):
            first_tries[place] = slots[_home(slots, some[place])]
        for place in range(len(some)):
            found = first_tries[place]
            if not _fits(found, some[place]):
                found = slots[_slot(slots, some[place])]
            some[place] = found & _ROW_BITS


@kernel
def weigh(rows: Array, weights: Array, biases: Array, seen: Array, margins: Array) -> int:
    """Sums the weights of what `look_up` found, each once, and leaves their rows first in `rows`.

    `seen` needs a clear bit for each row.
    """
    known = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[known] = row - 1
        known += (row > 0) & (seen[row >> 3] >> (row & 7) & 1 == 0)
        seen[row >> 3] |= 1 << (row & 7)
    seen[0] = 0
    for place in range(known):
        seen[rows[place] + 1 >> 3] = 0
    length = np.sqrt(known + 1.0)
    for column in range(len(margins)):
        usual = biases[1, column] + biases[2, column] * length
        margins[column] = usual if known else biases[0, column]
    for voter in range(len(margins) // 3):
        at = np.uint64(3 * voter)
        first, second, third = margins[at], margins[at + _ONE], margins[at + _TWO]
        for place in range(known):
            row = np.uint64(rows[place])
            first += weights[row, at]
            second += weights[row, at + _ONE]
            third += weights[row, at + _TWO]
        margins[at], margins[at + _ONE], margins[at + _TWO] = first, second, third
    return known


@kernel
def elect(tally: Array, scores: Array) -> int:
    """The most-voted label. The scores settle a tie."""
    best = 0
    for label in range(1, len(tally)):
        tied = tally[label] == tally[best]
        if tally[label] > tally[best] or (tied and scores[label] > scores[best]):
            best = label
    return best


@kernel
def decide(
    margins: Array, known: int, calibration: Array, votes: Array, tally: Array, chances: Array
) -> int:
    """Fills in each voter's vote, their tally and the probabilities, and gives the winner."""
    for label in range(3):
        tally[label] = 0
    for voter in range(len(votes)):
        # Its margins are negative over neutral, negative over positive, neutral over positive.
        first, second, third = margins[3 * voter], margins[3 * voter + 1], margins[3 * voter + 2]
        votes[voter] = ((first < 0) & (third >= 0)) + 2 * ((second < 0) & (third < 0))
        tally[votes[voter]] += 1
    damping = 1 / np.sqrt(known + 1.0)
    for label in range(3):
        whole, damped = 0.0, 0.0
        for column in range(len(margins)):
            whole += margins[column] * calibration[label, column]
            damped += margins[column] * calibration[label, len(margins) + column]
        chances[label] = whole + damped * damping + calibration[label, -1]
    top, total = max(chances[0], chances[1], chances[2]), 0.0
    for label in range(3):
        chances[label] = np.exp(chances[label] - top)
        total += chances[label]
    for label in range(3):
        chances[label] /= total
    return elect(tally, chances)


@kernel
def judge(
    keys: Array, ends: Array, slots: Array, first_tries: Array, weights: Array, biases: Array,
    seen: Array, margins: Array, calibration: Array, tally: Array, votes: Array, chances: Array,
    labels: Array, shares: Array,
) -> None:  # fmt: skip
    """Weighs and decides each post in turn, so that a batch lets go of the GIL once."""
    look_up(keys, slots, first_tries)
    start = 0
    for post in range(len(ends)):
        known = weigh(keys[start : ends[post]], weights, biases, seen, margins)
        labels[post] = decide(margins, known, calibration, votes[post], tally, chances[post])
        shares[post] = tally[labels[post]] / votes.shape[1]
        start = ends[post]
