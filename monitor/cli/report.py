"""`monitor report`."""

import sys
from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import say, write_lines, write_rows

commands = typer.Typer()


@commands.command()
def report(
    keyword: options.Keywords = None,
    source: options.Sources = None,
    since: options.Since = None,
    until: options.Until = None,
    every: Annotated[
        str | None, Option(metavar="LENGTH", help="One row per period, such as 15m, 1h or 1d.")
    ] = None,
    tz: Annotated[
        str, Option(metavar="ZONE", help="The clock for periods and times, such as Europe/Paris.")
    ] = "UTC",
    explain: Annotated[
        bool | None,
        Option(help="Add the terms and posts behind each side. A table does so for 3 keywords."),
    ] = None,
    form: options.Format = OutputFormat.TABLE,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Show volume and mood per keyword, or over time."""
    from monitor.app.filters import make_filter
    from monitor.app.report import Report
    from monitor.cli.report_views import charts, explanations, fitted
    from monitor.config import load_settings
    from monitor.store.database import open_database

    wanted, as_table = make_filter(keyword, source, since, until, tz), form is OutputFormat.TABLE
    with open_database(load_settings(config, db=db).db) as database:
        found = Report(database, wanted, every, tz)
        cell = "\n".join if form is OutputFormat.CSV else list
        write_rows(*fitted(found.table(bool(explain) and not as_table, cell), form), form)
        for note in found.notes():
            say(note)
        if as_table and sys.stdout.isatty():
            write_lines(charts(found))
        if as_table and (explain or (explain is None and not every)):
            write_lines(explanations(found, found.keywords if explain else found.keywords[:3]))
