"""How many posts X has billed on each UTC day."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from sqlalchemy import bindparam, select
from xxhash import xxh3_64_hexdigest

from monitor.store.database import Database
from monitor.store.schema.health import x_billed, x_spend


class Spend(NamedTuple):
    posts: int = 0
    searched: int = 0  # the part of `posts` that catching up took


class SpendLedger:
    """Each charge commits by itself, so that it counts even if its post is never stored."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._note = database.insert(x_billed).on_conflict_do_nothing().returning(x_billed.c.post)
        insert = database.insert(x_spend)
        sums = {name: x_spend.c[name] + insert.excluded[name] for name in Spend._fields}
        self._add = insert.on_conflict_do_update(index_elements=["day"], set_=sums).returning(
            x_spend.c.posts, x_spend.c.searched
        )
        self._forget = x_billed.delete().where(x_billed.c.day < bindparam("today"))

    def read(self, day: date) -> Spend:
        query = select(x_spend.c.posts, x_spend.c.searched).filter_by(day=day.isoformat())
        with self._database.reading() as connection:
            return Spend(*connection.execute(query).first() or ())

    def charge(
        self, day: date, ids: Collection[str] = (), more: int = 0, searched: bool = False
    ) -> Spend:
        """Adds the posts not yet billed that day, and `more`. Returns the day's total."""
        today = day.isoformat()
        with self._database.writing() as connection:
            if ids:
                connection.execute(self._forget, {"today": today})
                # Hashed, as an id may be of any length.
                rows = [{"day": today, "post": xxh3_64_hexdigest(i.encode())} for i in set(ids)]
                more += len(connection.execute(self._note, rows).all())
            row = {"day": today, "posts": more, "searched": more if searched else 0}
            return Spend(*connection.execute(self._add, row).one())
