"""How many posts were billed on each UTC day."""

from collections.abc import Collection
from datetime import date

from sqlalchemy import bindparam, select
from xxhash import xxh3_64_hexdigest

from monitor.conditions import Spend
from monitor.store.database import Database
from monitor.store.schema import billed, spend


class SpendLedger:
    """Each charge commits by itself, so that it counts even if its post is never stored."""

    def __init__(self, database: Database) -> None:
        self._database = database
        note, insert = database.backend.insert(billed), database.backend.insert(spend)
        self._note = note.on_conflict_do_nothing().returning(billed.c.post)
        sums = {name: spend.c[name] + insert.excluded[name] for name in Spend._fields}
        self._add = insert.on_conflict_do_update(index_elements=["day"], set_=sums).returning(
            spend.c.posts, spend.c.searched
        )
        self._forget = billed.delete().where(billed.c.day < bindparam("today"))

    def read(self, day: date) -> Spend:
        query = select(spend.c.posts, spend.c.searched).filter_by(day=day.isoformat())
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
