"""Which texts the teacher and the student learn from, and what they are to say of each."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from models.recipes.export import Array
from monitor.records import LABELS, MASK

# Rows of each label that the teacher sees. Negative tweets are scarce, so it gets them all.
TEACHER_ROWS = {
    "semeval": (8000, 14000, 12000),
    "goemotions": (2500, 2000, 1500),
    "tse": (1000, 500, 500),
    "dynasent": (500, 500, 500),
}
TRAINING_SETS = (*TEACHER_ROWS, "senti4sd")
GOLD_WEIGHT = 0.25  # of the people's label in a student's target, where a text has one
MASKED_SHARE = 0.3  # of posts, whose handles become the keyword so that the student meets it


class Row(msgspec.Struct, omit_defaults=True):
    text: str
    label: str | None = None
    probabilities: list[float] = []  # the teacher's


def read(path: Path) -> list[Row]:
    return msgspec.json.Decoder(Row).decode_lines(path.read_bytes())


def teacher_rows(data: Path, seed: int) -> list[Row]:
    chance = random.Random(seed)
    chosen = []
    for name, counts in TEACHER_ROWS.items():
        rows = read(data / "train" / f"{name}.jsonl")
        chance.shuffle(rows)
        for label, count in zip(LABELS, counts, strict=True):
            chosen += [row for row in rows if row.label == label][:count]
    return chosen


def rows_to_label(data: Path) -> Iterator[Row]:
    for name in TRAINING_SETS:
        yield from read(data / "train" / f"{name}.jsonl")
    yield from read(data / "unlabelled" / "tweets.jsonl")


def gold(rows: Sequence[Row]) -> Array:
    """One-hot labels, with a row of zeros for a text that has none."""
    return np.array([[row.label == label for label in LABELS] for row in rows], np.float32)


def student_lessons(rows: Sequence[Row], seed: int) -> tuple[list[str], Array]:
    """Texts and targets. People's labels are weighted as if each class were as common."""
    chance = random.Random(seed)
    rows = [row for row in rows if row.label or not _is_caption(row.text)]
    texts = [
        row.text.replace("@user", MASK, 1) if chance.random() < MASKED_SHARE else row.text
        for row in rows
    ]
    labels = gold(rows)
    share = GOLD_WEIGHT * labels.sum(axis=1, keepdims=True)
    labels *= labels.sum() / labels.sum(axis=0) / len(LABELS)
    taught = np.array([row.probabilities for row in rows], np.float32)
    return texts, share * labels + (1 - share) * taught


def _is_caption(text: str) -> bool:
    """Most unlabelled tweets are cheerful photo captions, which teach little for their cost."""
    return " @ " in text or text.endswith("…")
