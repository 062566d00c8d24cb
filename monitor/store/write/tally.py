"""Keeps the `totals` table equal to the sums over `results` and `unsure`."""

from collections import defaultdict
from itertools import count

import numpy as np
from sqlalchemy import Connection, bindparam

from monitor.records import LABELS
from monitor.store.engines import Backend
from monitor.store.schema import SPANS, UNDATED, totals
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
    # Each pair of keyword and source is given the next number when it is first met.
    codes: defaultdict[tuple[str, str], int] = defaultdict(count().__next__)
    pairs = zip(rows["keyword"], rows["source"], strict=True)
    series = np.fromiter(map(codes.__getitem__, pairs), np.int64)
    keywords, sources = np.array(list(codes), dtype=object).T
    labels, millis = np.array(rows["label"]), np.array(rows["millis"], dtype=float)
    measures = [*(labels == label for label in range(len(LABELS))), np.array(rows["stored"])]
    undated = np.isnan(millis)
    seconds = np.where(undated, 0, millis).astype(np.int64) // 1000

    sums: Columns = {name: [] for name in KEYS + MEASURES}
    for span in (UNDATED, *SPANS):
        counted = np.flatnonzero(undated == (span == UNDATED))
        starts = seconds[counted] // max(span, 1) * span
        groups, members = np.unique(starts * len(codes) + series[counted], return_inverse=True)
        sums["span"] += [span] * len(groups)
        sums["start"] += (groups // len(codes)).tolist()
        sums["keyword"] += keywords[groups % len(codes)].tolist()
        sums["source"] += sources[groups % len(codes)].tolist()
        for name, values in zip(MEASURES, measures, strict=True):
            sums[name] += (sign * np.bincount(members, values[counted]).astype(np.int64)).tolist()
    return sums
