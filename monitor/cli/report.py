"""`monitor report`."""

import sys
from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import say, write_lines, write_rows
from monitor.errors import UsageError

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
    from monitor.cli import report_views as views
    from monitor.config import load_settings
    from monitor.insight.periods import parse_zone
    from monitor.insight.totals import keyword_totals, period_totals
    from monitor.store.database import open_database
    from monitor.store.read.queries import Filter
    from monitor.times import parse_duration, parse_moment

    settings, zone = load_settings(config, db=db), parse_zone(tz)
    length = None if every is None else parse_duration(every)
    start, end = (None if text is None else parse_moment(text, zone) for text in (since, until))
    if start and end and start >= end:
        raise UsageError("--since must be earlier than --until")
    as_table = form is OutputFormat.TABLE
    if explain and length and not as_table:
        raise UsageError("--explain gives one answer per keyword: leave out --every or --format")
    wanted = Filter(keywords=keyword or (), sources=source or (), since=start, until=end)

    with open_database(settings.db) as database:
        totals = keyword_totals(database, wanted)
        keywords = [row.keyword for row in totals]
        if length:
            periods = period_totals(database, wanted, length, zone)
            count = write_rows(*views.fitted(views.period_rows(periods), form), form)
            if (undated := sum(r.posts for r in totals) - sum(r.posts for r in periods)) > 0:
                say(f"{undated:,} of the posts fell in no period, having no time.")
        elif explain and not as_table:
            count = write_rows(*views.explained_rows(database, wanted, totals, form), form)
        else:
            count = write_rows(*views.fitted(views.keyword_rows(totals), form), form)
        if not count and not totals:
            say(views.nothing_found(database))
        if not (length and count) and (unseen := views.unseen(database, wanted, keywords)):
            say(unseen)
        if as_table and sys.stdout.isatty():
            write_lines(views.charts(database, wanted, keywords, zone))
        if as_table and (explain or (explain is None and not length)):
            write_lines(views.explanations(database, wanted, keywords if explain else keywords[:3]))
