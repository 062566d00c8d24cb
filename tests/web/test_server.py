"""Starting, stopping, and who is let in."""

import re
import signal
import socket
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from threading import Event, Semaphore

import httpx
import pytest

from monitor.config import WebSettings
from monitor.errors import MonitorError, UsageError
from monitor.store.database import open_database
from monitor.web.server import dashboard
from tests.conftest import MONITOR
from tests.support import feed, post

TOKEN = "open sésame: 42"
PATHS = ("/", "/main.js", "/api/posts", "/api/posts.csv", "/openapi.json", "/healthz", "/metrics")


def test_only_a_local_name_is_answered(db, serve):
    client = serve()
    for host in ("localhost", "LOCALHOST:9", "127.0.0.1:8000", "[::1]:8000"):
        assert client.get("/api/status", headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.example", "127.0.0.1.example", "[", ""):
        assert {client.get(path, headers={"Host": host}).status_code for path in PATHS} == {403}


def test_another_site_may_link_but_not_load(db, serve):
    client = serve()
    for destination, status in (("document", 200), ("image", 403), ("empty", 403)):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
        assert client.get("/api/posts", headers=headers).status_code == status


def test_every_answer_carries_the_policy(db, serve):
    client = serve()
    for path in (*PATHS, "/absent", "/api/posts?limit=x"):
        policy = client.get(path).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
    assert client.get("/api/posts").headers["cache-control"] == "no-store"


@pytest.mark.parametrize("token", ["", "  "])
def test_another_address_needs_a_token(monkeypatch, token):
    monkeypatch.setenv("MONITOR_WEB_TOKEN", token)
    with (
        pytest.raises(UsageError, match="MONITOR_WEB_TOKEN"),
        dashboard("monitor.db", WebSettings("0.0.0.0", 0)),
    ):
        pass


def test_a_token_guards_every_path_and_is_never_logged(db, serve, monkeypatch, caplog):
    monkeypatch.setenv("MONITOR_WEB_TOKEN", TOKEN + "\n")
    caplog.set_level("DEBUG")
    client = serve()
    for path in PATHS:
        refused = client.get(path)
        assert refused.status_code == 401 and "Basic" in refused.headers["www-authenticate"]
        assert client.get(path, auth=("anyone", TOKEN)).status_code == 200
    bearer = {"Authorization": f"bearer {TOKEN}".encode(), "Host": "behind-a-proxy.example"}
    assert client.get("/metrics", headers=bearer).status_code == 200
    for wrong in (
        "Bearer",
        f"Bearer {TOKEN[:-1]}",
        f"Bearer {TOKEN}x",
        "Basic a",
        "Basic é",
        TOKEN,
    ):
        assert client.get("/", headers={"Authorization": wrong.encode()}).status_code == 401
    assert "The dashboard is at" in caplog.text and "sésame" not in caplog.text


def test_a_busy_port_is_one_clear_line(db, monitor):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = monitor("serve", "--port", taken.getsockname()[1], status=1)
    assert "address already in use; choose another with --port" in done.stderr


def test_another_programs_database_is_refused_at_the_start(monitor):
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("create table mine (a)")
    assert "another program's" in monitor("serve", "--db", "other.db", status=1).stderr


def large(db):
    feed(db, [post(n, f"acme {n} " + "long " * 800) for n in range(5000)])


def test_a_stalled_download_does_not_hold_up_checkpoints(db, serve):
    large(db)
    with serve().stream("GET", "/api/posts.csv", headers={"Accept-Encoding": "identity"}) as got:
        chunks = got.iter_raw()
        first = next(chunks)
        feed(db, [post(9999)])
        # A checkpoint that empties the log waits for every reader.
        with closing(sqlite3.connect("monitor.db", timeout=30)) as other:
            assert other.execute("pragma wal_checkpoint(truncate)").fetchone() == (0, 0, 0)
        assert b"".join([first, *chunks]).count(b"\r\n") == 1 + 5000


def ask(client):
    """Starts a search, and gives the socket to hang up with."""
    asking = socket.create_connection((client.base_url.host, client.base_url.port))
    asking.sendall(b"GET /api/posts?search=rare HTTP/1.1\r\nHost: localhost\r\n\r\n")
    return asking


def test_an_abandoned_search_is_stopped(location, serve, monkeypatch):
    counting = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 2e9)"
    slow = "select pg_sleep(200)" if "://" in location else f"{counting} select count(*) from n"
    begun, stopped = Event(), Event()

    def search(database, *_):
        with pytest.raises(MonitorError), database.reading() as connection:
            begun.set()
            connection.exec_driver_sql(slow)
        stopped.set()

    monkeypatch.setattr("monitor.web.api.read_posts", search)
    with open_database(location, write=True), ask(serve(location)):
        assert begun.wait(30) and not stopped.wait(0.3)
    assert stopped.wait(30)


def test_slow_searches_leave_the_health_check_alone(db, serve, monkeypatch):
    begun, ended = Semaphore(0), Event()
    monkeypatch.setattr("monitor.web.api.read_posts", lambda *_: begun.release() or ended.wait())
    client = serve()
    with ExitStack() as searches:
        searches.callback(ended.set)
        for _ in range(40):  # as many as the API has threads
            searches.enter_context(ask(client))
            assert begun.acquire(timeout=30)
        assert client.get("/healthz").status_code == 200


def test_a_signal_stops_it_quietly_even_in_a_download(db):
    large(db)
    command = [*MONITOR, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line)))
            plain = {"Accept-Encoding": "identity"}
            with httpx.stream("GET", f"{url}api/posts.csv", headers=plain, trust_env=False) as got:
                server.send_signal(signal.SIGTERM)
                assert (server.wait(60), server.stderr.read()) == (0, "")
                with pytest.raises(httpx.TransportError):  # so that half a file is not kept
                    got.read()
        finally:
            server.kill()
