"""What a user sees of a replay: progress, the first bad records, the summary and the alerts."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from monitor.app.replay import Progress, Summary
from monitor.cli.output import say
from monitor.cli.summary import announce, describe

log = logging.getLogger(__name__)

PROBLEMS_SHOWN = 5
ALERTS_SHOWN = 20


@contextmanager
def showing_replay() -> Iterator[Progress]:
    summary: Summary | None = None
    started, problems_shown, advance_bar, stack = 0.0, 0, None, ExitStack()

    def show(latest: Summary) -> None:
        nonlocal summary, started, problems_shown, advance_bar
        if summary is None:
            announce(latest.settings, latest.database)
            advance_bar = _progress_bar(stack) if sys.stderr.isatty() else None
        if latest is not summary:
            summary, started = latest, time.monotonic()
        for problem in latest.problems[problems_shown:PROBLEMS_SHOWN]:
            log.warning("skipped %s", problem)
        problems_shown = len(latest.problems)
        if advance_bar:
            advance_bar(latest)

    try:
        with stack:
            yield show
    finally:
        if summary and summary.outcomes:
            say(f"{describe(summary.outcomes)} ({time.monotonic() - started:.1f} s)")
    from monitor.insight.alerts.wording import headline

    assert summary
    for note in summary.notes:
        say(note)
    for alert in summary.alerts[:ALERTS_SHOWN]:
        say(f"Alert (not sent): {headline(alert)}")
    if len(summary.alerts) > ALERTS_SHOWN:
        say(f"And {len(summary.alerts) - ALERTS_SHOWN:,} more alerts.")


def _progress_bar(stack: ExitStack) -> Progress:
    """It has no thread of its own, which would keep the replay from forking its reader."""
    from rich import console, progress

    bar = progress.Progress(
        console=console.Console(stderr=True), transient=True, auto_refresh=False
    )
    task = stack.enter_context(bar).add_task("Starting", total=None)

    def advance(summary: Summary) -> None:
        read = f"{summary.outcomes.total():,} read"
        bar.update(task, total=summary.size, completed=summary.bytes_read, description=read)
        bar.refresh()

    return advance
