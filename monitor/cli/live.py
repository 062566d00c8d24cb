"""`monitor run`, `relay` and `status`."""

from contextlib import ExitStack
from datetime import timedelta
from typing import Annotated

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import say
from monitor.cli.serve import Host, Port
from monitor.cli.signals import reload_on_hangup, stop_on_signal
from monitor.errors import UsageError
from monitor.sources import KAFKA, SOURCES
from monitor.times import parse_duration

commands = typer.Typer()

FOLLOWED = "|".join(SOURCES)
RELAYED = "|".join(name for name in SOURCES if name != KAFKA)
Keywords = Annotated[
    list[str] | None,
    Argument(metavar="[KEYWORD]...", help="Phrases to follow, or names of configured watches."),
]
Duration = Annotated[
    timedelta | None,
    Option(parser=parse_duration, metavar="TIME", help="Stop after this long, such as 10m."),
]


@commands.command()
def run(
    keywords: Keywords = None,
    source: Annotated[
        list[str] | None,
        Option(metavar=FOLLOWED, help="A feed to follow. Repeatable; bluesky if left out."),
    ] = None,
    duration: Duration = None,
    history: Annotated[
        str | None,
        Option(metavar="TIME", help="How far back a new keyword starts, on X too; 0 for now."),
    ] = None,
    serve: Annotated[bool, Option("--serve", help="Serve the dashboard too.")] = False,
    host: Host = None,
    port: Port = None,
    min_confidence: options.MinConfidence = None,
    lang: options.Lang = None,
    model: options.Model = None,
    referee: options.Referee = None,
    referee_model: options.RefereeModel = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Follow keywords on live feeds until stopped.

    After a stop or an outage it catches up, and records as a gap whatever it cannot.
    Saving the config file, or SIGHUP, changes its watches.
    """
    from monitor.app.reloading import SettingsFile

    file = SettingsFile(
        config,
        keywords,
        min_confidence=min_confidence,
        lang=lang,
        model=model,
        referee=referee,
        referee_model=referee_model,
        db=db,
        web__host=host,
        web__port=port,
        history=history,
        x__history=history,
    )
    settings = file.settings
    if not serve and (host or port is not None):
        raise UsageError("--host and --port are the dashboard's: add --serve")
    with stop_on_signal() as stop, reload_on_hangup(file.asked, stop), ExitStack() as stack:
        from monitor.app.following import choose_sources
        from monitor.app.run import start_run
        from monitor.cli.live_view import show_run

        kinds = choose_sources(settings, source)
        started = stack.enter_context(start_run(settings, kinds, duration, stop, file=file))
        if serve:  # after the first heartbeat, so that the page knows of the monitor
            from monitor.web.server import dashboard

            stack.enter_context(dashboard(settings.db, settings.web, settings.theme))
        show_run(*started)


@commands.command()
def relay(
    keywords: Keywords = None,
    source: Annotated[
        list[str] | None,
        Option(metavar=RELAYED, help="A feed to relay. Repeatable; bluesky if left out."),
    ] = None,
    duration: Duration = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Publish live feeds to Kafka, for workers that run with --source kafka.

    It scores nothing. The database keeps its positions and its state.
    """
    from monitor.app.reloading import SettingsFile

    file = SettingsFile(config, keywords, db=db)
    with stop_on_signal() as stop, reload_on_hangup(file.asked, stop):
        from monitor.app.relay import relay

        summary = relay(file.settings, source or (), duration, stop, file)
    for name, counts in summary.items():
        say(f"{name}: " + ", ".join(f"{count:,} {word}" for word, count in counts.items()))


@commands.command()
def status(
    keyword: options.Keywords = None,
    source: options.Sources = None,
    forget: Annotated[
        bool, Option("--forget", help="First forget the monitors that are no longer running.")
    ] = False,
    form: options.Format = OutputFormat.TABLE,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Show each source's state, lag, gaps and spend, and where its posts went.

    Exits with 1 if a source is down or a monitor is dead, so it serves as a health check.
    """
    from monitor.app.status import status
    from monitor.cli.status_view import show_status
    from monitor.config import load_settings
    from monitor.store.read.queries import Filter

    settings = load_settings(config, db=db)
    found = status(settings, Filter(keywords=keyword or (), sources=source or ()), forget)
    if not show_status(found, bool(keyword or source), settings.x.price_per_post, form):
        raise typer.Exit(1)
