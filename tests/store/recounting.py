"""The totals, worked out afresh from the rows, one post at a time."""

from collections import Counter, defaultdict
from datetime import datetime

from monitor.store.schema import SPANS, results, skipped, totals, unsure


def recount(db):
    sums = defaultdict(Counter)
    for table in (results, unsure, skipped):
        for row in db.read(table.select()):
            model, watch = ("", 0) if table is skipped else (row.model, row.watch)
            time = row.created_at and datetime.fromisoformat(row.created_at).timestamp()
            for span in SPANS if row.created_at else [0]:
                period = span, row.keyword, row.source, int(time // span * span) if span else 0
                sums[*period, row.language, model, row.repost, watch].update(measures(table, row))
    names = [column.name for column in totals.columns if not column.primary_key]
    return sorted(((*key, *map(sums[key].__getitem__, names)) for key in sums), key=repr)


def measures(table, row):
    if table is skipped:
        return {"skipped": 1}
    if row.excluded or row.repeat:
        return {"excluded" if row.excluded else "repeats": 1}
    scores = {"score": round(row.score * 10_000), "neutrality": round(row.neutrality * 10_000)}
    if row.user_label == "irrelevant":
        return scores | {"irrelevant": 1}
    return (
        scores | {row.sentiment: 1} | ({"stored": 1} if table is results else {"drawn": row.drawn})
    )
