"""`monitor train` and `monitor evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import Row, say, write_lines, write_rows
from monitor.errors import UsageError
from monitor.records import AND, LABELS

if TYPE_CHECKING:
    from monitor.training.evaluation import Evaluation

commands = typer.Typer()

DATA_HELP = "CSV, TSV or JSONL files with a text, a label and perhaps a target in each row."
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
        Option(metavar="FILE", help="Adapt this model; 'default' is the shipped one."),
    ] = None,
    db: Annotated[
        str | None, Option(metavar="PATH_OR_URL", help="Adapt to the labels in this database.")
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
    from monitor.app import train as app
    from monitor.app.learn import adapt_to_database
    from monitor.config import load_settings
    from monitor.training.examples import Layout

    layout = Layout(text_field, label_field, labels, encoding)
    if recipe is Recipe.SOCIAL and not (data or db):
        raise UsageError("name the labelled files to train on, or use --db or --recipe classic")
    if recipe is Recipe.CLASSIC and (data or base or db):
        raise UsageError(
            "--recipe classic trains on movie reviews alone: leave out DATA, --base and --db"
        )
    if db:
        settings = load_settings(db=db)
        trained = adapt_to_database(settings, data or (), layout, base or app.SHIPPED, output, seed)
    elif not data:
        trained = app.train_on_reviews(output, seed)
    elif base:
        trained = app.adapt_model(data, layout, base, output, seed)
    else:
        trained = app.train_voters(data, layout, output, seed)

    if trained.scores:
        _section(f"Scores on {trained.scores.posts:,} posts that were held out")
        _write_scores(trained.scores, trained.before)
    if trained.informative:
        _section("\nMost informative features")
        rows = [(word, label, f"{odds:.1f} : 1") for word, label, odds in trained.informative]
        write_rows(("word", "leans", "odds"), rows, OutputFormat.TABLE)
    write_lines(trained.notes)
    say(f"Wrote {trained.name} to {output}. Use it with --model.")


@commands.command()
def evaluate(
    data: Annotated[list[str], Argument(metavar="DATA...", help=DATA_HELP)],
    form: Annotated[
        OutputFormat,
        Option("--format", case_sensitive=False, help="csv gives the trade-off table alone."),
    ] = OutputFormat.TABLE,
    lang: options.Lang = None,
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
    from monitor.app.train import evaluate_model
    from monitor.config import load_settings
    from monitor.training.examples import Layout

    settings = load_settings(
        config, lang=lang, model=model, referee=referee, referee_model=referee_model
    )
    result = evaluate_model(data, Layout(text_field, label_field, labels, encoding), settings)
    if form is OutputFormat.JSONL:
        write_rows(result.__struct_fields__, [msgspec.structs.astuple(result)], form)
    elif form is OutputFormat.CSV:
        _write_trade_off(result, form)
    else:
        _write_report(result)


def _write_report(result: "Evaluation") -> None:
    _section(f"{result.model} on {result.posts:,} posts")
    _write_scores(result)
    _section("\nConfusion: a row for each true label, a column for each label given")
    rows = [(label, *given.values()) for label, given in result.confusion.items()]
    write_rows(("true", *LABELS), rows, OutputFormat.TABLE)
    _section(f"\nExpected calibration error: {result.calibration_error:.3f}")
    _section(
        f"Net sentiment: {result.net:+.3f} against a true {result.true_net:+.3f}, "
        f"an error of {result.net_error:+.3f}"
    )
    if result.targets:
        _section(f"\nNet sentiment by target, with a mean error of {result.mean_target_error:.3f}")
        nets = [(name, *msgspec.structs.astuple(net)) for name, net in result.targets.items()]
        write_rows(("target", "posts", "true_net", "net", "net_error"), nets, OutputFormat.TABLE)
    _section("\nMost informative features: log odds of positive over negative")
    write_rows(("feature", "weight"), result.informative.items(), OutputFormat.TABLE)
    _section("\nTrade-off: the share kept and its accuracy, overall and for each label given")
    _write_trade_off(result, OutputFormat.TABLE)


def _write_scores(result: "Evaluation", before: "Evaluation | None" = None) -> None:
    refereed = result.model.startswith("referee") or AND in result.model
    scores = [*result.voters.items(), ("vote with referee" if refereed else "vote", result.vote)]
    scores += [("vote before adapting", before.vote)] if before else []
    rows = [(name, *msgspec.structs.astuple(score)) for name, score in scores]
    write_rows(("voter", "accuracy", "macro_recall", "macro_f1"), rows, OutputFormat.TABLE)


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
