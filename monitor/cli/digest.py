"""`monitor digest`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from monitor.cli import options
from monitor.cli.output import say
from monitor.errors import UsageError

commands = typer.Typer()


@commands.command()
def digest(
    keyword: options.Keywords = None,
    source: options.Sources = None,
    since: options.Since = None,
    until: options.Until = None,
    lang: options.Langs = None,
    reposts: options.Reposts = True,
    tz: Annotated[str, Option(metavar="ZONE", help="The clock, such as Europe/Paris.")] = "UTC",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ] = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Write one page that sums up a period, to pass on or to print."""
    from monitor.app.digest import digest

    if output is None and sys.stdout.isatty():
        raise UsageError("the digest is a web page: name a file, as in --output week.html")
    page = digest(
        keywords=keyword,
        source=source,
        since=since,
        until=until,
        lang=lang,
        reposts=reposts,
        tz=tz,
        output=output,
        db=db,
        config=config,
    )
    if output is None:
        sys.stdout.buffer.write(page.encode())
    else:
        say(f"Wrote {output}.")
