"""Makes model files, and scores a model on labelled posts."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from monitor.app.scoring import add_referee, load_voters
from monitor.config import Settings
from monitor.errors import MonitorError, UsageError
from monitor.sentiment.vote.ensemble import Ensemble, load_ensemble
from monitor.sentiment.vote.modelfile import holds_model, write_model
from monitor.training.adaptation import MIN_POSTS, adapt
from monitor.training.classic import train_classic
from monitor.training.evaluation import Evaluation, evaluate
from monitor.training.examples import Examples, Layout, read_examples
from monitor.training.recipe import train

SHIPPED = "default"


class Written(NamedTuple):
    name: str
    scores: Evaluation | None = None  # on held-out posts
    before: Evaluation | None = None  # the base model's, on the same posts
    informative: Sequence[tuple[str, str, float]] = ()
    notes: Sequence[str] = ()


def train_voters(paths: Sequence[str], layout: Layout, output: Path, seed: int) -> Written:
    check_output(output)
    model, trial, held_out = train(read_examples(paths, layout), seed)
    write_model(model, output)
    return Written(model.name, evaluate(Ensemble(trial), held_out))


def train_on_reviews(output: Path, seed: int) -> Written:
    check_output(output)
    model, held_out, informative = train_classic(seed)
    write_model(model, output)
    return Written(model.name, evaluate(Ensemble(model), held_out), informative=informative)


def adapt_model(
    paths: Sequence[str], layout: Layout, base: str, output: Path, seed: int
) -> Written:
    """It gives no scores for a file of mistakes, on which any change at all looks like a gain."""
    check_output(output)
    start, examples = load_base(base), read_examples(paths, layout)
    require_enough(examples, "label some more")
    model = adapt(start.model, examples)
    write_model(model, output)
    wrong = start.judge(examples.texts).labels != examples.labels
    if wrong.mean() > 0.5:
        mended = wrong & (Ensemble(model).judge(examples.texts).labels == examples.labels)
        notes = (
            f"The base model gets {wrong.sum():,} of these {len(wrong):,} posts wrong, so they "
            f"were taken as corrections. The new model follows {mended.sum():,} of those.",
            "Mistakes cannot show a gain. To measure one, run `monitor evaluate` on random posts.",
        )
        return Written(model.name, notes=notes)
    rest, held_out = examples.split(seed)
    scores = [evaluate(each, held_out) for each in (Ensemble(adapt(start.model, rest)), start)]
    caution = "These scores hold for your feed only if its posts were picked at random."
    return Written(model.name, scores[0], before=scores[1], notes=[caution])


def evaluate_model(paths: Sequence[str], layout: Layout, settings: Settings) -> Evaluation:
    voters, examples = load_voters(settings), read_examples(paths, layout).only_in(settings.lang)
    return evaluate(voters, examples, add_referee(voters, settings))


def load_base(base: str) -> Ensemble:
    return load_ensemble(None if base == SHIPPED else Path(base))


def require_enough(examples: Examples, cure: str) -> None:
    if (count := len(set(examples.texts))) < MIN_POSTS:
        raise MonitorError(
            f"too few rows: adapting needs {MIN_POSTS} texts, and has {count}; {cure}"
        )


def check_output(output: Path) -> None:
    """Before training, so that minutes of it are not lost to a typing mistake."""
    if output.is_dir():
        raise UsageError(f"--output {output} is a folder: name a file in it")
    if not (output.parent.is_dir() and os.access(output.parent, os.W_OK)):
        raise MonitorError(f"cannot write to the folder {output.parent}: choose another --output")
    if output.exists() and output.stat().st_size and not holds_model(output):
        raise UsageError(f"--output {output} exists and is not a model: name another file")
