"""`monitor query` and `monitor alerts`, which list what is stored."""

import sys
from operator import itemgetter
from typing import Annotated, Any

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import output_format, say, write_rows

commands = typer.Typer()

TABLE_COLUMNS = ("created_at", "keyword", "source", "sentiment", "confidence", "author", "text")
REACH_COLUMNS = (
    "likes",
    "reposts",
    "followers",
    "created_at",
    "keyword",
    "sentiment",
    "author",
    "text",
)
TERMINAL_ROWS = 50


@commands.command()
def query(
    keyword: options.Keywords = None,
    sentiment: options.Sentiments = None,
    source: options.Sources = None,
    since: options.Since = None,
    until: options.Until = None,
    min_confidence: options.MinConfidence = None,
    search: options.Search = None,
    theme: options.Theme = None,
    lang: options.Langs = None,
    reposts: options.Reposts = True,
    sort: Annotated[
        str, Option(metavar="time|reach", help="Reach is likes plus reposts.")
    ] = "time",
    limit: Annotated[
        int | None,
        Option(help=f"At most this many rows. A table on a terminal stops at {TERMINAL_ROWS}."),
    ] = None,
    form: options.Format = OutputFormat.TABLE,
    output: options.Output = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Show stored results, newest first or by reach."""
    from monitor.app.query import list_series, query
    from monitor.store.read.queries import COLUMNS

    form = output_format(form, output)
    cut_short = limit is None and not output and form is OutputFormat.TABLE and sys.stdout.isatty()
    rows = query(
        keywords=keyword,
        sentiment=sentiment,
        source=source,
        since=since,
        until=until,
        min_confidence=min_confidence,
        search=search,
        theme=theme,
        lang=lang,
        reposts=reposts,
        sort=sort,
        limit=TERMINAL_ROWS if cut_short else limit,
        db=db,
        config=config,
    )
    if form is OutputFormat.TABLE:
        columns = REACH_COLUMNS if sort.lower() == "reach" else TABLE_COLUMNS
        count = write_rows(columns, map(itemgetter(*columns), map(_for_table, rows)), form, output)
    else:
        count = write_rows(COLUMNS, rows, form, output)
    if not count:
        held = [f"{keyword} on {source}" for keyword, source in list_series(db, config)]
        more = ", …" * (len(held) > 10)
        say(f"No stored result fits. The database holds {', '.join(held[:10]) or 'none'}{more}.")
    if cut_short and count == TERMINAL_ROWS:
        say(f"These are the first {TERMINAL_ROWS}; --limit shows more.")


def _for_table(row: dict[str, Any]) -> dict[str, Any]:
    if row["user_label"]:
        row["sentiment"] = f"{row['user_label']} (model: {row['model_sentiment']})"
    return row | {"author": row["handle"] or row["author"]}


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
    output: options.Output = None,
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
    if not write_rows(Alert.__struct_fields__, found, form, output):
        say("No alert fits." if detect else "No stored alert fits; --detect searches the posts.")
