"""Matching, scoring and writing, each at work on its own batch."""

from collections.abc import Iterable, Iterator

from monitor.config import Settings
from monitor.matching import keywords_of
from monitor.pipeline.scoring import load_judge
from monitor.pipeline.stages import commit, select
from monitor.records import Batch, Judge, Receipt, Selection
from monitor.store.database import Database
from monitor.store.read.queries import with_stored_names
from monitor.store.write.writer import Writer


class Pipeline:
    """Sources go by its `settings`. `scope` names the set of positions that it saves."""

    def __init__(
        self, settings: Settings, database: Database, scope: str, judge: Judge | None = None
    ) -> None:
        settings = with_stored_names(database, settings)
        self.settings, self.database = settings, database
        self.judge = judge or load_judge(settings)
        self._writer = Writer(database, settings.min_confidence, keywords_of(settings.watch), scope)

    def run(self, batches: Iterable[Batch]) -> Iterator[Receipt]:
        """Yields after each commit. A source's error is raised once its batches are committed."""
        return self.commit(select(batches, self.settings.watch, self.settings.lang))

    def commit(self, selections: Iterable[Selection]) -> Iterator[Receipt]:
        """The second half of `run`, for selections that were made elsewhere."""
        return commit(selections, self.judge, self._writer)
