"""`monitor prune`, `rescore` and `backup`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from monitor.cli import options
from monitor.cli.output import say

commands = typer.Typer()

LOG_EVERY = 10.0  # seconds between lines of progress, where there is no terminal for a bar


@commands.command()
def prune(
    older_than: Annotated[
        str | None,
        Option(metavar="AGE", help="Such as 30d. If left out, the setting `retention`."),
    ] = None,
    forget_after: Annotated[
        str | None,
        Option(metavar="AGE", help="Remove older rows altogether. If left out, the setting."),
    ] = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Erase the text, author and link of old posts, and give the space back. Totals stay.

    Posts with no time have no age, and are kept whole.
    """
    from monitor.app.prune import prune

    done = prune(older_than=older_than, forget_after=forget_after, db=db, config=config)
    say(f"Erased the text and author of {done['pruned']:,} result(s).")
    if done["forgotten"]:
        say(f"Removed {done['forgotten']:,} older row(s). Their totals stay.")


@commands.command()
def rescore(
    keyword: options.Keywords = None,
    lang: options.Lang = None,
    model: options.Model = None,
    referee: options.Referee = None,
    referee_model: options.RefereeModel = None,
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Give stored posts the verdicts of the configured model.

    If it is stopped, the same command goes on from there. Your own labels stay.
    """
    from monitor.app.rescore import rescore

    with _showing_progress() as progress:
        done = rescore(
            keyword,
            lang=lang,
            model=model,
            referee=referee,
            referee_model=referee_model,
            db=db,
            config=config,
            progress=progress,
        )
    say(f"Rescored {done['rescored']:,} result(s) with {done['model']}.")
    if done["left"]:
        say(
            f"{done['left']:,} dropped or pruned post(s) have no text, and keep their verdicts: "
            "`monitor replay --rescore` of their file scores them too."
        )
    if done["other_language"]:
        say(f"{done['other_language']:,} post(s) in other languages keep theirs: see --lang.")


@commands.command()
def backup(
    file: Annotated[Path, Argument(metavar="FILE", help="A new SQLite file.")],
    db: options.Db = None,
    config: options.Config = None,
) -> None:
    """Make a whole copy of the database, even while a monitor writes to it."""
    from monitor.app.backup import backup

    done = backup(file, db=db, config=config)
    say(f"Wrote {done['file']} ({done['bytes']:,} bytes).")


@contextmanager
def _showing_progress() -> Iterator[Callable[[int, float], None]]:
    from rich import console, progress

    quiet, logged = not sys.stderr.isatty(), time.monotonic()
    with progress.Progress(
        console=console.Console(stderr=True), transient=True, disable=quiet
    ) as bar:
        task = bar.add_task("Starting", total=1)

        def show(posts: int, done: float) -> None:
            nonlocal logged
            bar.update(task, completed=done, description=f"{posts:,} rescored")
            if quiet and time.monotonic() > logged + LOG_EVERY:
                logged = time.monotonic()
                say(f"{posts:,} rescored ({done:.0%})")

        yield show
