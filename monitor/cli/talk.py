"""`monitor themes` and `monitor authors`: what is talked about, and who is heard."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Annotated, Any

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import output_format, say, write_lines, write_rows
from monitor.escaping import for_terminal

commands = typer.Typer()

THEME_COLUMNS = ("theme", "posts", "share", "net", "change", "phrases")
PHRASES_SHOWN = 5
QUOTED = 160  # characters of a post


@commands.command()
def themes(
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
    limit: Annotated[int, Option(help="Find this many, up to 20, beside your own.")] = 8,
    form: options.Format = OutputFormat.TABLE,
    output: options.Output = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Show what the stored posts are about, with counts and examples."""
    from monitor.app.themes import COLUMNS, themes

    form = output_format(form, output)
    rows = themes(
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
        limit=limit,
        db=db,
        config=config,
    )
    if form is not OutputFormat.TABLE:
        write_rows(COLUMNS, rows, form, output)
    else:
        write_rows(THEME_COLUMNS, map(_theme_cells, rows), form, output)
        write_lines(() if output else (line for row in rows for line in _examples(row)))
    if not rows:
        say("No theme was found: it takes stored posts by three authors that share a subject.")
        return
    say(f"These themes cover {rows[0]['covered']:.0%} of the stored posts that fit.")
    if rows[0]["sampled"]:
        say("The counts are estimates from a sample; a shorter range gives exact ones.")


def _theme_cells(row: dict[str, Any]) -> tuple[object, ...]:
    phrases = ", ".join(row["phrases"][:PHRASES_SHOWN])
    more = ", ..." * (len(row["phrases"]) > PHRASES_SHOWN)
    change = row["change"] if row["change"] is None else f"{row['change']:+.3f}"
    rising = " rising" * row["rising"]
    figures = itemgetter(*THEME_COLUMNS[:-2])(row)
    return (*figures, change and change + rising, phrases + more)


def _examples(row: dict[str, Any]) -> Iterator[str]:
    if row["examples"]:
        yield from ("", for_terminal(row["theme"]))
    for text in row["examples"]:
        yield f'  "{for_terminal(text[:QUOTED])}{"..." * (len(text) > QUOTED)}"'


@commands.command()
def authors(
    keyword: options.Keywords = None,
    sentiment: options.Sentiments = None,
    source: options.Sources = None,
    since: options.Since = None,
    until: options.Until = None,
    search: options.Search = None,
    theme: options.Theme = None,
    lang: options.Langs = None,
    reposts: options.Reposts = True,
    sort: Annotated[
        str, Option(metavar="reach|followers|posts", help="Reach is likes plus reposts.")
    ] = "reach",
    limit: Annotated[int, Option(help="At most this many.")] = 20,
    form: options.Format = OutputFormat.TABLE,
    output: options.Output = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """List the authors who are heard most, with their mood."""
    from monitor.app.authors import authors
    from monitor.store.read.authors import Author

    form = output_format(form, output)
    rows = authors(
        keywords=keyword,
        sentiment=sentiment,
        source=source,
        since=since,
        until=until,
        search=search,
        theme=theme,
        lang=lang,
        reposts=reposts,
        sort=sort,
        limit=limit,
        db=db,
        config=config,
    )
    if not write_rows(Author.__struct_fields__, rows, form, output):
        say("No stored post that fits names its author.")
