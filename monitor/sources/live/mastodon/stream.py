"""One WebSocket, which carries every timeline that is subscribed to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import msgspec
from msgspec import Struct
from websockets.sync.client import ClientConnection

from monitor.formats.parsing import Malformed, parse
from monitor.sources.live import Failure, Incurable, Interruption
from monitor.sources.live.link import Link
from monitor.sources.live.mastodon.api import Server, Timeline
from monitor.sources.live.websocket import Rejected, open_socket

QUIET = 1.0  # seconds with no message, after which the reader is told so
CONFIRMING = 2.0  # seconds to wait for the server to show that it has read our subscriptions


class Message(Struct):
    event: str = ""
    payload: Any = None  # JSON within a string, or the id of a deleted status
    stream: list[str] = []  # such as ["hashtag", "acme"]
    error: str = ""
    status: int = 0

    @property
    def tag(self) -> str:
        return self.stream[1].lower() if len(self.stream) > 1 else ""


class Stream:
    def __init__(self, connection: ClientConnection, name: str) -> None:
        self._connection, self._name = connection, name
        self.timelines: dict[str, Timeline] = {}  # by tag

    def subscribe(self, timelines: Sequence[Timeline]) -> None:
        """To these alone. Safe beside a thread that reads."""
        old, new = self.timelines, {timeline.tag: timeline for timeline in timelines}
        changes = [{"type": "unsubscribe", **old[tag].stream} for tag in old if tag not in new]
        changes += [{"type": "subscribe", **new[tag].stream} for tag in new if tag not in old]
        for change in changes:
            self._connection.send(msgspec.json.encode(change), text=True)
        self._connection.ping(ack_on_close=True).wait(CONFIRMING)  # no other reply comes
        self.timelines = new

    def read(self) -> Message | Malformed | None:
        """None after a quiet spell."""
        try:
            message = parse(Message, self._connection.recv(QUIET, decode=False))
        except TimeoutError:
            return None
        except Malformed as error:
            return error
        if message.error:
            cause = f"HTTP {message.status} ({message.error:.200})"
            raise _explain(self._name, message.status, cause) or Interruption(Failure.HTTP, cause)
        return message


@contextmanager
def open_stream(server: Server, link: Link, token: str, idle: timedelta) -> Iterator[Stream]:
    """A server that answers no ping is left within `idle`."""
    try:
        with open_socket(
            link,
            server.streaming_url,
            additional_headers={"Authorization": f"Bearer {token}"},
            ping_interval=idle.total_seconds() / 3,
            ping_timeout=idle.total_seconds() * 2 / 3,
        ) as connection:
            yield Stream(connection, server.name)
    except Rejected as error:
        raise _explain(server.name, error.status, f"HTTP {error.status}") or error from None


def _explain(name: str, status: int, cause: str) -> Incurable | None:
    if status in (401, 403):
        return Incurable(
            f"{name} refused the token, {cause}: set MASTODON_TOKEN to a user's token from that "
            "server, with the scope read:statuses"
        )
    return Incurable(f"{cause}: check mastodon.base_url") if status == 400 else None
