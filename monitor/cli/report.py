"""`monitor report` and `monitor compare`."""

import sys
from typing import Annotated

import msgspec
import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.options import OutputFormat
from monitor.cli.output import output_format, say, write_lines, write_rows
from monitor.errors import UsageError
from monitor.escaping import for_json_lines, for_terminal

commands = typer.Typer()

Zone = Annotated[
    str, Option(metavar="ZONE", help="The clock for periods and times, such as Europe/Paris.")
]


@commands.command()
def report(
    keyword: options.Keywords = None,
    source: options.Sources = None,
    since: options.Since = None,
    until: options.Until = None,
    every: Annotated[
        str | None, Option(metavar="LENGTH", help="One row per period, such as 15m, 1h or 1d.")
    ] = None,
    tz: Zone = "UTC",
    search: options.Search = None,
    theme: options.Theme = None,
    lang: options.Langs = None,
    reposts: options.Reposts = True,
    by_language: Annotated[bool, Option("--by-language", help="One row per language.")] = False,
    explain: Annotated[
        bool | None,
        Option(help="Add the themes and posts behind each side. A table does so for 3 keywords."),
    ] = None,
    manifest: Annotated[
        bool, Option("--manifest", help="Write the rows and how they were made, as JSON.")
    ] = False,
    form: options.Format = OutputFormat.TABLE,
    output: options.Output = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Show volume and mood per keyword, or over time."""
    from monitor.app.filters import make_filter
    from monitor.app.report import Report
    from monitor.cli.report_views import charts, explanations, fitted
    from monitor.config import load_settings
    from monitor.exporting import save
    from monitor.store.database import open_database

    if manifest and form not in (OutputFormat.TABLE, OutputFormat.JSONL):
        raise UsageError("--manifest is written as JSON: leave out --format")
    wanted = make_filter(
        keyword, source, since, until, tz, search=search, lang=lang, reposts=reposts
    )
    settings = load_settings(config, db=db)
    with open_database(settings.db) as database:
        found = Report(database, wanted, settings, every, tz, theme, by_language)
        if manifest:
            encoded = for_json_lines(msgspec.json.encode(found.manifest(bool(explain))))
            encoded = msgspec.json.format(encoded, indent=2 if form is OutputFormat.TABLE else -1)
            if output:
                save([encoded, b"\n"], output)
            else:
                write_lines([encoded.decode()])
            return
        form = output_format(form, output)
        as_table, cell = (
            form is OutputFormat.TABLE,
            list if form is OutputFormat.JSONL else "\n".join,
        )
        write_rows(*fitted(found.table(bool(explain) and not as_table, cell), form), form, output)
        for note in found.notes(audits=as_table):
            say(note)
        if as_table and sys.stdout.isatty():
            write_lines(charts(found))
        if as_table and (explain or (explain is None and not every)):
            write_lines(explanations(found, bool(explain)))


@commands.command()
def compare(
    a: Annotated[str, Argument(metavar="KEYWORD", help="The first keyword.")],
    b: Annotated[str | None, Argument(metavar="[OTHER]", help="The one to set against it.")] = None,
    split: Annotated[
        str | None, Option(metavar="TIME", help="Compare one keyword after and before this time.")
    ] = None,
    source: options.Sources = None,
    since: options.Since = None,
    until: options.Until = None,
    tz: Zone = "UTC",
    lang: options.Langs = None,
    reposts: options.Reposts = True,
    form: options.Format = OutputFormat.TABLE,
    output: options.Output = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Tell whether two keywords, or two periods of one, really differ in net sentiment."""
    from monitor.app.compare import compare

    row = compare(
        a,
        b,
        split=split,
        source=source,
        since=since,
        until=until,
        tz=tz,
        lang=lang,
        reposts=reposts,
        db=db,
        config=config,
    )
    if (form := output_format(form, output)) is not OutputFormat.TABLE:
        write_rows(list(row), [row], form, output)
        return
    sides = [(row[side], row[f"posts_{side}"], row[f"net_{side}"]) for side in "ab"]
    write_rows(("keyword", "posts", "net"), sides, form)
    difference = f"difference {row['difference']:+.3f}, margin {row['margin']:.3f}"
    write_lines(["", difference, for_terminal(row["verdict"])])
