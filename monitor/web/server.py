"""Runs the web application on a thread of its own."""

import errno
import logging
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ipaddress import ip_address
from threading import Thread

import uvicorn

from monitor.config import ThemeSettings, WebSettings
from monitor.errors import MonitorError, UsageError
from monitor.web.access import TOKEN_VARIABLE, Guard
from monitor.web.application import create_app

log = logging.getLogger(__name__)

GRACE = 1  # seconds that a query under way may hold up the exit


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hangs up first: uvicorn would wait for a download, then cancel it with a traceback."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


@contextmanager
def dashboard(
    location: str, settings: WebSettings, themes: Sequence[ThemeSettings] = ()
) -> Iterator[str]:
    """Answers from the moment it is entered until it is left. Yields the dashboard's URL."""
    host, token = settings.host, os.environ.get(TOKEN_VARIABLE, "").strip()
    with _listen(host, settings.port, protected=bool(token)) as listener:
        url = _url(listener)
        config = uvicorn.Config(
            Guard(create_app(location, themes, not settings.read_only), settings, token),
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
        )
        server = _Server(config)
        thread = Thread(target=server.run, args=([listener],), name="web", daemon=True)
        thread.start()
        try:
            while not server.started:
                thread.join(0.01)
                if not thread.is_alive():
                    raise MonitorError("the dashboard did not start: see the error above")
            hint = f" (any user name; the password is {TOKEN_VARIABLE})" if token else ""
            log.info("The dashboard is at %s%s", url, hint)
            yield url
        finally:
            server.should_exit = True
            thread.join(GRACE)


def _listen(host: str, port: int, protected: bool) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise UsageError(f"{host!r} is not an address: give --host one like 127.0.0.1") from None
    family, *_, address = min(found, key=lambda entry: entry[0])  # IPv4, where a name has both
    if not protected and not ip_address(address[0]).is_loopback:
        raise UsageError(
            f"other machines could read the posts at {host}: set {TOKEN_VARIABLE} to a long"
            " secret, or listen on 127.0.0.1"
        )
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise MonitorError(
            f"cannot listen on {host} port {port}: {cause}; choose another with {option}"
        ) from None


def _url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
