"""Gives a word its plain sense back where an idiom undoes its negation, as in `no doubt good`.

There the scanner finds `¬good` and also `¬ ¬good`, which is made to weigh `good` less `¬good`.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from monitor.sentiment.text.spelling import NEGATED, UNDONE
from monitor.sentiment.vote.modelfile import Model
from monitor.training.matrix import Presence

PREFIX = f"{UNDONE} {NEGATED}"
WORDS = 4000  # those that negation changes most


def without_undoing(posts: Presence) -> Presence:
    """The same posts as if their idioms had negated nothing, to train on."""
    column = {feature: at for at, feature in enumerate(posts.features)}
    moves = [
        (at, column[name], step)
        for feature, at in column.items()
        if (word := feature.removeprefix(PREFIX)) != feature
        for name, step in ((feature, -1), (NEGATED + word, -1), (word, 1))
        if name in column
    ]
    sources, ends, steps = zip(*moves, strict=True)
    change = csr_array((steps, (sources, ends)), (len(column), len(column)), np.float32)
    return Presence(posts.features, (posts.matrix + posts.matrix @ change).sign())


def with_undoing(model: Model) -> Model:
    row = {feature: at for at, feature in enumerate(model.features)}
    words = [word for word in row if word.isalpha()]
    padded = np.pad(model.weights, ((0, 1), (0, 0)))  # an unknown feature weighs nothing
    plain, negated = (padded[[row.get(mark + w, -1) for w in words]] for mark in ("", NEGATED))
    most = np.argsort(-np.abs(plain - negated).sum(axis=1), kind="stable")[:WORDS]
    return replace(
        model,
        vocabulary="\n".join([*row, *(PREFIX + words[at] for at in most)]),
        weights=np.vstack([model.weights, (plain - negated)[most]]),
    )
