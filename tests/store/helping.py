"""Ways to write to a database and to look into it, for the tests of the write path."""

from sqlalchemy import func, select

from monitor.config import Watch
from monitor.pipeline.stages import match
from monitor.records import Batch, Checkpoint
from monitor.store.read.watches import has_unsettled
from monitor.store.schema import totals
from monitor.store.write.labels import set_labels
from monitor.store.write.writer import Writer
from tests.store.recounting import recount
from tests.support import WordJudge, dump

ACME = Watch("acme")
POSTS = ("results", "unsure", "skipped", "totals", "sample", "lotteries")
POSTS += ("erased", "erased_accounts", "aliases")


class Contrary(WordJudge):
    """Another model, which swaps good and bad, and is sure where the first is not."""

    def __init__(self):
        super().__init__("contrary")

    def judge(self, texts, languages=()):
        verdicts = super().judge(texts)
        confidence = 1 + 4 / 7 - verdicts.confidence
        probabilities = verdicts.probabilities[:, ::-1]
        return verdicts._replace(
            labels=2 - verdicts.labels, confidence=confidence.round(3), probabilities=probabilities
        )


def replay(
    db, events, *watches, size=5000, lang="en", judge=None, scope="file", threshold=0.8, **how
):
    """As a replay does it, with the writer's options."""
    watches = watches or [ACME]
    settle, writer = has_unsettled(db, watches), Writer(db, threshold, watches, scope, **how)
    batches = [
        Batch(events[n : n + size], Checkpoint("replay")) for n in range(0, len(events), size)
    ]
    for selection in match(batches, watches, lang, settle):
        writer.commit(selection, (judge or WordJudge()).judge(selection.texts))


def label(db, post_id, label):
    with db.writing() as connection:
        return set_labels(connection, db.backend, [("acme", "x", str(post_id), None, label)])


def column(db, *columns):
    found = sorted(map(tuple, db.read(select(*columns))), key=repr)
    return found if len(columns) > 1 else [value for (value,) in found]


def summed(db, *conditions):
    """The counts in the totals that are not 0."""
    names = [
        c.name for c in totals.c if not c.primary_key and c.name not in ("score", "neutrality")
    ]
    sums = select(*(func.sum(totals.c[name]) for name in names))
    [row] = db.read(sums.where(totals.c.span.in_([0, 86_400]), *conditions))
    return {name: count for name, count in zip(names, row, strict=True) if count}


def checked(db):
    """As `summed`, once the totals are seen to equal the rows."""
    assert dump(db, "totals")["totals"] == recount(db)
    return summed(db)
