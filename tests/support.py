"""Invented posts, and a way to put them through the real matcher and writer."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np

from monitor.config import Watch
from monitor.matching import Matcher
from monitor.records import Batch, Checkpoint, Post, Verdicts
from monitor.store.database import open_database
from monitor.store.schema import metadata
from monitor.store.write.writer import Writer

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)


def post(number, text="acme is good", **fields):
    """A post on X, `number` seconds after noon."""
    usual = {
        "source": "x",
        "post_id": str(number),
        "created_at": NOON + timedelta(seconds=number),
        "author": f"user{number}",
    }
    return Post(text=text, **usual | fields)


class WordJudge:
    """Reads the verdict off the text: `good` or `bad`, and `maybe` for only four votes of seven."""

    def __init__(self, name="words"):
        self.name = name

    def judge(self, texts, languages=()):
        words = [set(re.findall(r"\w+", text)) for text in texts]
        labels = np.array([2 if "good" in w else 0 if "bad" in w else 1 for w in words], dtype=int)
        confidence = np.array([4 / 7 if "maybe" in w else 1.0 for w in words])
        return Verdicts(labels, confidence, np.eye(3)[labels] * 0.7 + 0.1, [self.name] * len(texts))


def feed(
    db, events, keywords=("acme",), min_confidence=0.8, judge=None, size=5000, gaps=(), lang="en"
):
    """Commits the events in batches of `size`, and returns their outcomes."""
    watches = [Watch(each) if isinstance(each, str) else each for each in keywords]
    matcher, writer = Matcher(watches, lang), Writer(db, min_confidence, watches, "test")
    events, outcomes = list(events), Counter()
    for start in range(0, len(events) or 1, size):
        batch = Batch(events[start : start + size], Checkpoint("replay", gaps=list(gaps)))
        selection = matcher.select(batch)
        verdicts = (judge or WordJudge()).judge(selection.texts)
        outcomes.update(writer.commit(selection, verdicts).outcomes)
    return outcomes


def dump(db, *names):
    """The named tables (by default, all that hold posts) of a database or a location."""
    if not hasattr(db, "reading"):
        with open_database(str(db)) as opened:
            return dump(opened, *names)
    with db.reading() as connection:
        return {
            name: sorted(map(tuple, connection.execute(metadata.tables[name].select())), key=repr)
            for name in names or ("results", "unsure", "totals", "erased", "aliases")
        }
