"""A loopback server that Apprise's json:// URLs can post to."""

import json
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from tests.insight.simulation import Simulation

SECRET = "s3cret-token"


@contextmanager
def webhook():
    """Answers with `statuses` in turn and then 200, and hangs while `answering` is clear."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.tried.append(message)
            server.answering.wait()
            status = server.statuses.pop(0) if server.statuses else 200
            if status == 200:
                server.taken.append(message)
            self.send_error(status, explain=self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.tried, server.taken, server.statuses, server.answering = [], [], [], Event()
        server.answering.set()
        server.handle_error = lambda *_: None  # a sender that was killed
        server.url = f"json://127.0.0.1:{server.server_port}/{SECRET}?rto=60"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()


def incident():
    """Four calm hours, then an hour of complaints."""
    simulated = Simulation(1, 300, cycle=0)
    simulated.rate[240:] *= 3
    simulated.share[240:] = 0.8
    return simulated.posts()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
