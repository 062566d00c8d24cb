"""Trains new voters: a trial on most of the posts, to calibrate and to score, then on all."""

import logging
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from monitor.errors import MonitorError
from monitor.records import LABELS
from monitor.sentiment.vote.modelfile import Model
from monitor.training.calibration import calibrate, with_neutral_blank
from monitor.training.examples import Examples
from monitor.training.lexicon import valence_columns, valences, with_negations
from monitor.training.matrix import Presence, balanced
from monitor.training.voters import Lesson, fit_voters

MIN_PER_LABEL = 10  # different texts
MAX_FEATURES = 150_000

log = logging.getLogger(__name__)


class Trained(NamedTuple):
    model: Model
    trial: Model  # trained the same way, without the held-out posts
    held_out: Examples


def train(examples: Examples, seed: int = 0) -> Trained:
    if len(counts := examples.counts()) < 2:
        raise MonitorError(f"every row is {min(counts)}: training needs at least two labels")
    for label in np.unique(examples.labels):
        different = len(set(examples.take(np.flatnonzero(examples.labels == label)).texts))
        if different < MIN_PER_LABEL:
            raise MonitorError(
                f"too few rows: {LABELS[label]} has {different} different texts, and each label "
                f"needs {MIN_PER_LABEL}; with so few, adapt a model with --base default"
            )
    rest, held_out = examples.split(seed)
    log.info("a trial on %s posts, holding out %s", f"{len(rest):,}", f"{len(held_out):,}")
    trial = _fit(rest, seed)
    log.info("training on all %s posts", f"{len(examples):,}")
    calibration = calibrate(trial, held_out).calibration
    return Trained(replace(_fit(examples, seed), calibration=calibration), trial, held_out)


def _fit(examples: Examples, seed: int) -> Model:
    lexicon = list(with_negations(valences()))
    posts = Presence.of(examples.texts, lexicon)
    counts = posts.counts()
    if not counts.any():
        raise MonitorError("the texts hold no words: check the text column")
    # Commonest first, which also keeps the busiest rows together in the processor's cache.
    order = np.argsort(-counts, kind="stable")
    enough = counts[order] >= (2 if len(examples) > 1000 else 1)
    enough[MAX_FEATURES:] = False
    posts = posts.keep(order[(enough | (order < len(lexicon))) & posts.may_count()[order]])
    priors = valence_columns(posts.features, valences())
    lesson = Lesson(posts, examples.labels, balanced(examples.labels), priors, seed)
    return with_neutral_blank(fit_voters(repeat(lesson)))
