"""The keywords that a command names, as the database spells them."""

from collections.abc import Sequence

from monitor.errors import UsageError
from monitor.store.database import Database
from monitor.store.read.queries import Filter, read_keywords


def named_keywords(database: Database, names: Sequence[str]) -> list[str]:
    """Each once, in the order given. No name means all."""
    held = {keyword.casefold(): keyword for keyword in read_keywords(database, Filter())}
    if not held or (unknown := [name for name in names if name.casefold() not in held]):
        cause = f"there is no keyword {unknown[0]!r}. " if held else ""
        raise UsageError(cause + what_is_held(database))
    return list(dict.fromkeys(held[name.casefold()] for name in names or held))


def what_is_held(database: Database) -> str:
    held = read_keywords(database, Filter())
    named = ", ".join(held[:20]) + ", ..." * (len(held) > 20)
    return f"The keywords are: {named}" if held else "There are no posts yet."
