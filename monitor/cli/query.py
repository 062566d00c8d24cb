"""`monitor query`."""

import sys
from contextlib import closing
from operator import itemgetter
from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import say, write_rows
from monitor.errors import UsageError
from monitor.records import LABELS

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
        Option(
            min=0,
            max=10**15,
            help=f"At most this many rows. A table on a terminal stops at {TERMINAL_ROWS}.",
        ),
    ] = None,
    form: options.Format = OutputFormat.TABLE,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Show stored results, newest first."""
    from monitor.config import load_settings
    from monitor.store.database import open_database
    from monitor.store.read.queries import COLUMNS, Filter, find_results, find_series
    from monitor.times import parse_moment

    settings = load_settings(config, db=db, min_confidence=min_confidence)
    sentiments = [label.lower() for label in sentiment or ()]
    if unknown := set(sentiments).difference(LABELS):
        raise UsageError(f"--sentiment cannot be {unknown.pop()!r}: use {', '.join(LABELS)}")
    wanted = Filter(
        keywords=keyword or (),
        sources=source or (),
        sentiments=sentiments,
        since=None if since is None else parse_moment(since),
        until=None if until is None else parse_moment(until),
        min_confidence=min_confidence,
        search=search,
    )
    columns = TABLE_COLUMNS if form is OutputFormat.TABLE else COLUMNS
    cut_short = limit is None and form is OutputFormat.TABLE and sys.stdout.isatty()
    with (
        open_database(settings.db) as database,
        closing(find_results(database, wanted, TERMINAL_ROWS if cut_short else limit)) as rows,
    ):
        count = write_rows(columns, map(itemgetter(*map(COLUMNS.index, columns)), rows), form)
        if not count:
            with database.reading() as connection:
                held = [f"{k} on {s}" for k, s in find_series(connection, Filter())]
            more = ", …" * (len(held) > 10)
            say(
                f"No stored result fits. The database holds {', '.join(held[:10]) or 'none'}{more}."
            )
    if cut_short and count == TERMINAL_ROWS:
        say(f"These are the newest {TERMINAL_ROWS}; --limit shows more.")
