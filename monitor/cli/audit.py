"""`monitor audit` and `monitor label`, which take a user's labels."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import output_format, say, write_rows
from monitor.errors import UsageError

commands = typer.Typer()


@commands.command()
def audit(
    keyword: Annotated[
        list[str] | None, Option("--keyword", "-k", help="The keyword to audit. Repeatable.")
    ] = None,
    size: Annotated[int, Option(help="How many posts to ask for, for each keyword.")] = 100,
    since: options.Since = None,
    until: options.Until = None,
    form: Annotated[
        OutputFormat | None,
        Option("--format", case_sensitive=False, help="Write the posts out, for `monitor label`."),
    ] = None,
    output: options.Output = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Label random posts, one key each, so that reports can correct the model."""
    from monitor.app.audit import COLUMNS, next_posts
    from monitor.app.filters import make_filter
    from monitor.app.label import open_for_labels
    from monitor.cli.audit_view import ask, sum_up
    from monitor.config import load_settings

    if form or output:
        form = output_format(form or OutputFormat.TABLE, output)
    elif not sys.stdin.isatty():
        raise UsageError("there is no terminal to ask on: write the posts out with --format csv")
    wanted = make_filter(keyword, None, since, until)
    with open_for_labels(load_settings(config, db=db)) as database:
        posts = next_posts(database, wanted, size)
        if len(posts) < size * len({post.keyword for post in posts}) or not posts:
            say(f"Only {len(posts):,} more posts can be drawn fairly from that range.")
        if form:
            write_rows(
                COLUMNS, [[getattr(p, name, "") for name in COLUMNS] for p in posts], form, output
            )
            say("Fill in `label` from the top down, and read the file back with `monitor label`.")
        elif posts:
            ask(database, posts)
            sum_up(database, wanted)


@commands.command()
def label(
    file: Annotated[Path, Argument(help="An audit's file, or any export with a `label` column.")],
    keyword: options.Keywords = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's encoding, if not UTF-8.")
    ] = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Read labels from a file: negative, neutral, positive or irrelevant."""
    from monitor.app.label import label

    saved = label(file, keywords=keyword, encoding=encoding, db=db, config=config)
    say(f"Saved {saved['random']:,} random labels and {saved['corrections']:,} corrections.")
    if saved["blank"]:
        say(f"{saved['blank']:,} rows had no label.")
    if lost := saved["not_found"]:
        say(f"warning: {len(lost):,} rows name no post in the database, the first at {lost[0]}")
