"""`monitor serve`."""

from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.output import say
from monitor.cli.signals import stop_on_signal
from monitor.errors import MissingDatabase

commands = typer.Typer()

Host = Annotated[
    str | None,
    Option(
        "--host",
        metavar="ADDRESS",
        help="Where the dashboard listens. Any but loopback needs MONITOR_WEB_TOKEN.",
    ),
]
Port = Annotated[
    int | None, Option("--port", metavar="N", help="The dashboard's port; 0 takes a free one.")
]
ReadOnly = Annotated[bool, Option("--read-only", help="Allow no audits and no corrections.")]


@commands.command()
def serve(
    host: Host = None,
    port: Port = None,
    read_only: ReadOnly = False,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Serve the dashboard, the JSON API, a health check and Prometheus metrics."""
    from monitor.config import load_settings
    from monitor.store.database import open_database
    from monitor.web.server import dashboard

    settings = load_settings(
        config, db=db, web__host=host, web__port=port, web__read_only=read_only or None
    )
    try:
        with open_database(settings.db) as database:
            say(f"Reading {database.name}; Ctrl-C stops.")
    except MissingDatabase as error:
        say(f"warning: {error}")
    with stop_on_signal() as stop, dashboard(settings.db, settings.web, settings.theme):
        while not stop.wait(1):  # on Windows, no signal ends a wait that has no limit
            pass
