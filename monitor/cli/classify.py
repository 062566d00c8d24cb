"""`monitor classify`."""

from typing import Annotated

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat

commands = typer.Typer()


@commands.command()
def classify(
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", show_default=False)] = None,
    keyword: options.Watches = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each voter's vote, and the words that weighed most.")
    ] = False,
    form: options.Format = OutputFormat.TABLE,
    min_confidence: options.MinConfidence = None,
    lang: options.Lang = None,
    model: options.Model = None,
    referee: options.Referee = None,
    referee_model: options.RefereeModel = None,
    config: options.Config = None,
) -> None:
    """Score the arguments, or each line of standard input.

    There is one row for each, and nothing is stored. With --keyword, --min-confidence or --lang,
    a row also tells what a replay would do with it, for the first keyword that it matches.
    """
    from msgspec.structs import replace

    from monitor.cli.classifying import Classifier, read_texts
    from monitor.config import load_settings

    settings = load_settings(
        config,
        keyword,
        min_confidence=min_confidence,
        lang=lang,
        model=model,
        referee=referee,
        referee_model=referee_model,
    )
    as_replay = bool(keyword or lang or min_confidence is not None)
    settings = settings if keyword else replace(settings, watch=())
    Classifier(settings, as_replay, explain, form).write(read_texts(texts))
