"""Matching, scoring and writing, each at work on its own batch."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

import msgspec
from xxhash import xxh3_64_hexdigest

from monitor.config import Settings
from monitor.matching import Matcher
from monitor.pipeline.overlap import in_thread
from monitor.pipeline.scoring import load_judge
from monitor.records import Batch, Checkpoint, Judge, Receipt, Selection
from monitor.store.database import Database
from monitor.store.writer import Writer

# Batches that pile up behind a busy stage are merged into one transaction, up to this size.
MERGED_ITEMS = 8192
MERGED_CHARACTERS = 4_000_000


def scope_of(*settings: object) -> str:
    """Names a set of saved positions, so that a feed is read afresh under other settings."""
    return xxh3_64_hexdigest(msgspec.json.encode(settings))


class Pipeline:
    def __init__(
        self, settings: Settings, database: Database, scope: str, judge: Judge | None = None
    ) -> None:
        self.judge = judge or load_judge(settings)
        self._matcher = Matcher(settings.watch, settings.lang)
        self._min_confidence = settings.min_confidence
        self._database, self._scope = database, scope

    def run(self, batches: Iterable[Batch]) -> Iterator[Receipt]:
        """Yields after each commit. A source's error is raised once its batches are committed."""
        return self.commit(self.select(batches))

    def select(self, batches: Iterable[Batch]) -> Iterator[Selection]:
        """The first half of `run`. It needs neither the model nor the database."""
        return in_thread(map(self._matcher.select, batches), _absorb)

    def commit(self, selections: Iterable[Selection]) -> Iterator[Receipt]:
        """The second half of `run`."""
        writer = Writer(self._database, self._min_confidence, self._matcher.keywords, self._scope)
        scored = in_thread((each, self.judge.judge(each.texts)) for each in selections)
        with closing(scored):
            for selection, verdicts in scored:
                yield writer.commit(selection, verdicts)


def _absorb(waiting: Selection, new: Selection) -> bool:
    size = sum(len(s.posts) + len(s.withdrawals) + len(s.problems) for s in (waiting, new))
    if size > MERGED_ITEMS or waiting.checkpoint.feed != new.checkpoint.feed:
        return False
    if sum(map(len, waiting.texts)) + sum(map(len, new.texts)) > MERGED_CHARACTERS:
        return False
    waiting.places += new.places
    waiting.posts += new.posts
    waiting.keywords += new.keywords
    waiting.texts += new.texts
    waiting.withdrawals |= new.withdrawals
    waiting.outcomes = dict(Counter(waiting.outcomes) + Counter(new.outcomes))
    waiting.problems += new.problems
    earlier, later = waiting.checkpoint, new.checkpoint
    waiting.checkpoint = Checkpoint(
        earlier.feed,
        earlier.positions | later.positions,
        earlier.gaps + later.gaps,
        earlier.bytes_read + later.bytes_read,
    )
    return True
