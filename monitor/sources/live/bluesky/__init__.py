"""Bluesky's Jetstream, v1 and v2. The position is a time on one host's clock.

One connection serves the keywords that are furthest on. A second reads the past of any others
until it meets the first, so that it also sees the deletions of what it has read.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from threading import Event
from urllib.parse import parse_qsl, urlencode, urlsplit

from websockets.exceptions import InvalidURI
from websockets.sync.client import ClientConnection
from websockets.uri import parse_uri

from monitor.conditions import State
from monitor.config import BlueskySettings
from monitor.errors import UsageError
from monitor.formats import bluesky
from monitor.sources.live import Backoff, Failure, Incurable, Interruption, Source
from monitor.sources.live.bluesky.place import MICROSECOND, Bookmarks, Place
from monitor.sources.live.link import NEVER
from monitor.sources.live.websocket import LARGEST_FRAME, Rejected, open_socket
from monitor.times import EPOCH

BEHIND = timedelta(seconds=30)  # beyond this, it is catching up
FAST_CLOCK = timedelta(hours=1)  # how far ours may be ahead of a host that is asked for the present
STEP = timedelta(minutes=1)  # of the feed's time, between notes of how far it has come


class Silence(Interruption):
    """The socket is open, and no event comes."""


class Bluesky(Source[BlueskySettings]):
    section = BlueskySettings
    catches_up_by_keyword = True
    steady = 1
    waits = Source.waits | {
        Failure.DROPPED: Backoff(0.25, 30),
        Failure.NETWORK: Backoff(0.25, 30),
        Failure.HTTP: Backoff(1, 60),
        Failure.RATE_LIMIT: Backoff(15, 300),
    }

    def __post_init__(self) -> None:
        for number, host in enumerate(hosts := self.settings.hosts, 1):
            try:
                parse_uri(host)
            except (InvalidURI, ValueError):  # not shown, as it may hold a password
                raise UsageError(f"bluesky.hosts: item {number} must be a wss:// address") from None
        self._bookmarks = Bookmarks(self.link, hosts)
        self._turn = hosts.index(self._bookmarks.last_host())
        self._unrefused = set(hosts)
        self._has_tried = False
        self._live: Place | None = None  # of the first connection, once it has had an event
        self._furthest = max(
            filter(None, map(self.link.covered, self.link.keywords)), default=NEVER
        )

    def follow(self) -> None:
        host, before = self.settings.hosts[self._turn % len(self.settings.hosts)], self._furthest
        try:
            self._follow(host)
        except Interruption as interruption:
            # Only the host that gave a position can go on from it exactly, so a cut is forgiven.
            self._turn += self._furthest == before or isinstance(interruption, Silence)
            if isinstance(interruption, Rejected) and 429 != interruption.status < 500:
                self._unrefused.discard(host)
            if not self._unrefused and not self.link.has_connected:
                cure = "check the addresses and paths in bluesky.hosts"
                raise Incurable(f"{interruption}: {cure}") from None
            raise

    def _follow(self, host: str) -> None:
        link = self.link
        starts = {keyword: self._bookmarks.start_on(host, keyword) for keyword in link.keywords}
        pasts = [start for keyword, start in starts.items() if self._have_past([keyword])]
        front = max(pasts) if pasts else min(starts.values())
        served = {keyword: start for keyword, start in starts.items() if start > front - STEP}
        resuming = self._has_tried or bool(pasts)
        since = min(served.values()) if resuming else front - FAST_CLOCK
        place = Place(link.clock, since, self.settings.rewind)
        self._has_tried, self._live, noted = True, None, NEVER
        with (
            self._frames(host, place.since if resuming else None) as frames,
            self.beside(partial(self._read_past, host)),
        ):
            for frame in frames:
                moved = place.follow(frame)
                if moved and noted is NEVER:
                    self._bookmarks.take_on(host, served, place)
                    link.release(served)
                    self._live = place
                link.put([frame.event], place.reached if moved else NEVER)
                if moved and place.reached - noted > STEP:
                    noted = place.reached
                    self._bookmarks.save(host, set(link.keywords) - set(link.held()), place)
                    if link.condition.state is State.CATCHING_UP and not link.held():
                        link.report_progress(served, place.share(link.clock.now()))
                if place.reached > self._furthest:  # a stalled host still sends rewound events
                    self._furthest = place.reached
                    self._report(place)

    def _report(self, place: Place) -> None:
        link = self.link
        if place.lag <= BEHIND:
            if link.condition.state is not State.LIVE and not link.held():
                link.report_progress((), 1)
            link.report(State.LIVE)
        elif place.lag > 2 * BEHIND or link.condition.state is not State.LIVE:
            link.report(State.CATCHING_UP)

    def _read_past(self, host: str, done: Event) -> None:
        link, live, watches = self.link, self._live, self.watches
        if not live or not (held := link.held()):
            return
        starts = {keyword: self._bookmarks.start_on(host, keyword) for keyword in held}
        place, noted = Place(link.clock, min(starts.values()), self.settings.rewind), NEVER
        if place.since < (live.reached if self._have_past(held) else live.since):
            link.report_progress(held, 0)
            with self._frames(host, place.since) as frames:
                while place.latest < live.reached:
                    if done.is_set() or self.watches is not watches:
                        return
                    frame = next(frames)
                    moved = place.follow(frame)
                    if moved and noted is NEVER:
                        self._bookmarks.take_on(host, starts, place)
                    link.put_past([frame.event])
                    if moved and place.reached - noted > STEP:
                        noted = place.reached
                        for keyword in held:
                            link.cover(keyword, noted)
                        self._bookmarks.save(host, held, place)
                        link.report_progress(held, place.share(live.reached))
        elif self._have_past(held):
            self._bookmarks.take_on(host, starts, live)
        link.begin(place.since, held)
        self._bookmarks.save(host, held, live)
        link.release(held)
        link.report_progress((), 1)

    def _have_past(self, keywords: Iterable[str]) -> bool:
        return bool(self.link.history) or any(map(self.link.covered, keywords))

    @contextmanager
    def _frames(self, host: str, since: datetime | None) -> Iterator[Iterator[bluesky.Frame]]:
        parts = urlsplit(host)
        v2 = "/xrpc/" in parts.path
        query: list[tuple[str, object]] = [
            *parse_qsl(parts.query),
            ("collections" if v2 else "wantedCollections", bluesky.POSTS),
            ("maxMessageSizeBytes", LARGEST_FRAME),
        ]
        if since:
            query.append(("cursor", (since - self.settings.rewind - EPOCH) // MICROSECOND))
        with open_socket(
            self.link,
            parts._replace(query=urlencode(query)).geturl(),
            compression=None if v2 else "deflate",
            ping_interval=None,  # a host may answer pings and send nothing else
        ) as connection:
            yield self._read(connection, parts.hostname)

    def _read(self, connection: ClientConnection, name: str | None) -> Iterator[bluesky.Frame]:
        """It ends only by an exception."""
        idle = self.settings.idle_timeout.total_seconds()
        try:
            while True:
                yield (frame := bluesky.decode(connection.recv(idle, decode=False)))
                if frame.notice and frame.notice.fatal:
                    cause = f"{name} ended the stream: {frame.notice.name:.100}"
                    raise Interruption(Failure.DROPPED, cause)
        except TimeoutError:
            raise Silence(Failure.DROPPED, f"{name} sent no event for {idle:g} s") from None
