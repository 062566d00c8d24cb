"""For a look-up in the background: which stored posts are due, and what was found."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import func, select

from monitor.store.database import Database
from monitor.store.engines import overwriting
from monitor.store.schema import positions, results
from monitor.store.state.feeds import read_positions
from monitor.times import to_text

LOOK_UPS = "look-ups"  # the scope of each job's position, which is the last id that it has passed
RECENT = timedelta(days=2)  # an archive that was replayed is not looked up
AHEAD = timedelta(minutes=10)  # a post dated later than this holds up nothing


class Due(NamedTuple):
    id: int
    post_id: str
    author: str | None


def looked_up_since(database: Database) -> str:
    """Posts dated from then on are to be looked up. Empty where look-ups are off."""
    return read_positions(database, LOOK_UPS).get("since", "")


def switch_look_ups(database: Database, on: bool) -> None:
    """Lets whoever quotes posts know, even if no look-up has ever been answered."""
    if on != bool(looked_up_since(database)):
        since = to_text(datetime.now(UTC) - RECENT) if on else ""
        with database.writing() as connection:
            position = {"scope": LOOK_UPS, "name": "since", "position": since}
            connection.execute(overwriting(database.backend, positions), position)


def due_posts(
    database: Database, job: str, source: str, limit: int, age: timedelta = timedelta(0)
) -> list[Due]:
    """The next recent posts for this job, in order of arrival, up to the first under `age` old."""
    now, post = datetime.now(UTC), results.c
    passed = int(read_positions(database, LOOK_UPS).get(job, 0))
    [(last,)] = database.read(select(func.coalesce(func.max(post.id), 0)))
    recent = (post.created_at >= to_text(now - RECENT)) & (post.created_at <= to_text(now + AHEAD))
    query = select(post.created_at, *post[Due._fields]).order_by(post.id).limit(limit)
    rows = database.read(
        query.where(post.id > passed, post.source == source, recent, post.text.is_not(None))
    )
    if not rows and last > passed:  # so that they are not searched again
        save_reach(database, job, [Due(last, "", None)], {})
    ripe = takewhile(lambda row: not age or row.created_at <= to_text(now - age), rows)
    return [Due(*row[1:]) for row in ripe]


def save_reach(
    database: Database, job: str, due: Sequence[Due], found: Mapping[str, Mapping[str, object]]
) -> None:
    """Moves the job past `due`. `found` has, by post id, values for columns of `results`."""
    if not due:
        return
    with database.writing() as connection:
        for post in due:
            if values := found.get(post.post_id):
                held = results.update().where(results.c.id == post.id, results.c.text.is_not(None))
                flags = {name: int(on) for name, on in values.items() if isinstance(on, bool)}
                connection.execute(held.values({**values, **flags}))
        position = {"scope": LOOK_UPS, "name": job, "position": str(due[-1].id)}
        connection.execute(overwriting(database.backend, positions), position)
