"""How many posts X has billed on each UTC day."""

from datetime import date
from typing import NamedTuple

from sqlalchemy import select

from monitor.store.database import Database
from monitor.store.schema.health import x_spend


class Spend(NamedTuple):
    posts: int = 0
    searched: int = 0  # the part of `posts` that catching up took


class SpendLedger:
    """Each charge commits by itself, so that it counts even if its post is never stored."""

    def __init__(self, database: Database) -> None:
        self._database = database
        insert = database.insert(x_spend)
        sums = {name: x_spend.c[name] + insert.excluded[name] for name in Spend._fields}
        self._add = insert.on_conflict_do_update(index_elements=["day"], set_=sums).returning(
            x_spend.c.posts, x_spend.c.searched
        )

    def read(self, day: date) -> Spend:
        query = select(x_spend.c.posts, x_spend.c.searched).filter_by(day=day.isoformat())
        with self._database.reading() as connection:
            return Spend(*connection.execute(query).first() or ())

    def add(self, day: date, charge: Spend) -> Spend:
        """Returns the day's new total."""
        with self._database.writing() as connection:
            row = {"day": day.isoformat(), **charge._asdict()}
            return Spend(*connection.execute(self._add, row).one())
