"""`monitor alerts`."""

from collections.abc import Sequence
from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import say, write_rows
from monitor.errors import MonitorError, UsageError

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
    from datetime import datetime

    from msgspec.structs import astuple

    from monitor.config import load_settings
    from monitor.insight.alerts.detection import find_alerts
    from monitor.store.database import open_database
    from monitor.store.read.queries import Filter
    from monitor.store.state.alerts import Alert, read_alerts
    from monitor.times import parse_moment, to_text

    settings = load_settings(config, db=db)
    if test:
        _send_test(settings.alerts.urls)
        return
    start, end = (None if text is None else parse_moment(text) for text in (since, until))
    wanted = Filter(keywords=keyword or (), sources=source or (), since=start, until=end)
    with open_database(settings.db) as database:
        if detect:
            found = find_alerts(database, wanted.keywords, start, end, wanted.sources)
        else:
            found = read_alerts(database, wanted)
    rows = ([to_text(v) if isinstance(v, datetime) else v for v in astuple(a)] for a in found)
    if not write_rows(Alert.__struct_fields__, rows, form):
        say("No alert fits." if detect else "No stored alert fits; --detect searches the posts.")


def _send_test(urls: Sequence[str]) -> None:
    from monitor.insight.alerts.addresses import parse_addresses

    if not urls:
        raise UsageError("there is nowhere to send alerts: set MONITOR_ALERTS__URLS")
    failures = []
    for address in parse_addresses(urls):
        try:
            address.send("Sentiment monitor: test", "Alerts will arrive here.")
            say(f"Sent a test message to {address.name}.")
        except MonitorError as error:
            failures.append(str(error))
    if failures:
        raise MonitorError("; ".join(failures))
