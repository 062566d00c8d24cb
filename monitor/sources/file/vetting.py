"""Tells bad records, which are skipped, from a file that is being misread, which fails."""

import logging

from monitor.errors import MonitorError
from monitor.formats.parsing import Malformed, Misread, NotUtf8
from monitor.records import Event, Outcome, Post, Skipped
from monitor.sources.file.chunks import NoPosts
from monitor.sources.file.options import FileOptions

# A file is given up if it opens with this many malformed records, or records, and no post.
MAX_OPENING_MALFORMED = 10_000
MAX_OPENING_RECORDS = 1_000_000
_ATTRIBUTES = {"time": "created_at", "author": "author", "lang": "lang", "url": "url"}

log = logging.getLogger(__name__)


class Vetting:
    """Holds events back until a post shows that this is a feed, so a failure leaves no trace."""

    def __init__(
        self, name: str, options: FileOptions, *, is_feed: bool, live: bool, edited: bool
    ) -> None:
        self._name, self._options, self.is_feed = name, options, is_feed
        self._live, self._edited = live, edited
        self._held: list[Event] = []
        self._malformed = self._undecodable = 0
        self._first_problem = self._first_undecodable = ""

    def reject(self, line: int, error: Malformed) -> Skipped:
        problem = f"{self._name}:{line}: {error}"
        if isinstance(error, Misread):
            raise MonitorError(problem)
        if isinstance(error, NotUtf8):
            self._undecodable += 1
            self._first_undecodable = self._first_undecodable or problem
        self._malformed += 1
        self._first_problem = self._first_problem or problem
        return Skipped(Outcome.MALFORMED, problem)

    def release(self, events: list[Event], id_prefix: str) -> list[Event] | None:
        """These events and any held before them, or None if they are held too."""
        self._check_encoding()
        if self.is_feed:
            return events
        self._held += events
        if any(type(event) is not Skipped for event in events):
            events, self._held, self.is_feed = self._held, [], True
            self._check_named_fields(events)
            self._check_ids(events, id_prefix)
            return events
        if self._malformed >= MAX_OPENING_MALFORMED or len(self._held) >= MAX_OPENING_RECORDS:
            raise self.no_posts()
        return None

    def no_posts(self) -> NoPosts:
        if not self._held:
            return NoPosts(f"{self._name} holds no posts: it has no records")
        reason = self._first_problem or (
            "they are counts, notices or rows with no text. If the text is in another field, "
            "name it with --text-field"
        )
        return NoPosts(f"{self._name} holds no posts in {len(self._held):,} record(s): {reason}")

    def _check_encoding(self) -> None:
        """Bad bytes among other damage are just damage. Nor do they end a live stream under way."""
        if self._options.encoding or (self._live and self.is_feed):
            return
        if 2 * self._undecodable > self._malformed:
            raise MonitorError(f"{self._first_undecodable} (or utf-8, to skip such lines)")

    def _check_ids(self, events: list[Event], id_prefix: str) -> None:
        ids = [event.post_id for event in events if isinstance(event, Post)]
        if not ids or not all(post_id.startswith(id_prefix) for post_id in ids):
            return
        if name := self._options.id_field:
            log.warning("%s: its first posts have no exact %r for --id-field", self._name, name)
        if self._edited and not self._live:
            log.warning(
                "%s has no ids, so a post is known by its place. If lines were added or removed, "
                "the posts after them now count twice: replay it into a new --db",
                self._name,
            )

    def _check_named_fields(self, events: list[Event]) -> None:
        """Any JSON record may lack a key, so a misspelt one shows only in what comes out."""
        for role, name in self._options.named().items():
            attribute = _ATTRIBUTES.get(role)
            if name and attribute and not any(getattr(event, attribute, None) for event in events):
                log.warning("%s: its first posts have no %r for --%s-field", self._name, name, role)
