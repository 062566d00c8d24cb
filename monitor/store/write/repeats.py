"""An author's same words have one say a day: the earliest post's. The rest are repeats."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress
from operator import itemgetter

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Table

from monitor.store.engines import Backend
from monitor.store.schema import IS_REPEAT, results, unsure
from monitor.store.write.columns import Columns, fields, pick, to_millis
from monitor.store.write.held import Held, amend, read_held, select_held
from monitor.store.write.plan import Plan
from monitor.store.write.says import Speakers, days_of, on_day

ORDER = ("created_at", "post_id", "fingerprint")
TABLES = (results, unsure)


def mark(
    connection: Connection, backend: Backend, speakers: Speakers, new: Columns, plan: Plan
) -> None:
    """Sets `repeat` in the new rows, and in the held ones that gain or lose their say."""
    learnt = [after for before, after in plan.changes if after.say and not before.say]
    claimed = [*filter(None, new["say"]), *(held.say or 0 for held in learnt)]
    vacant = {held.say for held in plan.removed if held.say and not held.repeat}
    known = {say: id_ for say, id_ in speakers.find(claimed).items() if say not in vacant}
    rivals = _speaking(connection, backend, known, new, learnt) if known else []
    for table in TABLES if vacant else ():
        rivals += _read(connection, table, backend.among(table.c.say, [*vacant]), IS_REPEAT)
    rivals = list({_identity(held): held for held in (*learnt, *rivals)}.values())

    contested = {held.say for held in rivals}
    if len(set(claimed)) < len(claimed):
        contested.update(say for say, count in Counter(claimed).items() if count > 1)
    groups: defaultdict[int | None, list[tuple[list[str], Held | int]]] = defaultdict(list)
    for held in rivals:
        groups[held.say].append(([str(getattr(held, name)) for name in ORDER], held))
    if contested:
        for index in compress(range(len(new["say"])), map(contested.__contains__, new["say"])):
            groups[new["say"][index]].append(([str(new[name][index]) for name in ORDER], index))
    changes = []
    for group in groups.values():
        _, first = min(group, key=itemgetter(0))
        for _, post in group:
            if isinstance(post, Held):
                changes.append((post, replace(post, repeat=int(post is not first))))
            else:
                new["repeat"][post] = int(post is not first)
    amend(connection, backend, changes)

    names = ("say", "id", "stored", "repeat")
    for rows in (fields([after for _, after in changes], names), new):
        rows = pick(rows, rows["say"], names)
        if (rows := pick(rows, [not repeat for repeat in rows["repeat"]]))["say"]:
            speakers.note(rows["say"], [each or 0 for each in rows["id"]], rows["stored"])


def _speaking(
    connection: Connection,
    backend: Backend,
    known: dict[int, int],
    new: Columns,
    learnt: Sequence[Held],
) -> list[Held]:
    """The rows that have these says: at the id last known, or else somewhere in their day."""
    found: list[Held] = []
    for table, sign in zip(TABLES, (1, -1), strict=True):
        ids = [sign * id_ for id_ in known.values() if sign * id_ > 0]
        rows = _read(connection, table, backend.among(table.c.id, ids)) if ids else []
        found += [held for held in rows if held.say in known and not held.repeat]
    if lost := known.keys() - {held.say for held in found}:
        names = ("keyword", "source", "created_at", "say")
        posts = {name: new[name] + column for name, column in fields(learnt, names).items()}
        posts = pick(posts, list(map(lost.__contains__, posts["say"])))
        for day in days_of(posts | {"millis": to_millis(posts["created_at"])}):
            for table in TABLES:
                speaking = backend.among(table.c.say, [*lost]), table.c.repeat == 0
                found += _read(connection, table, on_day(table, day), *speaking)
    return found


def _read(connection: Connection, table: Table, *conditions: ColumnElement[bool]) -> list[Held]:
    return read_held(connection, select_held(table).where(*conditions))


def _identity(held: Held) -> tuple[str, int, int | None]:
    return held.post_id, held.fingerprint, held.say
