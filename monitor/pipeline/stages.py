"""Matching, scoring and writing, each at work on its own batch: `commit(select(batches))`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from monitor.config import Watch
from monitor.matching import Matcher
from monitor.pipeline.overlap import in_thread
from monitor.records import Batch, Checkpoint, Judge, Post, Receipt, Selection

if TYPE_CHECKING:  # a replay starts to select while the store's libraries still load
    from monitor.store.write.writer import Writer

# Batches that pile up behind a busy stage are merged into one transaction, up to this size.
MERGED_ITEMS = 12_000
MERGED_CHARACTERS = 2_000_000


def select(
    batches: Iterable[Batch],
    watches: Sequence[Watch],
    lang: str,
    linger: float = 0,
    settle: bool = False,
) -> Iterator[Selection]:
    """Needs neither the model nor the database, so it may run in another process."""
    return in_thread(match(batches, watches, lang, settle), _absorb, linger)


def match(
    batches: Iterable[Batch], watches: Sequence[Watch], lang: str, settle: bool = False
) -> Iterator[Selection]:
    """With `settle`, the store sees every post, as an earlier definition may have matched it."""
    matcher = Matcher(watches, lang)

    def sift(batch: Batch) -> Selection:
        selection = matcher.select(batch)
        if settle:
            selection.unmatched = [event for event in batch.events if type(event) is Post]
        return selection

    return map(sift, batches)


def commit(selections: Iterable[Selection], judge: Judge, writer: "Writer") -> Iterator[Receipt]:
    """Yields after each commit. A source's error is raised once its batches are committed."""
    scored = in_thread((each, judge.judge(each.texts, each.languages)) for each in selections)
    with closing(scored):
        for selection, verdicts in scored:
            yield writer.commit(selection, verdicts)


def _absorb(waiting: Selection, new: Selection) -> bool:
    size = sum(
        sum(map(len, (each.posts, each.withdrawals, each.problems, each.skipped, each.unmatched)))
        for each in (waiting, new)
    )
    if size > MERGED_ITEMS or waiting.checkpoint.feed != new.checkpoint.feed:
        return False
    if waiting.characters + new.characters > MERGED_CHARACTERS:
        return False
    waiting.places += new.places
    waiting.posts += new.posts
    waiting.keywords += new.keywords
    waiting.texts += new.texts
    waiting.characters += new.characters
    waiting.skipped += new.skipped
    waiting.unmatched += new.unmatched
    waiting.withdrawals |= new.withdrawals
    for outcome, count in new.outcomes.items():
        waiting.outcomes[outcome] = waiting.outcomes.get(outcome, 0) + count
    waiting.problems += new.problems
    earlier, later = waiting.checkpoint, new.checkpoint
    waiting.checkpoint = Checkpoint(
        earlier.feed,
        earlier.positions | later.positions,
        earlier.gaps + later.gaps,
        earlier.bytes_read + later.bytes_read,
    )
    return True
