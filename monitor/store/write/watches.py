"""Puts a keyword's definition in force: the posts that it excludes stop counting, but stay."""

import logging
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

import msgspec
from msgspec.structs import replace

from monitor.config import Watch
from monitor.languages import ANY
from monitor.matching import Matcher
from monitor.records import EVERYTHING
from monitor.store.database import Database
from monitor.store.read.queries import Filter, read_keywords
from monitor.store.read.watches import Definition, match_alike, read_watches
from monitor.store.schema import positions, unsure, watches
from monitor.store.state.health import LIVE_SCOPE
from monitor.store.write.columns import Columns
from monitor.store.write.held import Held, amend, read_held, select_held
from monitor.store.write.pages import KEYWORD, Page, read_pages, revise
from monitor.store.write.reach import LOOK_UPS
from monitor.times import to_text

log = logging.getLogger(__name__)

REPORT_EVERY = 5.0  # seconds


def define(database: Database, given: Sequence[Watch]) -> dict[str, int]:
    """Returns the number of each keyword's definition. After a kill, it goes on where it was."""
    history = read_watches(database)
    new = [w for w in given if w.name not in history or history[w.name][-1].watch != w]
    held = set(read_keywords(database, Filter())).difference(history) if new else set()
    # Schema 1 kept no definitions. It had another only if this one excludes a post of its time.
    outdated = _excluding(database, [watch for watch in new if watch.name in held])
    if new:
        _record(database, new, history, outdated)
        history = read_watches(database)
    numbers = {watch.name: history[watch.name][-1].number for watch in given}
    if due := [watch for watch in given if not history[watch.name][-1].applied]:
        _apply(database, due, numbers)
    return numbers or {EVERYTHING: 0}


def _record(
    database: Database, new: list[Watch], history: dict[str, list[Definition]], outdated: set[str]
) -> None:
    now, rows = datetime.now(UTC), list[tuple[object, ...]]()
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


def _matched(database: Database, given: list[Watch]) -> Iterator[tuple[Page, set[int]]]:
    """The watches' stored posts, and the places of those that their own watch matches."""
    matcher, reported = Matcher(given, ANY), time.monotonic()
    for page in read_pages(database, KEYWORD.in_(matcher.keywords)):
        found = matcher.find([text or "" for text in page.texts])
        yield page, {place for place, keyword, _ in found if keyword == page.keywords[place]}
        if time.monotonic() > reported + REPORT_EVERY:
            reported = time.monotonic()
            log.info("Matching stored posts against their watches: %d%%", 100 * page.done)


def _excluding(database: Database, given: list[Watch]) -> set[str]:
    """The names of the watches that exclude a stored post."""
    return {
        keyword
        for page, matching in (_matched(database, given) if given else ())
        for place, (keyword, text) in enumerate(zip(page.keywords, page.texts, strict=True))
        if text is not None and place not in matching
    }


def _apply(database: Database, due: list[Watch], numbers: dict[str, int]) -> None:
    """A post with no text cannot be matched again, so it counts until a replay settles it."""
    names = [watch.name for watch in due]
    log.info("Redefined %s: the stored posts that it excludes stop counting", ", ".join(names))

    def settle(matching: set[int], held: Held, place: int) -> None:
        held.excluded = int(not held.pruned and place not in matching)
        if place in matching:
            held.watch = numbers[held.keyword]

    for page, matching in _matched(database, due):
        revise(database, page, partial(settle, matching))
    excluded = select_held(unsure).where(unsure.c.keyword.in_(names), unsure.c.excluded == 1)
    with database.writing() as connection:
        changes = [(held, replace(held, excluded=0)) for held in read_held(connection, excluded)]
        amend(connection, database.backend, changes)
        keys: Columns = {"keyword": names, "number": [numbers[name] for name in names]}
        database.backend.update(connection, watches, keys, {"applied": [1] * len(names)})
