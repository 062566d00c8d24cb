"""Adds handles, followers and counts to stored Bluesky posts, in a chore that no post waits for."""

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from threading import Event

from monitor.formats.bluesky import SOURCE
from monitor.sources.live import Backoff, Interruption
from monitor.sources.live.bluesky.appview import MOST, AppView, Found
from monitor.store.database import Database
from monitor.store.write.reach import Due, due_posts, save_reach

log = logging.getLogger(__name__)

LOOK_EVERY = 3.0  # seconds
BETWEEN_REQUESTS = 0.2  # seconds; the AppView states no limit
COUNTS_AFTER = timedelta(hours=1)  # a new post has none
WAITS = Backoff(10, 900)


class LookUps:
    def __init__(self, database: Database, address: str, stop: Event) -> None:
        self._database, self._view, self._stop = database, AppView(address), stop
        self._failures = 0

    def catch_up(self) -> None:
        """Asks until nothing is due. After a failure it waits, and the same posts are due again."""
        view, stop = self._view, self._stop
        try:
            while (
                self._look_up("profiles", timedelta(), view.profiles, lambda post: post.author)
                | self._look_up("counts", COUNTS_AFTER, view.counts, lambda post: post.post_id)
            ) and not stop.wait(BETWEEN_REQUESTS):
                self._failures = 0
        except Interruption as error:
            if not self._failures:
                log.warning("bluesky: handles and counts will be looked up later: %s", error)
            stop.wait(error.wait(datetime.now(UTC), WAITS.after(self._failures)).total_seconds())
            self._failures += 1

    def _look_up(
        self,
        job: str,
        age: timedelta,
        ask: Callable[[Sequence[str]], Found],
        name_of: Callable[[Due], str | None],
    ) -> bool:
        """Returns whether any post was due."""
        due = due_posts(self._database, job, SOURCE, MOST, age)
        names = {post.post_id: name for post in due if (name := name_of(post))}
        found = ask(sorted(set(names.values()))) if names else {}
        known = {
            post_id: {field: value for field, value in found[name].items() if value is not None}
            for post_id, name in names.items()
            if name in found
        }
        save_reach(self._database, job, due, known)
        return bool(due)
