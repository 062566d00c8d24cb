"""`monitor relay`."""

from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.live import Duration, Keywords
from monitor.cli.output import say
from monitor.cli.signals import stop_on_signal
from monitor.sources import KAFKA, SOURCES

commands = typer.Typer()

CHOICES = "|".join(name for name in SOURCES if name != KAFKA)


@commands.command()
def relay(
    keywords: Keywords = None,
    source: Annotated[
        list[str] | None,
        Option(metavar=CHOICES, help="A feed to relay. Repeatable; bluesky if left out."),
    ] = None,
    duration: Duration = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Publish live feeds to Kafka, for workers that run with --source kafka.

    It scores nothing. The database keeps its positions and its state.
    """
    from monitor.app.relay import relay
    from monitor.config import load_settings
    from monitor.times import parse_duration

    limit = None if duration is None else parse_duration(duration)
    with stop_on_signal() as stop:
        summary = relay(load_settings(config, keywords, db=db), source or (), limit, stop)
    for name, counts in summary.items():
        say(f"{name}: " + ", ".join(f"{count:,} {word}" for word, count in counts.items()))
