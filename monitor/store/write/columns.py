"""Posts, column by column: the shape in which the writer works on a batch.

The columns are those of the tables, with `stored` for which table, and `millis` for the Unix time
(NaN if there is none).
"""

from collections.abc import Iterable, Sequence
from itertools import compress
from operator import attrgetter
from typing import Any

import numpy as np
from sqlalchemy import Table
from xxhash import xxh3_64_intdigest

from monitor.languages import language_of
from monitor.records import LABELS, PLAIN_SOURCE, Post, Selection, Verdicts
from monitor.store.engines import is_uniform

Columns = dict[str, list[Any]]

VERDICT = ("sentiment", "confidence", "score", "neutrality", "model")
COUNTS = ("likes", "reposts", "followers")
# What pruning erases, and leaves in its place. A link often spells out its author.
PERSONAL: dict[str, Any] = {"hidden": 0} | dict.fromkeys(
    ("text", "author", "author_hash", "url", "say", "handle", *COUNTS)
)
_NAMES = np.array(LABELS, dtype=object)


def to_columns(selection: Selection, verdicts: Verdicts, threshold: float) -> Columns:
    posts = selection.posts
    rows = identify(posts, selection.keywords) | verdict_columns(verdicts)
    rows |= fields(posts, ("url", "handle", "alias", "reply", "hidden", *COUNTS))
    rows["stored"] = verdicts.reach(threshold)
    rows |= {name: [None] * len(posts) for name in ("id", "user_label", "model_sentiment")}
    return rows | {name: [0] * len(posts) for name in ("pruned", "repeat", "excluded")}


def identify(posts: Sequence[Post], keywords: list[str]) -> Columns:
    """What every table of posts has."""
    rows = fields(posts, ("source", "post_id", "text", "author", "lang", "version", "repost"))
    rows["keyword"] = keywords
    seconds = np.array([time.timestamp() if (time := p.created_at) else np.nan for p in posts])
    millis = np.floor(np.round(seconds * 1e6) / 1000)
    times, places = np.unique(millis, return_inverse=True)  # a busy feed's posts share their times
    texts = np.datetime_as_string(times.astype("datetime64[ms]"), timezone="UTC").astype(object)
    texts[np.isnan(times)] = None
    rows["created_at"] = texts[places].tolist()
    rows["millis"] = millis.tolist()
    rows["fingerprint"] = [
        fingerprint(millis, text) if source == PLAIN_SOURCE else 0
        for source, millis, text in zip(rows["source"], rows["millis"], rows["text"], strict=True)
    ]
    rows["author_hash"] = [
        xxh3_64_intdigest(author.encode()) >> 1 if author else None for author in rows["author"]
    ]
    languages = {tag: language_of(tag) for tag in set(rows["lang"])}
    rows["language"] = list(map(languages.__getitem__, rows["lang"]))
    return rows


def fingerprint(millis: float, text: str) -> int:
    return xxh3_64_intdigest(b"%.0f %b" % (millis, text.encode())) >> 1


def verdict_columns(verdicts: Verdicts) -> Columns:
    return {
        "sentiment": _NAMES[verdicts.labels].tolist(),
        "confidence": verdicts.confidence.tolist(),
        "score": verdicts.scores.tolist(),
        "neutrality": verdicts.probabilities[:, 1].round(4).tolist(),
        "model": list(verdicts.models),
    }


def fields(records: Sequence[object], names: Iterable[str]) -> Columns:
    return {name: list(map(attrgetter(name), records)) for name in names}


def to_millis(created_at: Sequence[str | None]) -> list[float]:
    times = np.array([text and text[:-1] for text in created_at], "datetime64[ms]")
    millis: list[float] = np.where(np.isnat(times), np.nan, times.astype(np.int64)).tolist()
    return millis


def pick(rows: Columns, chosen: Sequence[object], names: Iterable[str] = ()) -> Columns:
    """The chosen rows, and if any are named, only those columns."""
    rows = {name: rows[name] for name in names} or rows
    if all(chosen):
        return rows
    return {name: list(compress(column, chosen)) for name, column in rows.items()}


def without_defaults(table: Table, rows: Columns) -> Columns:
    """The table's columns, less those that it would fill in the same: each value costs time."""
    columns = {}
    for column in table.columns:
        values, default = rows[column.name], getattr(column.default, "arg", None)
        if values[0] != default or not is_uniform(values):
            columns[column.name] = list(map(int, values)) if default == 0 else values  # no bools
    return columns
