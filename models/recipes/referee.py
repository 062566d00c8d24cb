"""Rebuilds models/referee/."""

import json
import logging
import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from models.recipes.contrasts import contrasts, faces
from models.recipes.corpus import Row, training_sets
from models.recipes.drills import Drill, drills
from models.recipes.export import to_onnx
from models.recipes.finetune import Learner, Lesson
from monitor.records import LABELS

ENCODER, LAYERS = "intfloat/e5-small-v2", 10
DOUBT = 0.06  # the part of a label that is spread over all three


class Course(NamedTuple):
    rate: float
    posts: dict[str, int]  # how many of each set; one that has fewer is gone through again
    drills: Sequence[Callable[[], Iterable[Drill]]]


FEW_DRILLS = partial(drills, whole_lexicon=False)
COURSES = [
    Course(1e-4, {
        "brands": 37_000, "bluesky": 11_000, "semeval": 21_000, "election": 13_600,
        "newsmtsc": 5500, "dong": 1000, "mams": 1500, "goemotions": 2500, "dynasent": 500,
        "tweets": 6000, "invented": 4800,
    }, [FEW_DRILLS]),
    Course(3e-5, {
        "brands": 4500, "bluesky": 1500, "semeval": 4000, "election": 1000, "newsmtsc": 400,
        "invented": 2400,
    }, [FEW_DRILLS, contrasts]),
    Course(2e-5, {
        "brands": 1500, "bluesky": 600, "semeval": 1300, "election": 300, "newsmtsc": 200,
        "invented": 400,
    }, [faces]),
]  # fmt: skip
TILT = (-0.12, 0, 0.07)  # log odds that it adds to every post, chosen on dev
# The share of a set's posts whose target is left in, to be read for their overall attitude.
UNMASKED = {"brands": 0.08, "semeval": 0.5}

app = typer.Typer(help=__doc__, add_completion=False)
Given = Annotated[Path, typer.Argument(exists=True)]


@app.command()
def build(data: Given, start: Given, work: Path) -> None:
    """Train on DATA, from the graph START. WORK gets checkpoints, and at last the referee."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    work.mkdir(parents=True, exist_ok=True)
    sets, learner = training_sets(data), Learner(ENCODER, LAYERS)
    learner.take_layers(start)
    chance = random.Random(0)
    for number, course in enumerate(COURSES, 1):
        lessons = [
            lesson
            for name, count in course.posts.items()
            for lesson in lessons_of(sets[name], count, UNMASKED.get(name, 0), chance)
        ]
        drilled = (drill for make in course.drills for drill in make())
        lessons += (Lesson(text, np.array(wanted), np.zeros(3)) for text, wanted in drilled)
        learner.fit(lessons, course.rate, work / f"{number}.checkpoint")
    learner.weights["classifier.bias"] += np.array(TILT, np.float32)
    save(learner, work / "referee")


def lessons_of(rows: list[Row], count: int, unmasked: float, chance: random.Random) -> list[Lesson]:
    labelled = [row for row in rows if row.label]
    chosen = list(islice(cycle(chance.sample(labelled, len(labelled))), count))
    wanted = np.array([[row.label == label for label in LABELS] for row in chosen], np.float32)
    shares = wanted.mean(axis=0)
    return [
        Lesson(row.text if chance.random() < unmasked else row.masked, label, np.log(shares))
        for row, label in zip(chosen, (1 - DOUBT) * wanted + DOUBT * shares, strict=True)
    ]


def save(learner: Learner, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    graph = to_onnx(learner.weights, learner.config)
    (folder / "model.onnx").write_bytes(graph.SerializeToString())
    (folder / "config.json").write_text(json.dumps(learner.config, indent=2) + "\n")
    learner.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    app()
