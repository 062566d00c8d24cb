"""Mastodon's hashtag and public streams. The position is the newest status id of each feed."""

import logging
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import NoReturn

import requests

from monitor.config import MastodonSettings, Watch
from monitor.formats import mastodon
from monitor.records import Outcome, Skipped
from monitor.sources.live.link import Link
from monitor.sources.live.mastodon.api import Feed, Server, choose_feeds, id_order, newest
from monitor.sources.live.retry import Backoff, Interruption, Policy
from monitor.store.state.health import State

log = logging.getLogger(__name__)

BEFORE_ALL = "0"  # the position in a feed that has no status yet


class Mastodon:
    policy = Policy(
        steady=10, dropped=Backoff(0.5, 60), network=Backoff(0.5, 60), http=Backoff(5, 300)
    )

    def __init__(self, settings: MastodonSettings, watches: Sequence[Watch], token: str) -> None:
        self._server = Server(settings, token)
        self._feeds = choose_feeds(settings, watches)

    def follow(self, link: Link) -> NoReturn:
        self._server.discover()
        self._mark_new_feeds(link)
        with ExitStack() as responses, ThreadPoolExecutor(len(self._feeds)) as pool:
            with ExitStack() as sockets:
                # Connect first and read last: the sockets hold what comes during the catch-up.
                streams = []
                for feed in self._feeds:
                    streams.append(responses.enter_context(self._server.open_stream(feed)))
                    sockets.enter_context(link.interruptible(streams[-1].raw.shutdown))
                connected = link.clock.now()
                for feed in self._feeds:
                    self._catch_up(link, feed)
                link.begin(connected)
                link.put([], connected)
                link.report(State.LIVE)
                readers = [
                    pool.submit(self._read, link, feed, stream)
                    for feed, stream in zip(self._feeds, streams, strict=True)
                ]
                ended = wait(readers, return_when=FIRST_COMPLETED).done
            # The first to end says why, unless another has met a bug.
            errors = filter(None, (reader.exception() for reader in [*ended, *readers]))
            raise min(errors, key=lambda error: isinstance(error, Interruption))

    def _mark_new_feeds(self, link: Link) -> None:
        """Notes where they stand now, so that even the first outage can be caught up."""
        placed = {k for feed in self._feeds for k in feed.keywords if self._cursor(link, feed, k)}
        for feed in self._feeds:
            if not self._position(link, feed):
                page = self._server.read_timeline(feed)
                if page is not None:
                    self._move(link, feed, newest(item.local_id for item in page) or BEFORE_ALL)
        for keyword in set(link.keywords) - placed:
            link.miss(keyword, link.clock.now(), f"no earlier position on {self._server.name}")

    def _catch_up(self, link: Link, feed: Feed) -> None:
        position = self._position(link, feed)
        page = self._server.read_timeline(feed, used=position not in (None, BEFORE_ALL))
        if page == [] and not feed.tag:
            log.warning("mastodon: the public timeline is empty, so this server's feed may be off")
        goal = newest(item.local_id for item in page or ())  # the stream has whatever is newer
        while page and goal and position and id_order(position) < id_order(goal):
            link.report(State.CATCHING_UP)
            page = self._server.read_timeline(feed, after=position, used=True)
            link.put(item.event for item in page or ())
            reached = newest([position, *(item.local_id for item in page or ())])
            self._move(link, feed, reached)
            position = reached if reached != position else None
        if page is None:
            for keyword in feed.keywords:
                link.miss(keyword, link.clock.now(), f"{self._server.name} hides its timeline")

    def _read(self, link: Link, feed: Feed, stream: requests.Response) -> NoReturn:
        events = self._server.read_events(stream)
        while True:
            name, data = next(events)
            now = link.clock.now()
            if name in (b"update", b"status.update"):
                item = mastodon.decode(data, self._server.name)
                link.put([item.event], now)
                if name == b"update":
                    self._move(link, feed, item.local_id)
            elif name == b"delete":
                status_id = data.decode(errors="replace").strip()
                link.put([mastodon.deletion(self._server.name, status_id)], now)
            else:
                link.put([Skipped(Outcome.NOT_A_POST)] if data else [], now)

    def _position(self, link: Link, feed: Feed) -> str | None:
        cursors = (self._cursor(link, feed, keyword) for keyword in feed.keywords)
        return min(filter(None, cursors), key=id_order, default=None)

    def _move(self, link: Link, feed: Feed, status_id: str | None) -> None:
        for keyword in feed.keywords:
            if position := newest([self._cursor(link, feed, keyword), status_id]):
                link.save_cursor(keyword, self._cursor_name(feed), position)

    def _cursor(self, link: Link, feed: Feed, keyword: str) -> str | None:
        return link.cursor(keyword, self._cursor_name(feed))

    def _cursor_name(self, feed: Feed) -> str:
        return f"{self._server.name}/{f'#{feed.tag}' if feed.tag else 'public'}"
