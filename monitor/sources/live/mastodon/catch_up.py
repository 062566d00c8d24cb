"""Reads what a timeline had before the stream began, while the stream goes on beside it."""

import logging
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from threading import Event

from monitor.formats.mastodon import Item
from monitor.records import Post
from monitor.sources.live.link import Link
from monitor.sources.live.mastodon.api import Server, Timeline, id_order, newest

log = logging.getLogger(__name__)

BEFORE_ALL = "0"  # the position in a timeline that has no status yet
MOST_PAGES = 100  # read backwards from one timeline, which a restart would have to read again


class Abandoned(Exception):
    """The stream has ended, so the next connection starts over."""


class CatchUp:
    """Lasts for one connection. Each keyword has its own position in each of its timelines."""

    def __init__(self, server: Server, link: Link) -> None:
        self._server, self._link = server, link
        self._level: set[tuple[str, str]] = set()  # the tags and keywords that have caught up
        self._deleted: set[str] = set()  # meanwhile; a page on its way may still hold them

    def move(self, timeline: Timeline, status_id: str | None) -> None:
        """For a status from the stream, which passes nothing that is still to be read."""
        level = {word for word in timeline.keywords if (timeline.tag, word) in self._level}
        self._save(timeline, level.difference(self._link.held()), status_id)

    def forget_held(self) -> None:
        """For a change of watches, which may have removed a keyword and added it again."""
        held = self._link.held()
        self._level = {(tag, word) for tag, word in self._level if word not in held}

    def note_deletion(self, status_id: str) -> None:
        if self._link.held():
            self._deleted.add(status_id)

    def run(self, timelines: Sequence[Timeline], done: Event) -> None:
        """The timelines are subscribed to. After an Interruption, it goes on where it was."""
        link, self._done = self._link, done
        pairs = {(timeline.tag, word) for timeline in timelines for word in timeline.keywords}
        held = {word for _, word in pairs}.intersection(link.held())
        self._level &= pairs
        self._began, self._held, self._count = link.clock.now(), held, len(timelines)
        self._starts = {word: link.start_of(word) for _, word in pairs}
        link.begin(self._began, held)
        for self._number, timeline in enumerate(timelines):
            if words := [w for w in timeline.keywords if (timeline.tag, w) not in self._level]:
                self._report(timedelta(), timedelta())
                self._level_with(timeline, words)
        for keyword in held:
            link.cover(keyword, self._began)
        link.release(held)
        link.report_progress((), 1)
        self._deleted.clear()

    def _level_with(self, timeline: Timeline, keywords: Sequence[str]) -> None:
        known = {word: at for word in keywords if (at := self._cursor(timeline, word))}
        used = any(position != BEFORE_ALL for position in known.values())
        if (top := self._read(timeline, used)) is None:
            self._miss(keywords, self._began, "hides its timeline")
        else:
            if not (top or timeline.tag):
                log.warning("mastodon: the public timeline is empty, so its feed may be off")
            if known:
                self._read_on(timeline, list(known), min(known.values(), key=id_order), top)
            if new := [word for word in keywords if word not in known]:
                self._read_back(timeline, new, top, since=min(self._starts[w] for w in new))
            self._save(timeline, keywords, newest(item.local_id for item in top) or BEFORE_ALL)
        self._level.update((timeline.tag, word) for word in keywords)

    def _read_on(
        self, timeline: Timeline, words: list[str], position: str, top: list[Item]
    ) -> None:
        """Forwards from the position, which it moves, until it meets the newest page."""
        since = min(self._starts[word] for word in words)
        while top and id_order(position) < id_order(top[0].local_id):
            page = self._read(timeline, True, min_id=position) or []
            reached = newest(item.local_id for item in page) or position
            # A server that ignores `min_id` sends the newest page, so none such is taken on trust.
            if not id_order(position) < id_order(reached) < id_order(top[-1].local_id):
                break
            self._put(page)
            self._save(timeline, words, position := reached)
            self._report(_time(page[-1], since) - since, self._began - since)
        self._read_back(timeline, words, top, after=position)

    def _read_back(
        self,
        timeline: Timeline,
        keywords: Sequence[str],
        page: list[Item],
        after: str = "",
        since: datetime | None = None,
    ) -> None:
        """Backwards from a page, as far as an id or a time."""
        reached, cause = self._began, "has more in its timeline than can be read back"
        for _ in range(MOST_PAGES):
            wanted = [item for item in page if id_order(item.local_id) > id_order(after)]
            if since:  # a status from afar may be backdated, so one old one is not the end
                wanted = [item for item in wanted if _time(item, since) >= since]
            self._put(wanted)
            if not wanted or (after and len(wanted) < len(page)):
                return
            reached, oldest = min(reached, _time(wanted[0], reached)), page[0].local_id or ""
            if since:
                self._report(self._began - reached, self._began - since)
            older = self._read(timeline, True, max_id=oldest)
            if older is None or any(id_order(item.local_id) >= id_order(oldest) for item in older):
                cause = "does not page its timeline"
                break
            page = older
        self._miss(keywords, reached, cause)

    def _read(self, timeline: Timeline, used: bool, **bounds: str) -> list[Item] | None:
        if self._done.is_set():
            raise Abandoned
        return self._server.read_timeline(timeline, used, **bounds)

    def _put(self, items: Iterable[Item]) -> None:
        # Looked at only once there is room, as a deletion may pass it while it waits.
        self._link.put_past(item.event for item in items if item.local_id not in self._deleted)

    def _miss(self, keywords: Iterable[str], until: datetime, cause: str) -> None:
        for keyword in keywords:
            self._link.miss(keyword, until, f"{self._server.name} {cause}")

    def _report(self, read: timedelta, span: timedelta) -> None:
        share = read / span if span else 0
        whole = (self._number + min(max(share, 0), 0.99)) / self._count
        self._link.report_progress(self._held, whole)

    def _save(self, timeline: Timeline, keywords: Iterable[str], status_id: str | None) -> None:
        with self._link.lock:
            for keyword in keywords:
                if position := newest([self._cursor(timeline, keyword), status_id]):
                    self._link.save_cursor(keyword, self._cursor_name(timeline), position)

    def _cursor(self, timeline: Timeline, keyword: str) -> str | None:
        return self._link.cursor(keyword, self._cursor_name(timeline))

    def _cursor_name(self, timeline: Timeline) -> str:
        return f"{self._server.name}/{f'#{timeline.tag}' if timeline.tag else 'public'}"


def _time(item: Item, default: datetime) -> datetime:
    return (isinstance(item.event, Post) and item.event.created_at) or default
