"""The first half of the pipeline. It needs neither the model nor the database."""

from collections.abc import Iterable, Iterator

from monitor.config import Settings
from monitor.matching import Matcher
from monitor.pipeline.overlap import in_thread
from monitor.records import Batch, Checkpoint, Selection

# Batches that pile up behind a busy stage are merged into one transaction, up to this size.
MERGED_ITEMS = 12_000
MERGED_CHARACTERS = 2_000_000


def select(settings: Settings, batches: Iterable[Batch], linger: float = 0) -> Iterator[Selection]:
    return in_thread(map(Matcher(settings.watch, settings.lang).select, batches), _absorb, linger)


def _absorb(waiting: Selection, new: Selection) -> bool:
    size = sum(len(s.posts) + len(s.withdrawals) + len(s.problems) for s in (waiting, new))
    if size > MERGED_ITEMS or waiting.checkpoint.feed != new.checkpoint.feed:
        return False
    if waiting.characters + new.characters > MERGED_CHARACTERS:
        return False
    waiting.places += new.places
    waiting.posts += new.posts
    waiting.keywords += new.keywords
    waiting.texts += new.texts
    waiting.characters += new.characters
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
