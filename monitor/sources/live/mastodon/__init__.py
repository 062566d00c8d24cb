"""Mastodon's hashtag and public streams. The position is the newest status id per timeline."""

import logging
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import NoReturn

import requests

from monitor.conditions import State
from monitor.config import MastodonSettings
from monitor.formats import mastodon
from monitor.records import Outcome, Skipped
from monitor.sources.live import Interruption, Source
from monitor.sources.live.mastodon.api import Server, Timeline, choose_timelines, id_order, newest

log = logging.getLogger(__name__)

BEFORE_ALL = "0"  # the position in a timeline that has no status yet


class Mastodon(Source[MastodonSettings]):
    section = MastodonSettings
    token_variable = "MASTODON_TOKEN"

    def __post_init__(self) -> None:
        self._server = Server(self.settings, self.read_token())
        self._timelines = choose_timelines(self.settings, self.watches)

    def follow(self) -> NoReturn:
        self._server.discover()
        self._mark_new_timelines()
        with ExitStack() as responses, ThreadPoolExecutor(len(self._timelines)) as pool:
            with ExitStack() as sockets:
                # Connect first and read last: the sockets hold what comes during the catch-up.
                streams = []
                for timeline in self._timelines:
                    streams.append(responses.enter_context(self._server.open_stream(timeline)))
                    sockets.enter_context(self.link.interruptible(streams[-1].raw.shutdown))
                connected = self.link.clock.now()
                for timeline in self._timelines:
                    self._catch_up(timeline)
                self.link.begin(connected)
                self.link.put([], connected)
                self.link.report(State.LIVE)
                readers = [
                    pool.submit(self._read, timeline, stream)
                    for timeline, stream in zip(self._timelines, streams, strict=True)
                ]
                ended = wait(readers, return_when=FIRST_COMPLETED).done
            # The first to end says why, unless another has met a bug.
            errors = filter(None, (reader.exception() for reader in [*ended, *readers]))
            raise min(errors, key=lambda error: isinstance(error, Interruption))

    def _mark_new_timelines(self) -> None:
        """Notes where they stand now, so that even the first outage can be caught up."""
        placed = set[str]()
        for timeline in self._timelines:
            placed.update(word for word in timeline.keywords if self._cursor(timeline, word))
            if not self._position(timeline):
                page = self._server.read_timeline(timeline)
                if page is not None:
                    self._move(timeline, newest(item.local_id for item in page) or BEFORE_ALL)
        for keyword in set(self.link.keywords) - placed:
            cause = f"no earlier position on {self._server.name}"
            self.link.miss(keyword, self.link.clock.now(), cause)

    def _catch_up(self, timeline: Timeline) -> None:
        position = self._position(timeline)
        page = self._server.read_timeline(timeline, used=position not in (None, BEFORE_ALL))
        if page == [] and not timeline.tag:
            log.warning("mastodon: the public timeline is empty, so this server's feed may be off")
        goal = newest(item.local_id for item in page or ())  # the stream has whatever is newer
        while page and goal and position and id_order(position) < id_order(goal):
            self.link.report(State.CATCHING_UP)
            page = self._server.read_timeline(timeline, after=position, used=True)
            self.link.put(item.event for item in page or ())
            reached = newest([position, *(item.local_id for item in page or ())])
            self._move(timeline, reached)
            position = reached if reached != position else None
        if page is None:
            cause = f"{self._server.name} hides its timeline"
            for keyword in timeline.keywords:
                self.link.miss(keyword, self.link.clock.now(), cause)

    def _read(self, timeline: Timeline, stream: requests.Response) -> None:
        for name, data in self._server.read_events(stream):
            now = self.link.clock.now()
            if name in (b"update", b"status.update"):
                item = mastodon.decode(data, self._server.name)
                self.link.put([item.event], now)
                if name == b"update":
                    self._move(timeline, item.local_id)
            elif name == b"delete":
                status_id = data.decode(errors="replace").strip()
                self.link.put([mastodon.deletion(self._server.name, status_id)], now)
            else:
                self.link.put([Skipped(Outcome.NOT_A_POST)] if data else [], now)

    def _position(self, timeline: Timeline) -> str | None:
        cursors = (self._cursor(timeline, keyword) for keyword in timeline.keywords)
        return min(filter(None, cursors), key=id_order, default=None)

    def _move(self, timeline: Timeline, status_id: str | None) -> None:
        for keyword in timeline.keywords:
            if position := newest([self._cursor(timeline, keyword), status_id]):
                self.link.save_cursor(keyword, self._cursor_name(timeline), position)

    def _cursor(self, timeline: Timeline, keyword: str) -> str | None:
        return self.link.cursor(keyword, self._cursor_name(timeline))

    def _cursor_name(self, timeline: Timeline) -> str:
        return f"{self._server.name}/{f'#{timeline.tag}' if timeline.tag else 'public'}"
