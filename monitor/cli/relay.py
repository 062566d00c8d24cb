"""`monitor relay`."""

from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.live import Duration, Feed, Keywords, live_settings
from monitor.cli.output import say
from monitor.cli.signals import stop_on_signal
from monitor.errors import UsageError

commands = typer.Typer()


@commands.command()
def relay(
    keywords: Keywords = None,
    source: Annotated[
        list[Feed] | None,
        Option(
            case_sensitive=False,
            metavar="bluesky|x|mastodon",
            help="A feed to relay. Repeatable; bluesky if left out.",
        ),
    ] = None,
    duration: Duration = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Publish live feeds to Kafka, for workers that run with --source kafka.

    It scores nothing. The database keeps its positions and its state.
    """
    from monitor.sources.kafka.publisher import Publisher
    from monitor.sources.live import TOKENS, open_hub, read_token
    from monitor.sources.live.background import PATIENCE, stopping_after
    from monitor.sources.live.heartbeat import beating
    from monitor.store.database import open_database
    from monitor.store.read.queries import with_stored_names
    from monitor.store.state.feeds import read_positions
    from monitor.store.state.health import LIVE_SCOPE
    from monitor.times import parse_duration

    settings = live_settings(config, keywords, db=db)
    sources = [feed.value for feed in dict.fromkeys(source or [Feed.BLUESKY])]
    if Feed.KAFKA in sources:
        raise UsageError("the relay writes to Kafka: to read it, use `monitor run --source kafka`")
    for name in TOKENS.keys() & sources:
        read_token(name)  # before a database is created
    limit = None if duration is None else parse_duration(duration)
    with (
        stop_on_signal() as stop,
        Publisher(settings, stop) as publisher,
        open_database(settings.db, True, PATIENCE, stop) as database,
    ):
        settings = with_stored_names(database, settings)
        names = [watch.name for watch in settings.watch]
        hub = open_hub(sources, settings, database, read_positions(database, LIVE_SCOPE))
        topic = settings.kafka.topic
        say(f"Relaying {', '.join(names)} to the topic {topic}; database {database.name}")
        with (
            beating(database, names, lambda: publisher.judge(hub.conditions()), stop),
            stopping_after(limit, stop),
        ):
            if publisher.wait_for_topic():
                for batch in hub.batches(stop):
                    publisher.publish(batch, database)
    for name, count in publisher.published.items():
        skipped = "".join(f", {n:,} {outcome}" for outcome, n in publisher.skipped[name].items())
        say(f"{name}: {count:,} published{skipped}")
