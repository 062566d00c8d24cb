"""`monitor replay`."""

from typing import Annotated

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.output import say
from monitor.cli.signals import stop_on_signal

commands = typer.Typer()


def _field(holds: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = Option(
        metavar="NAME", help=f"The column or JSON key of the {holds}."
    )
    return option


@commands.command()
def replay(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Files or folders; - is standard input.")
    ],
    keyword: options.Watches = None,
    follow: Annotated[bool, Option("--follow", help="Keep reading as the file grows.")] = False,
    speed: Annotated[
        float | None, Option(metavar="N", help="Pace by event time, at N times real speed.")
    ] = None,
    text_field: Annotated[str | None, _field("text")] = None,
    id_field: Annotated[str | None, _field("id")] = None,
    time_field: Annotated[str | None, _field("time")] = None,
    author_field: Annotated[str | None, _field("author")] = None,
    lang_field: Annotated[str | None, _field("language")] = None,
    url_field: Annotated[str | None, _field("link")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="For files that are not UTF-8, such as cp1252.")
    ] = None,
    date_order: Annotated[
        str | None, Option(metavar="dmy|mdy", help="How to read a date like 01/02/2027.")
    ] = None,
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
    from msgspec.structs import replace

    from monitor.cli.replaying import show_replay
    from monitor.cli.summary import announce
    from monitor.config import load_settings
    from monitor.pipeline.overlap import in_process
    from monitor.pipeline.runner import Pipeline, scope_of
    from monitor.pipeline.scoring import load_judge
    from monitor.records import Selection
    from monitor.sources.file import FileOptions, read_files, total_bytes
    from monitor.store.database import open_database
    from monitor.store.feeds import read_positions

    settings = load_settings(
        config,
        keyword,
        min_confidence=min_confidence,
        lang=lang,
        model=model,
        referee=referee,
        referee_model=referee_model,
        db=db,
    )
    reading = FileOptions(
        text_field=text_field,
        id_field=id_field,
        time_field=time_field,
        author_field=author_field,
        lang_field=lang_field,
        url_field=url_field,
        encoding=encoding,
        date_order=date_order,
    )
    paced = replace(reading, follow=follow, speed=speed)
    scope = scope_of(settings.watch, settings.lang, settings.min_confidence, reading)
    size = None if follow else total_bytes(files)
    judge = load_judge(settings)
    patience = settings.lock_timeout.total_seconds()
    with stop_on_signal() as stop, open_database(settings.db, True, patience, stop) as database:
        pipeline = Pipeline(settings, database, scope, judge)
        announce(settings, database)
        batches = read_files(files, paced, read_positions(database, scope), stop)
        with in_process(pipeline.select(batches), Selection, stop) as selections:
            show_replay(pipeline.commit(selections), size, settings, database, judge.name)
    if stop.is_set() and not follow:
        say("Stopped early. What was read is stored, and the same command goes on from there.")
        raise typer.Exit(128 + stop.signal_number)
