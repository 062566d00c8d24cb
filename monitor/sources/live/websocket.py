"""WebSockets for Bluesky and Mastodon: each failure is an Interruption that shows no secret."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect

from monitor.sources.live import Failure, Interruption
from monitor.sources.live.link import Link

LARGEST_FRAME = 32 * 2**20  # bytes, as in Jetstream's own client

# The library's log shows request headers, and repeats with a traceback what we report in a line.
_SILENT = logging.Logger("websockets", logging.CRITICAL + 1)


class Rejected(Interruption):
    """The server answered the handshake with an error status."""

    def __init__(self, name: str | None, status: int) -> None:
        failure = Failure.RATE_LIMIT if status == 429 else Failure.HTTP
        super().__init__(failure, f"{name} answered HTTP {status}")
        self.status = status


@contextmanager
def open_socket(link: Link, url: str, **options: Any) -> Iterator[ClientConnection]:
    """It hangs up when the link does."""
    name, opened = urlsplit(url).hostname, False
    options |= {"close_timeout": 0, "max_size": LARGEST_FRAME, "max_queue": (256, 128)}
    try:
        with (
            connect(url, logger=_SILENT, **options) as connection,
            link.interruptible(lambda: connection.socket.shutdown(socket.SHUT_RDWR)),
        ):
            link.has_connected = opened = True
            yield connection
    except InvalidStatus as error:
        raise Rejected(name, error.response.status_code) from None
    except (OSError, WebSocketException) as error:
        if opened or isinstance(error, ConnectionClosed):
            raise Interruption(Failure.DROPPED, f"the connection to {name} was cut") from None
        cause = error.msg if isinstance(error, InvalidURI) else getattr(error, "strerror", None)
        raise Interruption(Failure.NETWORK, f"cannot reach {name}: {cause or error}") from None
