"""Bluesky's Jetstream, v1 and v2. The position is a time, which every host understands."""

import socket
from collections.abc import Iterator
from datetime import datetime, timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.uri import parse_uri

from monitor.conditions import State
from monitor.config import BlueskySettings
from monitor.errors import UsageError
from monitor.formats import bluesky
from monitor.records import Event
from monitor.sources.live import Backoff, Failure, Incurable, Interruption, Source
from monitor.times import EPOCH

POSTS = "app.bsky.feed.post"
LARGEST_FRAME = 32 * 2**20  # bytes, as in Jetstream's own client; hosts are asked to skip larger
MICROSECOND = timedelta(microseconds=1)
BEHIND = timedelta(seconds=30)  # beyond this, it is catching up


class Bluesky(Source[BlueskySettings]):
    section = BlueskySettings
    steady = 1
    waits = Source.waits | {
        Failure.DROPPED: Backoff(0.25, 30),
        Failure.NETWORK: Backoff(0.25, 30),
        Failure.HTTP: Backoff(1, 60),
        Failure.RATE_LIMIT: Backoff(15, 300),
    }

    def __post_init__(self) -> None:
        for host in self.settings.hosts:
            try:
                parse_uri(host)
            except (InvalidURI, ValueError):
                raise UsageError(f"bluesky.hosts: {host!r} must be a wss:// address") from None
        self._attempts = 0
        self._unrefused = set(self.settings.hosts)
        self._ever_connected = False

    def follow(self) -> None:
        host = self.settings.hosts[self._attempts % len(self.settings.hosts)]
        link, name = self.link, urlsplit(host).hostname
        covered = min(filter(None, map(link.covered, link.keywords)), default=None)
        since = covered or (link.started if self._attempts else None)
        self._attempts += 1
        try:
            with (
                connect(
                    _address(host, since and since - self.settings.rewind),
                    compression=None,
                    ping_interval=None,  # a host may answer pings and send nothing else
                    close_timeout=0,
                    max_size=LARGEST_FRAME,
                    max_queue=(256, 128),
                ) as connection,
                link.interruptible(lambda: connection.socket.shutdown(socket.SHUT_RDWR)),
            ):
                self._ever_connected = True
                self._relay(self._read(connection, f"{name}"), covered or EPOCH)
        except InvalidStatus as error:
            raise self._explain(host, error.response.status_code) from None
        except (OSError, WebSocketException) as error:
            cause = getattr(error, "strerror", None) or error
            raise Interruption(Failure.NETWORK, f"cannot reach {name}: {cause}") from None

    def _read(self, connection: ClientConnection, name: str) -> Iterator[tuple[Event, int | None]]:
        idle_timeout = self.settings.idle_timeout.total_seconds()
        try:
            while True:
                frame = bluesky.decode(connection.recv(idle_timeout, decode=False))
                yield frame.event, frame.time_us
                if frame.notice and frame.notice.fatal:
                    cause = f"{name} ended the stream: {frame.notice.name:.100}"
                    break
        except TimeoutError:
            cause = f"{name} sent no event for {idle_timeout:g} s"
        except ConnectionClosed:
            cause = f"the connection to {name} was cut"
        raise Interruption(Failure.DROPPED, cause)

    def _relay(self, events: Iterator[tuple[Event, int | None]], reached: datetime) -> None:
        """Events come in order, but an imported record may carry any time."""
        link, rewind, previous = self.link, self.settings.rewind, None
        for event, time_us in events:
            now = link.clock.now()
            # A cursor in the future would skip whatever an outage hid.
            moment = EPOCH + min(max(time_us or 0, 0), (now - EPOCH) // MICROSECOND) * MICROSECOND
            if moment == EPOCH or moment < reached - rewind:
                link.put([event])
                continue
            if not previous:
                self._note_gaps(moment)
            # A leap counts once the next event bears it out. Until then, a rewind undoes it.
            trusted, previous = min(moment, (previous or moment) + rewind), moment
            link.put([event], trusted)
            if trusted > reached:  # a stalled host still sends the rewound events
                reached = trusted
                if link.condition.state is not State.LIVE or now - moment > 2 * BEHIND:
                    link.report(State.CATCHING_UP if now - moment > BEHIND else State.LIVE)

    def _note_gaps(self, first_event: datetime) -> None:
        """The feed is never quiet, so a late first event shows that the host moved our cursor."""
        self.link.begin(first_event)
        for keyword in self.link.keywords:
            if (self.link.covered(keyword) or first_event) + self.settings.rewind < first_event:
                self.link.miss(keyword, first_event, "further back than Bluesky can replay")

    def _explain(self, host: str, status: int) -> Exception:
        cause = f"{urlsplit(host).hostname} answered HTTP {status}"
        if status == 429:
            return Interruption(Failure.RATE_LIMIT, cause)
        if status < 500:
            self._unrefused.discard(host)
        if not self._unrefused and not self._ever_connected:
            return Incurable(f"{cause}: check the addresses and paths in bluesky.hosts")
        return Interruption(Failure.HTTP, cause)


def _address(host: str, cursor: datetime | None) -> str:
    parts = urlsplit(host)
    query: list[tuple[str, object]] = [
        *parse_qsl(parts.query),
        ("collections" if "/xrpc/" in parts.path else "wantedCollections", POSTS),
        ("maxMessageSizeBytes", LARGEST_FRAME),
    ]
    if cursor:
        query.append(("cursor", (cursor - EPOCH) // MICROSECOND))
    return parts._replace(query=urlencode(query)).geturl()
