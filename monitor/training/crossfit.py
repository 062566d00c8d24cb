"""Judges each labelled post with a model that was adapted without it."""

import numpy as np
from xxhash import xxh3_64_intdigest

from monitor.sentiment.compiling import Array
from monitor.sentiment.vote.ensemble import Ensemble
from monitor.sentiment.vote.modelfile import Model
from monitor.training.adaptation import adapt
from monitor.training.examples import Examples

FOLDS = 5


def cross_fit(base: Model, examples: Examples, seed: int) -> tuple[Array, Array]:
    """The label and the score of each. Copies of a text are held out together."""
    texts = sorted(set(examples.texts), key=lambda text: xxh3_64_intdigest(text.encode(), seed))
    fold_of = {text: place % FOLDS for place, text in enumerate(texts)}
    folds = np.array([fold_of[text] for text in examples.texts])
    labels, scores = np.zeros(len(examples), dtype=int), np.zeros(len(examples))
    for fold in range(FOLDS):
        rest, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        verdicts = Ensemble(adapt(base, examples.take(rest))).judge(examples.take(held_out).texts)
        labels[held_out], scores[held_out] = verdicts.labels, verdicts.scores
    return labels, scores
