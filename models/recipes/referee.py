"""Fine-tune RoBERTa, have it label every text, and teach its labels to a far smaller model."""

import json
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import typer
from rich.progress import track

from models.recipes import corpus
from models.recipes.export import Embeddings, to_onnx
from models.recipes.finetune import Learner, Plan
from monitor.sentiment.referee.transformer import Transformer

TEACHER = Plan("FacebookAI/roberta-base", layers=12, frozen=4, rate=4e-5)
STUDENT = Plan("intfloat/e5-small-v2", layers=10, frozen=0, rate=1.2e-4)
SEED = 0

app = typer.Typer(help=__doc__, add_completion=False)
Data = Annotated[Path, typer.Argument(exists=True, help="The folder with train/ and unlabelled/.")]


@app.command()
def teach(data: Data, teacher: Path) -> None:
    """Fine-tune the teacher on people's labels, into the folder TEACHER."""
    rows = corpus.teacher_rows(data, SEED)
    learner, targets = Learner(TEACHER, SEED), corpus.gold(rows)
    learner.fit([row.text for row in rows], targets)
    # Take out how common each class was in training: a feed has its own mix.
    learner.weights["classifier.out_proj.bias"][:] -= np.log(targets.mean(axis=0))
    save(teacher, learner)


@app.command()
def label(data: Data, teacher: Path, labels: Path) -> None:
    """Write the teacher's probabilities for every training text to the file LABELS."""
    model, rows = Transformer(teacher), list(corpus.rows_to_label(data))
    chunks = [rows[start : start + 1000] for start in range(0, len(rows), 1000)]
    for chunk in track(chunks, "Labelling"):
        scored = model.probabilities([row.text for row in chunk]).round(4).tolist()
        for row, probabilities in zip(chunk, scored, strict=True):
            row.probabilities = probabilities
    labels.write_bytes(msgspec.json.Encoder().encode_lines(rows))


@app.command()
def distil(labels: Path, referee: Path) -> None:
    """Train the student on the file LABELS, into the folder REFEREE."""
    texts, targets = corpus.student_lessons(corpus.read(labels), SEED)
    learner = Learner(STUDENT, SEED)
    # Rounded before training, so that the layers learn to read the embeddings as they will ship.
    table = learner.weights["bert.embeddings.word_embeddings.weight"]
    words = Embeddings.round(table)
    table[:] = words.table()
    learner.fit(texts, targets)
    save(referee, learner, words)


def save(folder: Path, learner: Learner, words: Embeddings | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    graph = to_onnx(learner.weights, learner.config, words)
    (folder / "model.onnx").write_bytes(graph.SerializeToString())
    (folder / "config.json").write_text(json.dumps(learner.config, indent=2) + "\n")
    learner.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    app()
