"""The `monitor` command: wiring, output and exit codes.

Each module holds a group of commands, and imports heavy libraries only inside them.
"""

import atexit
import gc
import logging
import os
import sys

import typer

from monitor.cli import (
    audit,
    classify,
    demo,
    digest,
    listing,
    live,
    replay,
    report,
    serve,
    talk,
    training,
    upkeep,
)
from monitor.cli.output import LogFormatter, say
from monitor.errors import MonitorError, UsageError

app = typer.Typer(
    help="Follow keywords on social feeds, score each post's mood, and query the results.",
    no_args_is_help=True,
    subcommand_metavar="COMMAND [ARGS]...",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (
    demo,
    live,
    replay,
    classify,
    listing,
    report,
    audit,
    talk,
    digest,
    serve,
    training,
    upkeep,
):
    app.add_typer(group.commands)


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        from importlib import metadata

        print("monitor", metadata.version("sentiment-monitor"))
        raise typer.Exit


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("monitor").setLevel(logging.INFO)
    # Our matrices are small: a pool of BLAS threads would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch makes many short-lived objects and no cycles, so frequent collections find nothing.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="monitor")
    except (MonitorError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
