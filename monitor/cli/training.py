"""`monitor train` and `monitor evaluate`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import Row, say, write_lines, write_rows
from monitor.errors import MonitorError, UsageError
from monitor.records import LABELS

if TYPE_CHECKING:
    from monitor.training.evaluation import Evaluation

commands = typer.Typer()

SHIPPED = "default"
DATA_HELP = "CSV, TSV or JSONL files with a text and a label in each row."
TextField = Annotated[str | None, Option(metavar="NAME", help="The column with the text.")]
LabelField = Annotated[str | None, Option(metavar="NAME", help="The column with the label.")]
Labels = Annotated[
    str | None,
    Option(
        metavar="NEG,NEU,POS", help="What the files call the labels, such as 0,1,2 or bad,good."
    ),
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The files' encoding, if not UTF-8.")]


class Recipe(StrEnum):
    SOCIAL = "social"
    CLASSIC = "classic"


@commands.command()
def train(
    data: Annotated[list[str] | None, Argument(metavar="[DATA]...", help=DATA_HELP)] = None,
    output: Annotated[
        Path, Option("--output", "--out", "-o", metavar="FILE", help="Where to write the model.")
    ] = Path("model.pickle"),
    base: Annotated[
        str | None,
        Option(metavar="FILE", help=f"Adapt this model; '{SHIPPED}' is the shipped one."),
    ] = None,
    recipe: Annotated[
        Recipe, Option(case_sensitive=False, help="'classic' trains on NLTK's movie reviews.")
    ] = Recipe.SOCIAL,
    seed: Annotated[int, Option(min=0, max=2**31, help="The same seed gives the same model.")] = 0,
    text_field: TextField = None,
    label_field: LabelField = None,
    labels: Labels = None,
    encoding: Encoding = None,
) -> None:
    """Train seven voters on labelled posts, or adapt a model to them.

    It prints their scores on posts that were held out, and writes a file for --model.
    """
    if recipe is Recipe.CLASSIC and (data or base):
        raise UsageError(
            "--recipe classic trains on movie reviews alone: leave out DATA and --base"
        )
    if recipe is Recipe.SOCIAL and not data:
        raise UsageError("name the labelled files to train on, or use --recipe classic")
    _check_output(output)

    from monitor.sentiment.vote.ensemble import Ensemble
    from monitor.sentiment.vote.modelfile import read_model, write_model
    from monitor.training.evaluation import evaluate
    from monitor.training.examples import Layout, read_examples

    if data:
        from monitor.training.recipe import train

        start = None if base is None else read_model(None if base == SHIPPED else Path(base))
        examples = read_examples(data, Layout(text_field, label_field, labels, encoding))
        model, trial, held_out = train(examples, start, seed)
        write_model(model, output)
        before = evaluate(Ensemble(start), held_out) if start else None
        _section(f"Scores on {len(held_out):,} posts that were held out")
        _write_scores(evaluate(Ensemble(trial), held_out), before)
    else:
        from monitor.training.classic import train_classic

        model, held_out, informative = train_classic(seed)
        write_model(model, output)
        _section(f"Scores on {len(held_out):,} reviews that were held out")
        _write_scores(evaluate(Ensemble(model), held_out))
        _section("\nMost informative features")
        rows = [(word, label, f"{odds:.1f} : 1") for word, label, odds in informative]
        write_rows(("word", "leans", "odds"), rows, OutputFormat.TABLE)
    say(f"Wrote {model.name} to {output}. Use it with --model.")


@commands.command()
def evaluate(
    data: Annotated[list[str], Argument(metavar="DATA...", help=DATA_HELP)],
    form: Annotated[
        OutputFormat,
        Option("--format", case_sensitive=False, help="csv gives the trade-off table alone."),
    ] = OutputFormat.TABLE,
    model: options.Model = None,
    referee: options.Referee = None,
    referee_model: options.RefereeModel = None,
    config: options.Config = None,
    text_field: TextField = None,
    label_field: LabelField = None,
    labels: Labels = None,
    encoding: Encoding = None,
) -> None:
    """Score a model on labelled posts, and show what each threshold would keep."""
    from monitor.config import load_settings
    from monitor.pipeline.scoring import add_referee, load_voters
    from monitor.training.evaluation import evaluate
    from monitor.training.examples import Layout, read_examples

    settings = load_settings(config, model=model, referee=referee, referee_model=referee_model)
    voters = load_voters(settings)
    examples = read_examples(data, Layout(text_field, label_field, labels, encoding))
    result = evaluate(voters, examples, add_referee(voters, settings))
    if form is OutputFormat.JSONL:
        write_rows(result.__struct_fields__, [msgspec.structs.astuple(result)], form)
    elif form is OutputFormat.CSV:
        _write_trade_off(result, form)
    else:
        _write_report(result)


def _check_output(output: Path) -> None:
    """Before training, so that minutes of it are not lost to a typing mistake."""
    if output.is_dir():
        raise UsageError(f"--output {output} is a folder: name a file in it")
    if not (output.parent.is_dir() and os.access(output.parent, os.W_OK)):
        raise MonitorError(f"cannot write to the folder {output.parent}: choose another --output")
    if output.exists() and output.stat().st_size:
        with output.open("rb") as file:
            if file.read(1) != b"\x80":  # as every pickle starts
                raise UsageError(f"--output {output} exists and is not a model: name another file")


def _write_report(result: "Evaluation") -> None:
    _section(f"{result.model} on {result.posts:,} posts")
    _write_scores(result)
    _section("\nConfusion: a row for each true label, a column for each label given")
    rows = [(label, *given.values()) for label, given in result.confusion.items()]
    write_rows(("true", *LABELS), rows, OutputFormat.TABLE)
    _section(f"\nExpected calibration error: {result.calibration_error:.3f}")
    _section(
        f"Net sentiment, as the mean score: {result.net:+.3f} against a true "
        f"{result.true_net:+.3f}, an error of {result.net_error:+.3f}"
    )
    _section("\nMost informative features: log odds of positive over negative")
    write_rows(("feature", "weight"), result.informative.items(), OutputFormat.TABLE)
    _section("\nTrade-off: the share kept and its accuracy, overall and for each label given")
    _write_trade_off(result, OutputFormat.TABLE)


def _write_scores(result: "Evaluation", before: "Evaluation | None" = None) -> None:
    refereed = result.model.startswith("referee")
    scores = [*result.voters.items(), ("vote with referee" if refereed else "vote", result.vote)]
    scores += [("vote before adapting", before.vote)] if before else []
    rows = [(name, score.accuracy, score.macro_recall) for name, score in scores]
    write_rows(("voter", "accuracy", "macro_recall"), rows, OutputFormat.TABLE)


def _write_trade_off(result: "Evaluation", form: OutputFormat) -> None:
    columns = ["min_confidence", "kept", "accuracy"]
    columns += [f"{label[:3]}_{figure}" for label in LABELS for figure in ("kept", "accuracy")]
    rows: list[Row] = []
    for step in result.trade_off:
        figures = [
            n for kept in (step.kept, *step.labels.values()) for n in (kept.share, kept.accuracy)
        ]
        rows.append([step.min_confidence, *figures, step.accuracy_at_step])
    write_rows([*columns, "accuracy_at_step"], rows, form)


def _section(heading: str) -> None:
    write_lines([heading])
