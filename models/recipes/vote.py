"""Rebuilds models/default.pickle. The model card gives the commands and the data."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
import typer
from scipy.sparse import csr_array

from models.recipes.distillation import Student
from models.recipes.drills import drills
from monitor.sentiment.vote.folding import TO_SCORES
from monitor.sentiment.vote.kernels import Array
from monitor.sentiment.vote.modelfile import Model, write_model
from monitor.training.adaptation import fit_corrections, rescale
from monitor.training.calibration import calibrate, find_margins, with_neutral_blank
from monitor.training.examples import Examples, read_examples
from monitor.training.lexicon import valence_columns, valences, with_negations
from monitor.training.matrix import Presence, balanced, length_scale
from monitor.training.voters import Lesson, fit_voters


class Source(NamedTuple):
    weight: float
    people: float  # how much of a target is their label, and not the teacher's
    shift: tuple[float, float, float] = (0, 0, 0)  # log odds, for a set with its own conventions


SOURCES = {
    "semeval": Source(1.0, 0.25),
    "goemotions": Source(0.6, 0.7, (-0.25, 0.25, 0)),  # its neutral takes in mild complaints
    "tse": Source(0.1, 0.25),
    "dynasent": Source(0.2, 0.4),
    "senti4sd": Source(0.1, 0.25),
}
UNLABELLED_WEIGHT = 1.5
DRILL_WEIGHT = 2.0
UNTAUGHT_WEIGHT = 0.4  # for a labelled post that the teacher has not seen
FEATURES = 100_000
VOTER_ROWS = 110_000
FREEDOM = 0.05  # the student has learnt from these same posts, so little is left to add

# Log odds towards neutral. Three voters lean each way, so they split on posts near the line, which
# the threshold is there to drop. The widths keep about 60% of the dev tweets at six votes.
LEANINGS = {
    "NaiveBayesClassifier": -0.75,
    "MultinomialNB": 0.97,
    "BernoulliNB": 0.6,
    "LogisticRegression": 0.0,
    "SGDClassifier": 0.97,
    "LinearSVC": -0.5,
    "NuSVC": -0.6,
}
TILT = (-0.07, -0.27, 0.07)  # log odds; on topics that they have not met, voters say neutral more
TUNING = {"tweeteval": 0.6, "goemotions": 0.4}
CALIBRATION = {"tweeteval": 0.6, "goemotions": 0.25, "dynasent": 0.15}
FEED = np.array([0.27, 0.46, 0.27])  # the mix to calibrate for, which favours neither side

app = typer.Typer(help=__doc__, add_completion=False)
Data = Annotated[Path, typer.Argument(exists=True, help="The folder with train/ and dev/.")]
Given = Annotated[Path, typer.Argument(exists=True)]


class Opinion(msgspec.Struct):
    text: str
    probabilities: tuple[float, float, float]
    label: str | None = None


@app.command()
def words(labels: Given, teacher: Given, output: Path) -> None:
    """Write the opinion of the model in the folder TEACHER on each common word of LABELS."""
    from monitor.sentiment.referee.transformer import Transformer

    posts = Presence.of(opinion.text for opinion in _read(labels))
    common = {word for word, n in zip(posts.features, posts.counts(), strict=True) if n >= 3}
    chosen = sorted(word for word in common | valences().keys() if word.isalpha() and len(word) > 2)
    opinions = map(Opinion, chosen, Transformer(teacher).probabilities(chosen).round(4).tolist())
    output.write_bytes(msgspec.json.Encoder().encode_lines(opinions))


@app.command()
def build(data: Data, labels: Given, words: Given, output: Path, seed: int = 0) -> None:
    """Train on DATA and on the teacher's opinions of its posts (LABELS) and of WORDS."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    texts, targets, weights = _gather(data, _read(labels))
    posts, student = _choose_features(texts, targets, weights, _read(words))
    model = fit_voters(_lessons(posts, student, targets, weights, seed))
    model = with_neutral_blank(_set_leanings(model, *_dev(data, TUNING, np.full(3, 1 / 3))))
    write_model(calibrate(model, *_dev(data, CALIBRATION, FEED)), output)


def _read(path: Path) -> list[Opinion]:
    return msgspec.json.Decoder(Opinion).decode_lines(path.read_bytes())


def _log_odds(probabilities: object) -> Array:
    logs = np.log(np.array(probabilities) + 0.05)
    centred: Array = logs - logs.mean(axis=1, keepdims=True)
    return centred


def _gather(data: Path, opinions: list[Opinion]) -> tuple[list[str], Array, Array]:
    """Every text, the log odds to learn for it, and its weight."""
    taught = {opinion.text: opinion.probabilities for opinion in opinions}
    texts, targets, weights = [], [], []
    for name, source in SOURCES.items():
        examples = read_examples([str(data / "train" / f"{name}.jsonl")])
        seen = np.array([text in taught for text in examples.texts])
        teacher = np.array([taught.get(text, (1 / 3,) * 3) for text in examples.texts])
        people = np.where(seen, source.people, 0.75)[:, None]
        blend = people * np.eye(3)[examples.labels] + (1 - people) * teacher
        texts += examples.texts
        targets.append(_log_odds(blend) + source.shift)
        weights.append(source.weight * np.where(seen, 1, UNTAUGHT_WEIGHT))
    unlabelled = [(row.text, row.probabilities) for row in opinions if row.label is None]
    for rows, weight in ((unlabelled, UNLABELLED_WEIGHT), (list(drills()), DRILL_WEIGHT)):
        texts += [text for text, _ in rows]
        targets.append(_log_odds([probabilities for _, probabilities in rows]))
        weights.append(np.full(len(rows), weight))
    return texts, np.vstack(targets), np.concatenate(weights)


def _choose_features(
    texts: list[str], targets: Array, weights: Array, words: list[Opinion]
) -> tuple[Presence, Student]:
    """Keeps those that a first student finds to matter most, commonest first."""
    odds = _log_odds([word.probabilities for word in words])
    odds -= np.median(odds, axis=0)
    lexicons = [valences()] + [
        dict(zip((word.text for word in words), column.tolist(), strict=True))
        for column in (odds[:, 2] - odds[:, 0], odds[:, 1])
    ]

    def enrol(posts: Presence) -> Student:
        return Student(posts, np.hstack([valence_columns(posts.features, of) for of in lexicons]))

    known = list(with_negations(dict.fromkeys([*lexicons[0], *lexicons[1]])))
    posts = Presence.of(texts, known)
    common = posts.counts() >= np.where(posts.is_pair(), 3, 2)
    common[: len(known)] = True
    posts = posts.keep(np.flatnonzero(common))
    sizes = np.linalg.norm(enrol(posts).learn(targets, weights), axis=1)
    best = np.argsort(-sizes * np.sqrt(posts.counts() + 0.3), kind="stable")[:FEATURES]
    posts = posts.keep(best[np.argsort(-posts.counts()[best], kind="stable")])
    return posts, enrol(posts)


def _lessons(
    posts: Presence, student: Student, targets: Array, weights: Array, seed: int
) -> Iterator[Lesson]:
    """Each voter has its own sample of the posts, and a student that weighed them its own way."""
    chance = np.random.default_rng(seed)
    while True:
        scores = student.learn(targets, weights * chance.gamma(10, 0.1, len(weights)))
        rows = np.argsort(chance.exponential(1 / weights))[:VOTER_ROWS]
        labels = targets[rows].argmax(axis=1)
        sample = Presence(posts.features, posts.matrix[rows])
        priors = 2 * (scores - scores.min(axis=1, keepdims=True))
        yield Lesson(
            sample, labels, balanced(labels), priors, seed, np.ptp(scores, axis=1), FREEDOM
        )


def _dev(data: Path, shares: dict[str, float], mix: Array) -> tuple[Examples, Array]:
    """Held-out posts, weighted so that each set has its share and each label its part of it."""
    sets = {name: read_examples([str(data / "dev" / f"{name}.jsonl")]) for name in shares}
    examples = sum(sets.values(), Examples([], np.zeros(0, int)))
    weights = [
        shares[name] * (mix / np.bincount(some.labels))[some.labels] for name, some in sets.items()
    ]
    return examples, np.concatenate(weights) * len(examples)


def _set_leanings(model: Model, examples: Examples, weights: Array) -> Model:
    """Puts each voter's margins in log odds, centres them for macro recall, then leans them."""
    margins, known = find_margins(model, examples.texts)
    nothing = csr_array((len(examples), 0))
    for place, name in enumerate(model.voters):
        scores = margins[:, 3 * place : 3 * place + 3] @ TO_SCORES
        trust, shift, _ = fit_corrections(
            scores * length_scale(known)[:, None], nothing, examples.labels, weights
        )
        rescale(model, place, trust, shift + TILT + (0, LEANINGS[name], 0))
    return model


if __name__ == "__main__":
    app()
