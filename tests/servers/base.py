"""What the stand-in feeds share: a loopback HTTP server, a log of events, and ways to misbehave."""

import json
import select
import socket
import sys
import threading
from collections import deque
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

TOKEN = "token-that-must-stay-secret"


def encode(value):
    return value if isinstance(value, bytes) else json.dumps(value).encode()


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        feed, parts = self.server.feed, urlsplit(self.path)
        self.route, self.query = unquote(parts.path), dict(parse_qsl(parts.query))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.json = json.loads(body) if body else None
        self.authorised = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        feed.requests.append(self)
        with suppress(OSError):
            if feed.unreachable:
                self.close_connection = True
            elif refusal := feed.next_refusal(self.route):
                self.reply(*refusal)
            else:
                feed.answer(self)

    do_POST = do_GET

    def reply(self, status, body=b"", headers=()):
        self.start(status, {"Content-Length": len(encode(body)), **dict(headers)})
        self.wfile.write(encode(body))

    def start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        with suppress(ConnectionError):
            raise


class Feed:
    """Subclasses give `answer(request)`, `publish(text)`, `publish_junk()` and `environment`."""

    keep_alive = 0.05  # seconds
    stalls_at = None  # a place in the log, past which a stream that began before it gets nothing

    def __init__(self, now=None):
        self.now = now or (lambda: datetime.now(UTC))
        self.log = []  # everything that was ever streamed, or would have been
        self.archive = []  # the same, as the lines of a saved feed
        self.requests = deque(maxlen=1000)
        self.streams = []
        self.accepted = self.most_streams = 0
        self.unreachable = self.silent = False
        self._refusals = []
        self.changed = threading.Condition()
        self._server = Server(("127.0.0.1", 0), Request)
        self._server.feed = self
        self.address = f"127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.unreachable = True
        self.cut()
        self._server.shutdown()
        self._server.server_close()

    def refuse(self, route_end, status, body=b"", headers=(), times=1):
        self._refusals += [(route_end, (status, body, headers))] * times

    def next_refusal(self, route):
        for refusal in self._refusals:
            if route.endswith(refusal[0]):
                self._refusals.remove(refusal)
                return refusal[1]
        return None

    def asked(self, route_end):
        return [request for request in list(self.requests) if request.route.endswith(route_end)]

    def add(self, entry):
        with self.changed:
            self.log.append(entry)
            self.changed.notify_all()

    def cut(self, last_words=b""):
        """Ends each stream with no goodbye, and returns how many there were."""
        with self.changed:
            streams, self.streams = self.streams, []
            self.changed.notify_all()
        for request in streams:
            with suppress(OSError, ValueError):
                if last_words:
                    request.send_chunk(last_words)
                request.connection.shutdown(socket.SHUT_RDWR)
        return len(streams)

    def drop_departed(self):
        """Forgets the streams whose client has hung up."""
        with self.changed:
            for request in list(self.streams):
                with suppress(BlockingIOError):
                    if select.select([request.connection], [], [], 0)[0]:
                        self.streams.remove(request)

    @contextmanager
    def streaming(self, request, start=None):
        """Gives the log from `start` or from now on, in runs. An empty run means a quiet spell."""
        request.close_connection = True
        with self.changed:
            self.drop_departed()
            self.streams.append(request)
            self.accepted += 1
            self.most_streams = max(self.most_streams, len(self.streams))
            place = len(self.log) if start is None else start
        try:
            yield self._runs(request, place)
        finally:
            with self.changed, suppress(ValueError):
                self.streams.remove(request)

    def _runs(self, request, place):
        end = self.stalls_at if place < (self.stalls_at or 0) else sys.maxsize
        while True:
            with self.changed:
                if self.silent or place == min(len(self.log), end):
                    self.changed.wait(self.keep_alive)
                if request not in self.streams:
                    return
                if self.silent:
                    continue
                run = self.log[place : min(place + 500, end)]
            place += len(run)
            yield run
