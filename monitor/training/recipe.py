"""`monitor train`: a trial on most of the posts, to calibrate and to score, then a fit to all."""

import logging
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from monitor.errors import MonitorError
from monitor.records import LABELS
from monitor.sentiment.vote.modelfile import Model
from monitor.training.adaptation import adapt
from monitor.training.calibration import calibrate, with_neutral_blank
from monitor.training.examples import Examples
from monitor.training.lexicon import valence_columns, valences, with_negations
from monitor.training.matrix import Presence, balanced
from monitor.training.voters import Lesson, fit_voters

MIN_PER_LABEL = 10  # different texts
HELD_OUT = 0.2
MAX_FEATURES = 150_000

log = logging.getLogger(__name__)


class Trained(NamedTuple):
    model: Model
    trial: Model  # trained the same way, without the held-out posts
    held_out: Examples


def train(examples: Examples, base: Model | None = None, seed: int = 0) -> Trained:
    """Trains new voters, or adapts those of `base`."""
    if base and (unknown := examples.counts().keys() - set(base.labels)):
        raise MonitorError(f"the base model has no label {min(unknown)}: train without --base")
    rest, held_out = _split(examples, seed)

    def fit(some: Examples) -> Model:
        return with_neutral_blank(adapt(base, some, seed) if base else _fit_afresh(some, seed))

    log.info("read %s", ", ".join(f"{n:,} {label}" for label, n in examples.counts().items()))
    log.info("a trial on %s posts, holding out %s", f"{len(rest):,}", f"{len(held_out):,}")
    trial = fit(rest)
    # With one of the base model's labels missing here, its own calibration has to do.
    whole = len(examples.counts()) == len(trial.labels)
    calibration = (calibrate(trial, held_out) if whole else trial).calibration
    log.info("training on all %s posts", f"{len(examples):,}")
    return Trained(replace(fit(examples), calibration=calibration), trial, held_out)


def _fit_afresh(examples: Examples, seed: int) -> Model:
    lexicon = list(with_negations(valences()))
    posts = Presence.of(examples.texts, lexicon)
    counts = posts.counts()
    if not counts.any():
        raise MonitorError("the texts hold no words: check the text column")
    # Commonest first, which also keeps the busiest rows together in the processor's cache.
    order = np.argsort(-counts, kind="stable")
    enough = counts[order] >= (2 if len(examples) > 1000 else 1)
    enough[MAX_FEATURES:] = False
    posts = posts.keep(order[enough | (order < len(lexicon))])
    priors = valence_columns(posts.features, valences())
    return fit_voters(
        repeat(Lesson(posts, examples.labels, balanced(examples.labels), priors, seed))
    )


def _split(examples: Examples, seed: int) -> tuple[Examples, Examples]:
    """Holds out a share of each label's texts, each with any copies of it."""
    if len(counts := examples.counts()) < 2:
        raise MonitorError(f"every row is {min(counts)}: training needs at least two labels")
    chance = np.random.default_rng(seed)
    groups: dict[int, list[str]] = {}
    for text, label in dict(zip(examples.texts, examples.labels.tolist(), strict=True)).items():
        groups.setdefault(label, []).append(text)
    held = set()
    for name in counts:
        texts = groups.get(LABELS.index(name), [])
        if len(texts) < MIN_PER_LABEL:
            raise MonitorError(
                f"too few rows: {name} has {len(texts)} different texts, and each label needs "
                f"{MIN_PER_LABEL}; a few hundred rows are a good start"
            )
        held |= {texts[at] for at in chance.permutation(len(texts))[: int(len(texts) * HELD_OUT)]}
    out = np.array([text in held for text in examples.texts])
    return examples.take(np.flatnonzero(~out)), examples.take(np.flatnonzero(out))
