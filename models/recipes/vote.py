"""Rebuilds models/default.pickle."""

import logging
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
import typer
from sklearn.linear_model import LogisticRegression

from models.recipes.corpus import Row, read, training_sets
from models.recipes.distillation import Student
from models.recipes.drills import drills
from models.recipes.undoing import with_undoing, without_undoing
from monitor.records import LABELS
from monitor.sentiment.compiling import Array
from monitor.sentiment.vote.folding import TO_MARGINS
from monitor.sentiment.vote.modelfile import Model, write_model
from monitor.training.calibration import calibrate, find_margins, with_neutral_blank
from monitor.training.examples import Examples
from monitor.training.lexicon import valence_columns, valences, with_negations
from monitor.training.matrix import TYPICAL, Presence, balanced, length_scale
from monitor.training.voters import Lesson, fit_voters


class Source(NamedTuple):
    weight: float
    trust: float  # how much of a target is the post's label, and not the referee's opinion
    unmasked: float = 0  # the share of its posts whose target is left in


SOURCES = {
    "brands": Source(1.2, 0.15, 0.15),
    "bluesky": Source(3.5, 0.2),
    "semeval": Source(1.2, 0.12, 0.6),
    "tweets": Source(1.0, 0.15),
    "goemotions": Source(0.5, 0.5),
    "tse": Source(0.2, 0.2),
    "dynasent": Source(0.2, 0.4),
    "senti4sd": Source(0.1, 0.25),
    "election": Source(0.3, 0.2),
    "newsmtsc": Source(0.3, 0.2),
    "dong": Source(0.2, 0.1),
    "invented": Source(2.0, 0.6),
}
DRILL_WEIGHT = 3.0
FEATURES = 100_000
VOTER_ROWS = 110_000
FREEDOM = 0.05  # the student has learnt from these same posts, so little is left to add
EVENNESS = 2.5  # of the random weights that make each voter's sample its own; less is wilder
HELD_OUT = 3000  # brand posts, to calibrate on
CALIBRATION = {"tweeteval": 0.3, "bluesky": 0.2, "goemotions": 0.15, "brands": 0.35}
FEED = np.array([0.3, 0.43, 0.27])  # the mix of labels to calibrate for

app = typer.Typer(help=__doc__, add_completion=False)
Given = Annotated[Path, typer.Argument(exists=True)]
Opinions = dict[str, tuple[float, float, float]]


class Taught(msgspec.Struct):
    """The referee's probabilities."""

    posts: Opinions
    words: Opinions


@app.command()
def ask(data: Given, referee: Given, opinions: Path) -> None:
    """Write the opinion of the model in the folder REFEREE on each post and each common word."""
    from monitor.sentiment.referee.transformer import Transformer

    texts = [row.text for rows in _as_read(data).values() for row in rows]
    posts = Presence.of(texts)
    common = {word for word, n in zip(posts.features, posts.counts(), strict=True) if n >= 3}
    words = sorted(word for word in common | valences().keys() if word.isalpha() and len(word) > 2)
    model = Transformer(referee)
    found = [
        dict(zip(some, model.probabilities(some).round(3).tolist(), strict=True))
        for some in (texts, words)
    ]
    opinions.write_bytes(msgspec.json.encode(Taught(*found)))


@app.command()
def build(data: Given, opinions: Given, output: Path) -> None:
    """Train on DATA and on the file OPINIONS."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    taught, sets = msgspec.json.decode(opinions.read_bytes(), type=Taught), _as_read(data)
    held_out = _hold_out(data, sets)
    texts, targets, weights = _gather(sets, taught.posts)
    posts, student = _choose_features(texts, targets, weights, taught.words)
    model = with_undoing(fit_voters(_lessons(posts, student, targets, weights)))
    _centre(model, *_weighted(held_out, np.full(3, 1 / 3)))
    model = calibrate(model, *_weighted(held_out, FEED))
    write_model(with_neutral_blank(model), output)


def _as_read(data: Path) -> dict[str, list[Row]]:
    """Each set, with its texts as the voters will read them."""
    sets, chance = training_sets(data), random.Random(0)
    return {
        name: [
            Row(row.text if chance.random() < source.unmasked else row.masked, label=row.label)
            for row in sets[name]
        ]
        for name, source in SOURCES.items()
    }


def _hold_out(data: Path, sets: dict[str, list[Row]]) -> dict[str, list[Row]]:
    """The posts to calibrate on. Those of brands leave `sets`, as they have no dev set to use."""
    brands = sets["brands"]
    random.Random(0).shuffle(brands)
    held_out = {"brands": [row for row in brands[:HELD_OUT] if row.label]}
    del brands[:HELD_OUT]
    return held_out | {n: read(data / "dev" / f"{n}.jsonl") for n in CALIBRATION if n != "brands"}


def _log_odds(probabilities: object) -> Array:
    logs = np.log(np.array(probabilities) + 0.05)
    centred: Array = logs - logs.mean(axis=1, keepdims=True)
    return centred


def _gather(sets: dict[str, list[Row]], opinions: Opinions) -> tuple[list[str], Array, Array]:
    """Every text, the log odds to learn for it, and its weight."""
    lessons = [(text, np.array(wanted), DRILL_WEIGHT) for text, wanted in drills(True)]
    for name, (weight, trust, _) in SOURCES.items():
        for row in sets[name]:
            wanted = np.array(opinions[row.text])
            if row.label:
                wanted += trust * (np.equal(LABELS, row.label) - wanted)
            lessons.append((row.text, wanted, weight))
    texts, targets, weights = zip(*lessons, strict=True)
    return list(texts), _log_odds(targets), np.array(weights)


def _choose_features(
    texts: list[str], targets: Array, weights: Array, words: Opinions
) -> tuple[Presence, Student]:
    """Keeps those that a first student finds to matter most, commonest first."""
    odds = _log_odds(list(words.values()))
    odds -= np.median(odds, axis=0)
    lexicons = [valences()] + [
        dict(zip(words, column.tolist(), strict=True))
        for column in (odds[:, 2] - odds[:, 0], odds[:, 1])
    ]

    def enrol(posts: Presence) -> Student:
        return Student(posts, np.hstack([valence_columns(posts.features, of) for of in lexicons]))

    known = list(with_negations(dict.fromkeys([*valences(), *words])))
    posts = without_undoing(Presence.of(texts, known))
    common = posts.counts() >= np.where(posts.is_pair(), 3, 2)
    common[: len(known)] = True
    posts = posts.keep(np.flatnonzero(common & posts.may_count()))
    sizes = np.linalg.norm(enrol(posts).learn(targets, weights), axis=1)
    best = np.argsort(-sizes * np.sqrt(posts.counts() + 0.3), kind="stable")[:FEATURES]
    posts = posts.keep(best[np.argsort(-posts.counts()[best], kind="stable")])
    return posts, enrol(posts)


def _lessons(posts: Presence, student: Student, targets: Array, weights: Array) -> Iterator[Lesson]:
    """Each voter has its own sample of the posts, and a student that weighed them its own way."""
    chance = np.random.default_rng(0)
    while True:
        own = weights * chance.gamma(EVENNESS, 1 / EVENNESS, len(weights))
        scores = student.learn(targets, own)
        rows = np.argsort(chance.exponential(1 / own))[:VOTER_ROWS]
        labels = targets[rows].argmax(axis=1)
        sample = Presence(posts.features, posts.matrix[rows])
        priors = 2 * (scores - scores.min(axis=1, keepdims=True))
        yield Lesson(sample, labels, balanced(labels), priors, 0, np.ptp(scores, axis=1), FREEDOM)


def _weighted(sets: dict[str, list[Row]], mix: Array) -> tuple[Examples, Array]:
    """Weighted so that each set has its share, and each label its part of that."""
    texts, labels, weights = [], [], []
    for name, rows in sets.items():
        some = np.array([LABELS.index(str(row.label)) for row in rows])
        texts += [row.text for row in rows]
        labels.append(some)
        weights.append(CALIBRATION[name] * (mix / np.bincount(some))[some])
    return Examples(texts, np.concatenate(labels)), np.concatenate(weights) * len(texts)


def _centre(model: Model, examples: Examples, weights: Array) -> None:
    """Puts each voter's margins in log odds that favour no label, in place."""
    margins, known = find_margins(model, examples.texts)
    scale = length_scale(known)[:, None]
    for voter in range(len(model.voters)):
        columns = slice(3 * voter, 3 * voter + 3)
        inputs = np.hstack([margins[:, columns] * scale, scale])
        fit = LogisticRegression(C=100, max_iter=300).fit(inputs, examples.labels, weights)
        slopes = fit.coef_.T @ TO_MARGINS
        model.weights[:, columns] = model.weights[:, columns] @ slopes[:3]
        model.biases[:, columns] = model.biases[:, columns] @ slopes[:3]
        model.biases[1, columns] += slopes[3]
        model.biases[2, columns] += fit.intercept_ @ TO_MARGINS / TYPICAL


if __name__ == "__main__":
    app()
