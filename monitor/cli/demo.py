"""`monitor demo`."""

import shlex
import shutil
import sys
from datetime import UTC, datetime
from typing import Annotated

import typer
from typer import Option

from monitor.cli.output import say
from monitor.errors import MonitorError

commands = typer.Typer()

NEXT_STEPS = {
    "serve": "the dashboard",
    "report --every 1h": "the mood, hour by hour",
    "query --sentiment negative --limit 10": "the latest complaints",
}


@commands.command()
def demo(
    db: Annotated[str, Option(metavar="PATH_OR_URL", help="The demo's own database.")] = "demo.db",
) -> None:
    """Replay an invented day of two made-up brands. It needs no key and no network."""
    from msgspec.structs import replace

    from monitor.cli.demo_feed import WATCHES, invented_day
    from monitor.cli.replay_view import show_replay
    from monitor.cli.report import report
    from monitor.cli.summary import announce
    from monitor.config import load_settings
    from monitor.pipeline.runner import Pipeline
    from monitor.records import Batch, Checkpoint, Event
    from monitor.store.database import open_database
    from monitor.store.read.queries import Filter, find_series
    from monitor.store.state.alerts import save_alerts
    from monitor.store.write.retention import clear

    settings = replace(load_settings(db=db), watch=tuple(WATCHES))
    posts = list(invented_day(datetime.now(UTC)))
    with open_database(db, write=True) as database:
        with database.reading() as connection:
            sources = {source for _, source in find_series(connection, Filter())}
        if sources - {posts[0].source}:
            raise MonitorError(f"{database.name} holds real posts: give the demo another --db")
        if sources:
            clear(database)
        say("This feed is invented: a day in the life of two made-up brands, with one incident.")
        announce(settings, database)
        pipeline = Pipeline(settings, database, "demo")
        receipts = pipeline.run([Batch(list[Event](posts), Checkpoint("replay"))])
        save_alerts(database, show_replay(pipeline, receipts, None))
    say()
    report(db=db)
    say()
    say("Try next:")
    # Under `make demo` the command is in an environment that is not on the PATH.
    program = "monitor" if shutil.which("monitor") else shlex.quote(sys.argv[0])
    for command, purpose in NEXT_STEPS.items():
        say(f"  {program} {command} --db {shlex.quote(database.name)}  # {purpose}")
    say(f"  {program} run KEYWORD  # follow a keyword of your own on Bluesky")
