"""Keeps the `totals` table equal to the sums over `results` and `unsure`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam

from monitor.records import LABELS
from monitor.store.engines import Backend
from monitor.store.schema.posts import SPANS, UNDATED, totals
from monitor.store.write.columns import Columns

KEYS = ("span", "keyword", "source", "start")
MEASURES = (*LABELS, "stored")

_DROP_EMPTY = totals.delete().where(
    *(totals.c[name] == bindparam(name) for name in KEYS),
    *(totals.c[label] == 0 for label in LABELS),
)


def tally(connection: Connection, backend: Backend, rows: Columns, sign: int) -> None:
    """Adds the rows to the totals, or with a sign of -1 takes them away."""
    if not rows["keyword"]:
        return
    sums = _sums(rows, sign)
    backend.add_up(connection, totals, sums)
    if sign < 0:
        periods = zip(*(sums[name] for name in KEYS), strict=True)
        connection.execute(_DROP_EMPTY, [dict(zip(KEYS, key, strict=True)) for key in periods])


def _sums(rows: Columns, sign: int) -> Columns:
    keywords, keyword_codes = _encode(rows["keyword"])
    sources, source_codes = _encode(rows["source"])
    series, series_count = keyword_codes * len(sources) + source_codes, len(keywords) * len(sources)
    labels, millis = np.array(rows["label"]), np.array(rows["millis"], dtype=float)
    measures = [*(labels == label for label in range(len(LABELS))), np.array(rows["stored"])]
    undated = np.isnan(millis)
    seconds = np.where(undated, 0, millis).astype(np.int64) // 1000

    sums: Columns = {name: [] for name in KEYS + MEASURES}
    for span in (UNDATED, *SPANS):
        counted = np.flatnonzero(undated == (span == UNDATED))
        starts = seconds[counted] // max(span, 1) * span
        groups, members = np.unique(starts * series_count + series[counted], return_inverse=True)
        sums["span"] += [span] * len(groups)
        sums["start"] += (groups // series_count).tolist()
        sums["keyword"] += keywords[groups % series_count // len(sources)].tolist()
        sums["source"] += sources[groups % len(sources)].tolist()
        for name, values in zip(MEASURES, measures, strict=True):
            sums[name] += (sign * np.bincount(members, values[counted]).astype(np.int64)).tolist()
    return sums


def _encode(column: list[str]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The column's distinct values, and each item's index among them."""
    codes = {value: code for code, value in enumerate(sorted(set(column)))}
    indexes = np.fromiter(map(codes.__getitem__, column), np.int64, len(column))
    return np.array(list(codes), dtype=object), indexes
