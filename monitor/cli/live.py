"""`monitor run`, `monitor status` and `monitor prune`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import say
from monitor.cli.serve import Host, Port
from monitor.errors import UsageError

if TYPE_CHECKING:
    from monitor.config import Settings

commands = typer.Typer()


class Feed(StrEnum):
    BLUESKY = "bluesky"
    X = "x"
    MASTODON = "mastodon"
    KAFKA = "kafka"


Keywords = Annotated[
    list[str] | None,
    Argument(metavar="[KEYWORD]...", help="Phrases to follow, or names of configured watches."),
]
Duration = Annotated[
    str | None, Option("--duration", metavar="TIME", help="Stop after this long, such as 10m.")
]


def live_settings(config: Path | None, keywords: list[str] | None, **given: object) -> "Settings":
    from monitor.config import load_settings

    settings = load_settings(config, keywords, **given)
    if not settings.watch:
        raise UsageError("no keyword to follow: name one, such as acme, or configure a [[watch]]")
    return settings


@commands.command()
def run(
    keywords: Keywords = None,
    source: Annotated[
        list[Feed] | None,
        Option(case_sensitive=False, help="A feed to follow. Repeatable; bluesky if left out."),
    ] = None,
    duration: Duration = None,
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
    """
    from monitor.cli.signals import stop_on_signal
    from monitor.times import parse_duration

    settings = live_settings(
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
    )
    sources = [feed.value for feed in dict.fromkeys(source or [Feed.BLUESKY])]
    if Feed.KAFKA in sources and len(sources) > 1:
        raise UsageError(
            "kafka goes with no other source: send the others there with `monitor relay`"
        )
    if not serve and (host or port is not None):
        raise UsageError("--host and --port are the dashboard's: add --serve")
    limit = None if duration is None else parse_duration(duration)
    with stop_on_signal() as stop:
        from monitor.cli.running import run_monitor

        run_monitor(settings, sources, limit, serve, stop)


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
    from monitor.cli.status import forget_ended, show_status
    from monitor.config import load_settings
    from monitor.store.database import open_database
    from monitor.store.read.queries import Filter

    settings = load_settings(config, db=db)
    wanted = Filter(keywords=keyword or (), sources=source or ())
    if forget:
        forget_ended(settings, wanted)
    with open_database(settings.db) as database:
        if not show_status(database, settings, wanted, form):
            raise typer.Exit(1)


@commands.command()
def prune(
    older_than: Annotated[
        str | None,
        Option(metavar="AGE", help="Such as 30d. If left out, the setting `retention`."),
    ] = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Erase the text, author and link of old posts. Verdicts and totals stay.

    Posts with no time have no age, and are kept whole.
    """
    from datetime import UTC, datetime

    from monitor.config import load_settings
    from monitor.store.database import open_database
    from monitor.store.write import retention
    from monitor.times import parse_duration

    settings = load_settings(config, db=db)
    age = settings.retention if older_than is None else parse_duration(older_than)
    if not age:
        raise UsageError("say how old a post must be, as in --older-than 30d")
    before = datetime.now(UTC) - age
    with open_database(settings.db):  # which refuses to create one
        pass
    with open_database(settings.db, True, settings.lock_timeout.total_seconds()) as database:
        count = retention.prune(database, before)
    say(f"Erased the text and author of {count:,} result(s) dated before {before:%F %R} UTC.")
