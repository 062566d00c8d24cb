"""Keeps the `totals` table equal to the sums over `results`, `unsure` and `skipped`."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from monitor.records import LABELS
from monitor.store.engines import Backend, is_uniform
from monitor.store.schema import IRRELEVANT, SCALE, SPANS, UNDATED, totals
from monitor.store.write.columns import Columns, without_defaults

KINDS = ("keyword", "source", "language", "model", "repost", "watch")
KEYS = tuple(column.name for column in totals.primary_key)
MEASURES = tuple(column.name for column in totals.columns if not column.primary_key)
# The columns of a post that the totals depend on.
TALLIED = {*KINDS, "created_at", "sentiment", "user_label", "score", "neutrality"}
TALLIED |= {"stored", "drawn", "repeat", "excluded"}

_PLACES = {label: place for place, label in enumerate(LABELS)}

Measures = dict[str, NDArray[Any]]


def tally(connection: Connection, backend: Backend, rows: Columns, sign: int) -> None:
    """Adds scored posts to the totals, or with a sign of -1 takes them away."""
    if rows["keyword"]:
        _add(connection, backend, rows, _measures(rows), sign)


def tally_skipped(connection: Connection, backend: Backend, rows: Columns, sign: int) -> None:
    if size := len(rows["keyword"]):
        rows = rows | {"model": [""] * size, "watch": [0] * size}
        _add(connection, backend, rows, {"skipped": np.ones(size)}, sign)


def _measures(rows: Columns) -> Measures:
    def flag(name: str) -> NDArray[np.bool_]:
        return np.frombuffer(bytes(rows[name]), bool)

    excluded, repeat = flag("excluded"), flag("repeat")
    heard = ~(excluded | repeat)
    labels = np.array(rows["user_label"], object) if any(rows["user_label"]) else None
    irrelevant = heard & (labels == IRRELEVANT)
    counted = heard & ~irrelevant
    sentiment = np.frombuffer(bytes(map(_PLACES.__getitem__, rows["sentiment"])), np.uint8)
    return {
        **{label: counted & (sentiment == place) for label, place in _PLACES.items()},
        **{name: counted & flag(name) for name in ("stored", "drawn")},
        **{name: heard * np.rint(np.array(rows[name]) * SCALE) for name in ("score", "neutrality")},
        IRRELEVANT: irrelevant,
        "repeats": repeat & ~excluded,
        "excluded": excluded,
    }


def _add(
    connection: Connection, backend: Backend, rows: Columns, measures: Measures, sign: int
) -> None:
    sums = _sums(rows, {name: sign * values for name, values in measures.items() if values.any()})
    zeros = dict.fromkeys(MEASURES, [0] * len(sums["span"]))
    backend.add_up(connection, totals, without_defaults(totals, zeros | sums))
    if sign < 0:
        backend.delete(connection, totals, {name: sums[name] for name in KEYS} | zeros)


def _sums(rows: Columns, measures: Measures) -> Columns:
    kinds, names = _kinds(rows)
    millis = np.array(rows["millis"], dtype=float)
    undated = np.isnan(millis)
    seconds = np.where(undated, 0, millis).astype(np.int64) // 1000

    sums: Columns = {name: [] for name in (*KEYS, *measures)}
    for span in (UNDATED, *SPANS):
        within = np.flatnonzero(undated == (span == UNDATED))
        starts = seconds[within] // max(span, 1) * span
        groups, members = np.unique(starts * len(names) + kinds[within], return_inverse=True)
        sums["span"] += [span] * len(groups)
        sums["start"] += (groups // len(names)).tolist()
        for name, values in zip(KINDS, names[groups % len(names)].T, strict=True):
            sums[name] += values.tolist()
        for name, values in measures.items():
            sums[name] += np.bincount(members, values[within]).astype(np.int64).tolist()
    sums["repost"] = list(map(int, sums["repost"]))
    return sums


def _kinds(rows: Columns) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Each row's kind, as a number, and for each number its values of KINDS."""
    kinds = np.zeros(len(rows["keyword"]), np.int64)
    for column in map(rows.__getitem__, KINDS):
        if not is_uniform(column):  # most are the same throughout a batch
            codes: defaultdict[object, int] = defaultdict(count().__next__)
            kinds = np.fromiter(map(codes.__getitem__, column), np.int64) + kinds * len(codes)
    _, firsts, kinds = np.unique(kinds, return_index=True, return_inverse=True)
    return kinds, np.array([[rows[name][at] for name in KINDS] for at in firsts], object)
