"""Asks for labels on a terminal. Each is saved as it is given."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

import typer

from monitor.app.audit import Question, answer, undo
from monitor.cli.output import say
from monitor.insight.totals import keyword_totals
from monitor.store.database import Database
from monitor.store.read.queries import Filter

KEYS = {"1": "negative", "2": "neutral", "3": "positive", "4": "irrelevant"}
UNDO, STOP = "u", "q"
PROMPT = "   ".join([*map(" ".join, KEYS.items()), f"{UNDO} undo", f"{STOP} stop"])


def ask(database: Database, posts: Sequence[Question]) -> None:
    waiting, done, keys = deque(posts), list[Question](), _keys()
    say("How does the author feel about the keyword? A post on something else is irrelevant.")
    while waiting:
        post = waiting[0]
        say()
        say(f"{post.keyword}, {len(done) + 1} of {len(done) + len(waiting)}")
        say(f"  {post.text}")
        say(PROMPT)
        if (key := next(keys, STOP)) == STOP:
            say("Stopped. The same command goes on from here.")
            return
        if key in KEYS:
            answer(database, post, KEYS[key])
            done.append(waiting.popleft())
            say(f"  = {KEYS[key]}")
        elif last := undo(database, (done.pop() if done else post).keyword):
            waiting.appendleft(last)


def sum_up(database: Database, wanted: Filter) -> None:
    for row in keyword_totals(database, wanted):
        if row.net is not None:
            say(f"{row.keyword}: net {row.net:+.2f} ± {row.margin:.2f}, on {row.audited:,} labels.")


def _keys() -> Iterator[str]:
    """Those that mean something, until Ctrl-C or Ctrl-D."""
    with suppress(KeyboardInterrupt, EOFError):
        while typed := typer.getchar():
            if not typed.startswith("\x1b"):  # an arrow or a function key, which may hold digits
                yield from (key for key in typed.lower() if key in (*KEYS, UNDO, STOP))
