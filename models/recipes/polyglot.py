"""Rebuilds models/polyglot/, the referee for languages other than English."""

import logging
import random
from pathlib import Path
from typing import Annotated

import typer

from models.recipes.corpus import Row, invented, read, training_sets
from models.recipes.finetune import Learner
from models.recipes.referee import UNMASKED, lessons_of, save
from models.recipes.spellings import spell_emoji
from models.recipes.vocabulary import prune
from monitor.sentiment.referee.wordpieces import Reader

ENCODER, LAYERS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 12
FROZEN = 3  # the lowest layers keep what the encoder knows of languages that have no lessons
PIECES = 100_000  # of its 250,000
RATE = 8e-5
TEMPERATURE = 1.25  # by which it is too sure of the development sets
LONGEST = 64  # tokens in a lesson: longer posts teach less for their cost
# How many labelled posts of each set. A set that has fewer is gone through again.
POSTS = {
    **{f"umsab_{language}": 5400 for language in ("ar", "de", "es", "fr", "hi", "it", "pt")},
    "sb10k_de": 3000, "potts_de": 1000, "arsarcasm_ar": 3500, "afrisenti_pt": 1500, "smsa_id": 2000,
    "wisesight_th": 3000, "brands": 7000, "bluesky": 2500, "semeval": 2000, "invented": 2000,
    "invented_abroad": 4500,
}  # fmt: skip

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def build(data: Annotated[Path, typer.Argument(exists=True)], work: Path) -> None:
    """Train on DATA. WORK gets a checkpoint, and at last the referee."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    work.mkdir(parents=True, exist_ok=True)
    sets = training_sets(data) | {"invented_abroad": list(invented("languages/*.tsv"))}
    sets |= {path.stem: read(path) for path in data.glob("languages/train/*.jsonl")}
    learner, chance = Learner(ENCODER, LAYERS, spell_emoji, FROZEN), random.Random(0)
    reader = Reader(learner.tokenizer)

    def short(rows: list[Row], count: int) -> list[Row]:
        rows = [row for row in rows if row.label]
        rows = chance.sample(rows, min(len(rows), 2 * count))
        return [row for row in rows if len(reader.ids(row.text)) <= LONGEST]

    lessons = [
        lesson
        for name, count in POSTS.items()
        for lesson in lessons_of(short(sets[name], count), count, UNMASKED.get(name, 0), chance)
    ]
    used = {piece for text in {lesson.text for lesson in lessons} for piece in reader.ids(text)}
    learner.keep_pieces(*prune(learner.tokenizer, used, PIECES))
    learner.fit(lessons, RATE, work / "checkpoint")
    for part in ("weight", "bias"):
        learner.weights[f"classifier.{part}"][...] /= TEMPERATURE
    save(learner, work / "polyglot")


if __name__ == "__main__":
    app()
