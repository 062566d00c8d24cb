"""Puts a keyword's definition in force: the posts that it excludes stop counting, but stay."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

import msgspec
from msgspec.structs import replace
from sqlalchemy import func, select

from monitor.config import Watch
from monitor.matching import Matcher
from monitor.records import EVERYTHING
from monitor.store.database import Database
from monitor.store.read.queries import Filter, read_keywords
from monitor.store.read.watches import Definition, match_alike, read_watches
from monitor.store.schema import positions, results, unsure, watches
from monitor.store.state.health import LIVE_SCOPE
from monitor.store.write.held import Held, amend, read_held, select_held
from monitor.store.write.pages import KEYWORD, Page, read_pages, revise
from monitor.store.write.reach import LOOK_UPS
from monitor.times import to_text

log = logging.getLogger(__name__)


def define(database: Database, given: Sequence[Watch]) -> dict[str, int]:
    """Returns the number of each keyword's definition. After a kill, it goes on where it was."""
    history = read_watches(database)
    new = [w for w in given if w.name not in history or history[w.name][-1].watch != w]
    held = set(read_keywords(database, Filter())).difference(history) if new else set()
    # Schema 1 kept no definitions. It had another only if this one excludes a post of its time.
    outdated = {w.name for w in new if w.name in held and _excludes_any(database, w)}
    if new:
        _record(database, new, history, outdated)
        history = read_watches(database)
    for watch in given:
        if not history[watch.name][-1].applied:
            _apply(database, watch, history[watch.name][-1].number)
    return {watch.name: history[watch.name][-1].number for watch in given} or {EVERYTHING: 0}


def _record(
    database: Database, new: list[Watch], history: dict[str, list[Definition]], outdated: set[str]
) -> None:
    now, rows = datetime.now(UTC), []
    for watch in new:
        earlier = history.get(watch.name, [])
        if watch.name in outdated:
            earlier = [Definition(now, 0, None, True)]
            rows.append((watch.name, 0, to_text(now), 0, None, 1))
        numbers = [known.number for known in earlier if match_alike(known.watch, watch)]
        number = numbers[0] if numbers else len(earlier)
        applied = not earlier or (earlier[-1].number == number and earlier[-1].applied)
        definition = msgspec.json.encode(watch).decode()
        rows.append((watch.name, len(earlier), to_text(now), number, definition, int(applied)))
    with database.writing() as connection:
        first = database.backend.insert(watches).on_conflict_do_nothing()  # of workers starting
        connection.execute(first, [dict(zip(watches.c.keys(), row, strict=True)) for row in rows])
        if not all(applied for *_, applied in rows):  # only reading a file again settles its posts
            connection.execute(
                positions.delete().where(positions.c.scope.not_in([LIVE_SCOPE, LOOK_UPS]))
            )


def _matching(matcher: Matcher, page: Page) -> set[int]:
    return {place for place, *_ in matcher.find([text or "" for text in page.texts])}


def _excludes_any(database: Database, watch: Watch) -> bool:
    matcher = Matcher([watch], "any")
    pages = read_pages(database, watch.name == KEYWORD, results.c.text.is_not(None))
    return any(len(_matching(matcher, page)) < len(page.ids) for page in pages)


def _apply(database: Database, watch: Watch, number: int) -> None:
    """A post with no text cannot be matched again, so it counts until a replay settles it."""
    log.info("The definition of %s has changed: matching its stored posts again", watch.name)
    matcher, post = Matcher([watch], "any"), results.c

    def settle(matching: set[int], held: Held, place: int) -> None:
        held.excluded = int(not held.pruned and place not in matching)
        if place in matching:
            held.watch = number

    due = (post.excluded == 1) | (post.watch != number) & post.text.is_not(None)
    for page in read_pages(database, watch.name == KEYWORD, due):
        revise(database, page, partial(settle, _matching(matcher, page)))
    last = select(func.max(watches.c.turn)).filter_by(keyword=watch.name).scalar_subquery()
    with database.writing() as connection:
        dropped = read_held(
            connection,
            select_held(unsure).where(unsure.c.keyword == watch.name, unsure.c.excluded == 1),
        )
        amend(connection, database.backend, [(held, replace(held, excluded=0)) for held in dropped])
        done = watches.update().filter_by(keyword=watch.name, turn=last, number=number)
        connection.execute(done.values(applied=1))
