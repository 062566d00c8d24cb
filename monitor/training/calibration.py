"""Turns the voters' margins into probabilities that match how often they are right."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from monitor.records import LABELS
from monitor.sentiment.compiling import Array
from monitor.sentiment.text.features import find_features
from monitor.sentiment.vote.modelfile import PAIRS, Model
from monitor.sentiment.vote.scorer import Scorer
from monitor.training.examples import Examples

_JUST_NEUTRAL = np.array([-1e-3, 0, 1e-3])
_NEVER = -1000.0


def find_margins(model: Model, texts: list[str]) -> tuple[Array, Array]:
    """Every voter's margins for each text, and how many of its features are known."""
    scorer = Scorer(model)
    ballots = [scorer.score_features(find_features(text)) for text in texts]
    return np.array([b.margins for b in ballots], float), np.array([len(b.rows) for b in ballots])


def with_neutral_blank(model: Model) -> Model:
    """Has every voter call a post neutral when none of its features is known."""
    if "neutral" not in model.labels:
        return model
    blank = np.tile(_JUST_NEUTRAL, len(model.voters))
    return replace(model, biases=np.array([blank, *model.biases[1:]], np.float32))


def calibrate(model: Model, examples: Examples, weights: Array | None = None) -> Model:
    """Fits the probabilities to posts that the voters were not trained on."""
    margins, known = find_margins(model, examples.texts)
    # A two-class voter's margins against the third label are constants, near enough.
    used = np.tile(
        [all(LABELS[at] in model.labels for at in pair) for pair in PAIRS], 2 * len(model.voters)
    )
    inputs = np.hstack([margins, margins / np.sqrt(known + 1)[:, None]]) * used
    scaler = StandardScaler().fit(inputs)
    fit = LogisticRegression(C=0.02, max_iter=1000)
    fit.fit(scaler.transform(inputs), examples.labels, weights)
    slopes = fit.coef_ / scaler.scale_
    rows = np.column_stack([slopes, fit.intercept_ - slopes @ scaler.mean_])
    calibration = np.zeros_like(model.calibration)
    calibration[:, -1] = _NEVER
    calibration[fit.classes_] = rows if len(rows) == 3 else np.vstack([-rows, rows]) / 2
    return replace(model, calibration=calibration)
