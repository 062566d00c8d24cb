"""`monitor replay`."""

from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.output import say
from monitor.cli.signals import stop_on_signal

commands = typer.Typer()


def _field(holds: str) -> Any:
    return Option(metavar="NAME", help=f"The column (by name or number) or key of the {holds}.")


TextField = Annotated[str | None, _field("text")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="For files that are not UTF-8, such as cp1252.")
]
SheetName = Annotated[str | None, Option(metavar="NAME", help="Which sheet of a workbook to read.")]


@commands.command()
def replay(
    context: typer.Context,
    source: Annotated[
        list[str], Argument(metavar="FILE...", help="Files or folders; - is standard input.")
    ],
    keywords: options.Watches = None,
    follow: Annotated[bool, Option("--follow", help="Keep reading as the file grows.")] = False,
    speed: Annotated[
        float | None, Option(metavar="N", help="Pace by event time, at N times real speed.")
    ] = None,
    text_field: TextField = None,
    id_field: Annotated[str | None, _field("id")] = None,
    time_field: Annotated[str | None, _field("time")] = None,
    author_field: Annotated[str | None, _field("author")] = None,
    lang_field: Annotated[str | None, _field("language")] = None,
    url_field: Annotated[str | None, _field("link")] = None,
    encoding: Encoding = None,
    sheet: SheetName = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="How to read a date like 01/02/2027.")
    ] = None,
    time_format: Annotated[
        str | None, Option(metavar="PATTERN", help="For unusual times, such as '%d.%m.%Y %Hh%M'.")
    ] = None,
    rescore: Annotated[
        bool, Option("--rescore", help="Score posts again that another model has scored.")
    ] = False,
    min_confidence: options.MinConfidence = None,
    lang: options.Lang = None,
    model: options.Model = None,
    referee: options.Referee = None,
    referee_model: options.RefereeModel = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Score a saved feed into the database.

    After a stop, the same command goes on from where it was.
    """
    from monitor.app.replay import replay
    from monitor.cli.replay_view import showing_replay

    with stop_on_signal() as stop, showing_replay() as progress:
        replay(**context.params, stop=stop, progress=progress)
    if stop.is_set() and not follow:
        say("Stopped early. What was read is stored, and the same command goes on from there.")
        raise typer.Exit(128 + stop.signal_number)
