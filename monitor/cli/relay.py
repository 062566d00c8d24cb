"""`monitor relay`."""

import typer

from monitor.cli import options
from monitor.cli.live import Duration, Keywords, LiveSources
from monitor.cli.output import say
from monitor.cli.signals import stop_on_signal

commands = typer.Typer()


@commands.command()
def relay(
    keywords: Keywords = None,
    source: LiveSources = None,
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
