"""Takes in the labels that users give: answers to an audit, and corrections of their own choice."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from monitor.app.filters import Names, make_filter
from monitor.config import Settings, load_settings
from monitor.errors import MonitorError, UsageError
from monitor.formats.fields import USUAL_NAMES, normalise
from monitor.sentiment.labels import IRRELEVANT, parse_label
from monitor.store.database import Database, open_database
from monitor.store.read.lookup import Key, find_by_id, find_by_text, find_key
from monitor.store.read.queries import Filter
from monitor.store.read.sums import KINDS
from monitor.store.state.audits import mark_answered, read_drawn
from monitor.store.write.labels import set_labels

NEARLY_ALL = 0.9
_BLANKS = ("", "None", "nan", "<NA>")  # as pandas gives an empty cell


class Row(NamedTuple):
    place: str  # for a message
    wanted: Filter  # its keyword and source, if it has them
    post_id: str
    text: str
    label: str | None
    shows_verdict: bool


def label(
    source: str | Path | Iterable[Any],
    *,
    keywords: Names = None,
    encoding: str | None = None,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> dict[str, Any]:
    """Reads a file, dicts or a DataFrame with a `label` for each post. It saves all or nothing.

    Returns how many labels were `random` and how many `corrections`, how many rows were `blank`,
    and the places of those `not_found`.
    """
    rows = [_read_row(place, record) for place, record in _records(source, encoding)]
    if not any(row.label for row in rows):
        raise MonitorError("no row has a label: fill in a column named `label`")
    with open_for_labels(load_settings(config, db=db)) as database:
        drawn, wanted = read_drawn(database), make_filter(keywords, None, None, None)
        posts = list(zip(rows, _find(database, rows, wanted, drawn), strict=True))
        labels = {key: row.label for row, keys in posts for key in keys if row.label}
        if not labels:
            raise MonitorError(f"none of these posts is in {database.name}: check --db")
        asked = not any(row.shows_verdict for row in rows) and _is_audit(labels, drawn)
        save_labels(database, labels, asked)
    random = len(labels.keys() & drawn) * asked
    return {
        "random": random,
        "corrections": len(labels) - random,
        "blank": sum(not row.label for row in rows),
        "not_found": [row.place for row, keys in posts if row.label and not keys],
    }


def correct(database: Database, result_id: int, label: str | None) -> None:
    """Changes the label of a row of `results`. None gives it back the model's."""
    if not (key := find_key(database, result_id)):
        raise UsageError(f"there is no result {result_id}: its post may have been deleted")
    save_labels(database, {key: label})


def save_labels(database: Database, labels: Mapping[Key, str | None], asked: bool = False) -> None:
    """Only labels that were `asked` for, with the verdict hidden, can count as random."""
    if unknown := set(labels.values()).difference(KINDS, [None]):
        raise UsageError(f"{unknown.pop()!r} is not a label: use {', '.join(KINDS)}")
    with database.writing() as connection:
        set_labels(connection, database.backend, [(*key, each) for key, each in labels.items()])
        mark_answered(connection, [key for key in labels if not labels[key]], answered=False)
        mark_answered(connection, [key for key in labels if labels[key] and asked])


@contextmanager
def open_for_labels(settings: Settings) -> Iterator[Database]:
    patience = settings.lock_timeout.total_seconds()
    # Opened first for reading, which refuses to create one.
    with open_database(settings.db), open_database(settings.db, True, patience) as database:
        yield database


def _is_audit(labels: Mapping[Key, object], drawn: Mapping[Key, bool]) -> bool:
    """A list of chosen posts may hold a few that happen to be drawn, which are no fair sample."""
    keywords = {key.keyword for key in labels}
    waiting = {key for key, answered in drawn.items() if key.keyword in keywords and not answered}
    only_drawn = len(labels.keys() & drawn) >= NEARLY_ALL * len(labels)
    return only_drawn or len(labels.keys() & waiting) >= NEARLY_ALL * len(waiting) > 0


def _records(source: Any, encoding: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    from monitor.sources.file import read_records

    if isinstance(source, str | os.PathLike):
        for line, record in read_records(os.fspath(source), ["label"], encoding):
            yield f"{source}:{line}", record
        return
    rows = source.to_dict("records") if hasattr(source, "columns") else source
    for number, row in enumerate(rows if isinstance(rows, Iterable) else [rows], 1):
        if not isinstance(row, Mapping):
            raise UsageError("labels come from one file, a DataFrame or dicts")
        yield f"row {number}", {normalise(str(name)): value for name, value in row.items()}


def _read_row(place: str, record: dict[str, Any]) -> Row:
    def cell(*names: str) -> str:
        cells = (str(record[name]) for name in names if name in record)
        text = next((each for each in cells if each not in _BLANKS), "")
        return text.encode(errors="replace").decode().replace("\0", "")

    typed = cell("label").strip()
    kind = KINDS.index(IRRELEVANT) if typed.casefold() == IRRELEVANT else parse_label(typed)
    if typed and kind is None:
        raise MonitorError(f"{place}: unknown label {typed[:40]!r}: use {', '.join(KINDS)}")
    keyword, source = ([name] if (name := cell(n).strip()) else [] for n in ("keyword", "source"))
    return Row(
        place,
        Filter(keywords=keyword, sources=source),
        cell("postid", *USUAL_NAMES["id"]).strip(),
        cell(*USUAL_NAMES["text"]),
        None if kind is None else KINDS[kind],
        bool(cell("sentiment") and cell("confidence", "score", "model")),
    )


def _find(
    database: Database, rows: list[Row], wanted: Filter, drawn: Mapping[Key, bool]
) -> list[list[Key]]:
    """The posts that each row means. A spreadsheet rounds long ids, so a text will do too."""
    by_id, by_text = defaultdict[str, dict[Key, str | None]](dict), defaultdict(list)
    for key, text in find_by_id(database, {row.post_id for row in rows if row.label}):
        by_id[key.post_id][key] = text

    def fitting(row: Row, keys: Iterable[Key]) -> list[Key]:
        return [key for key in keys if wanted.admits(*key[:2]) and row.wanted.admits(*key[:2])]

    def with_id(row: Row) -> list[Key]:
        texts = by_id[row.post_id]
        keys = fitting(row, texts)
        # Two plain files can each have a post `1`, which only its text tells apart.
        known = {key[1:]: text.split() for key in keys if (text := texts[key])}
        same = [key for key in keys if known.get(key[1:]) == row.text.split()]
        is_sure = row.wanted.sources or not (row.text and known)
        return same or (keys if is_sure and len({key[1:] for key in keys}) == 1 else [])

    found = list(map(with_id, rows))
    lost = {row.text for row, keys in zip(rows, found, strict=True) if row.label and not keys}
    for key, text in find_by_text(database, lost - {""}):
        by_text[text].append(key)

    def with_text(row: Row) -> list[Key]:
        keys = fitting(row, by_text[row.text])
        return [key for key in keys if key in drawn] or keys

    return [keys or with_text(row) for row, keys in zip(rows, found, strict=True)]
