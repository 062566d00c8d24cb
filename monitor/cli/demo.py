"""`monitor demo`."""

import shlex
import shutil
import sys
from typing import Annotated

import typer
from typer import Option

from monitor.cli.output import say

commands = typer.Typer()

NEXT_STEPS = {
    "serve": "the dashboard",
    "report --every 1h": "the mood, hour by hour",
    "themes --sentiment negative": "what people complain about",
    "query --sort reach --limit 10": "the posts that travelled furthest",
    "digest --since 12h --output digest.html": "one page to pass on",
}


@commands.command()
def demo(
    db: Annotated[str, Option(metavar="PATH_OR_URL", help="The demo's own database.")] = "demo.db",
) -> None:
    """Replay an invented day of two made-up brands. It needs no key and no network."""
    from monitor.app.demo import clear_demo, replay_demo
    from monitor.cli.replay_view import showing_replay
    from monitor.cli.report import report

    name = clear_demo(db)
    say("This feed is invented: a day in the life of two made-up brands, with one incident.")
    with showing_replay() as progress:
        replay_demo(db, progress)
    say()
    report(db=db)
    say()
    say("Try next:")
    # Under `make demo` the command is in an environment that is not on the PATH.
    program = "monitor" if shutil.which("monitor") else shlex.quote(sys.argv[0])
    for command, purpose in NEXT_STEPS.items():
        say(f"  {program} {command} --db {shlex.quote(name)}  # {purpose}")
    say(f"  {program} run KEYWORD  # follow a keyword of your own on Bluesky")
