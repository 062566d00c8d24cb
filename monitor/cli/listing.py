"""`monitor query` and `monitor alerts`, which list what is stored."""

import sys
from operator import itemgetter
from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import say, write_rows

commands = typer.Typer()

TABLE_COLUMNS = ("created_at", "keyword", "source", "sentiment", "confidence", "author", "text")
TERMINAL_ROWS = 50


@commands.command()
def query(
    keyword: options.Keywords = None,
    sentiment: Annotated[
        list[str] | None, Option(help="negative, neutral or positive. Repeatable.")
    ] = None,
    source: options.Sources = None,
    since: options.Since = None,
    until: options.Until = None,
    min_confidence: options.MinConfidence = None,
    search: Annotated[str | None, Option(help="Words that the text must hold.")] = None,
    limit: Annotated[
        int | None,
        Option(help=f"At most this many rows. A table on a terminal stops at {TERMINAL_ROWS}."),
    ] = None,
    form: options.Format = OutputFormat.TABLE,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Show stored results, newest first."""
    from monitor.app.query import list_series, query
    from monitor.store.read.queries import COLUMNS

    cut_short = limit is None and form is OutputFormat.TABLE and sys.stdout.isatty()
    rows = query(
        keywords=keyword,
        sentiment=sentiment,
        source=source,
        since=since,
        until=until,
        min_confidence=min_confidence,
        search=search,
        limit=TERMINAL_ROWS if cut_short else limit,
        db=db,
        config=config,
    )
    if form is OutputFormat.TABLE:
        count = write_rows(TABLE_COLUMNS, map(itemgetter(*TABLE_COLUMNS), rows), form)
    else:
        count = write_rows(COLUMNS, rows, form)
    if not count:
        held = [f"{keyword} on {source}" for keyword, source in list_series(db, config)]
        more = ", …" * (len(held) > 10)
        say(f"No stored result fits. The database holds {', '.join(held[:10]) or 'none'}{more}.")
    if cut_short and count == TERMINAL_ROWS:
        say(f"These are the newest {TERMINAL_ROWS}; --limit shows more.")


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
