"""Scored posts, column by column: the shape in which the writer works on a batch."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from msgspec.structs import astuple
from xxhash import xxh3_64_intdigest

from monitor.records import LABELS, PLAIN_SOURCE, Post, Selection, Verdicts

Columns = dict[str, list[Any]]

# `label` indexes LABELS; `millis` is the post's Unix time, NaN if it has none.
VERDICT = ("label", "confidence", "score", "neutrality", "model")
_NAMES = np.array(LABELS, dtype=object)


def to_columns(selection: Selection, verdicts: Verdicts, threshold: float) -> Columns:
    posts = selection.posts
    fields = zip(*map(astuple, posts), strict=True) if posts else [()] * len(Post.__struct_fields__)
    rows: Columns = dict(zip(Post.__struct_fields__, map(list, fields), strict=True))
    seconds = np.array([time.timestamp() if time else np.nan for time in rows.pop("created_at")])
    rows["millis"] = np.floor(np.round(seconds * 1e6) / 1000).tolist()
    rows["keyword"] = selection.keywords
    rows["label"] = verdicts.labels.tolist()
    rows["confidence"] = verdicts.confidence.tolist()
    rows["score"] = verdicts.scores.tolist()
    rows["neutrality"] = verdicts.probabilities[:, 1].round(4).tolist()
    rows["model"] = list(verdicts.models)
    rows["author_hash"] = [
        xxh3_64_intdigest(author.encode()) >> 1 if author else None for author in rows["author"]
    ]
    rows["fingerprint"] = [
        xxh3_64_intdigest(b"%.0f %b" % (millis, text.encode())) >> 1
        if source == PLAIN_SOURCE
        else 0
        for source, millis, text in zip(rows["source"], rows["millis"], rows["text"], strict=True)
    ]
    rows["stored"] = verdicts.reach(threshold)
    rows["pruned"] = [0] * len(posts)
    return rows


def readable_columns(rows: Columns) -> Columns:
    """The columns that users read as text."""
    times = np.array(rows["millis"]).astype("datetime64[ms]")
    created_at = np.datetime_as_string(times, timezone="UTC").tolist()
    if np.isnat(times).any():
        created_at = [None if text == "NaT" else text for text in created_at]
    return {"created_at": created_at, "sentiment": _NAMES[rows["label"]].tolist()}


def pick(rows: Columns, chosen: Sequence[bool]) -> Columns:
    if all(chosen):
        return rows
    return {name: list(compress(column, chosen)) for name, column in rows.items()}
