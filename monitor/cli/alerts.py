"""`monitor alerts`."""

from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import say, write_rows

commands = typer.Typer()


@commands.command()
def alerts(
    keyword: options.Keywords = None,
    source: options.Sources = None,
    since: options.Since = None,
    until: options.Until = None,
    detect: Annotated[
        bool, Option("--detect", help="Search the stored posts afresh, as a replay does.")
    ] = False,
    test: Annotated[bool, Option("--test", help="Send a test message to each alert URL.")] = False,
    form: options.Format = OutputFormat.TABLE,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """List the alerts that were raised, oldest first."""
    from monitor.app.alerts import list_alerts, send_test
    from monitor.app.filters import make_filter
    from monitor.store.state.alerts import Alert

    if test:
        for address in send_test(config):
            say(f"Sent a test message to {address}.")
        return
    found = list_alerts(make_filter(keyword, source, since, until), detect, db, config)
    if not write_rows(Alert.__struct_fields__, found, form):
        say("No alert fits." if detect else "No stored alert fits; --detect searches the posts.")
