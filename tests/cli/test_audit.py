import csv
import io
import os
import pty
import termios
import time
from pathlib import Path

import pytest

import monitor as api
from monitor.store.database import open_database
from tests.conftest import MONITOR
from tests.support import feed, post


@pytest.fixture(autouse=True)
def filled():
    with open_database("monitor.db", write=True) as db:
        feed(db, [post(n, f"=acme is good \x1b[2J {n}") for n in range(200)])


def test_one_key_a_post():
    pid, terminal = pty.fork()
    if not pid:
        os.execv(MONITOR[0], [*MONITOR, "audit", "--size", "5"])
    shown = b""
    for prompts, keys in enumerate([b"1", b"3", b"u", b"x4", b"\x03"], 1):
        while shown.count(b"q stop") < prompts:
            shown += os.read(terminal, 4096)
        while termios.tcgetattr(terminal)[3] & termios.ICANON:  # until it listens
            time.sleep(0.01)
        os.write(terminal, keys)
    while b"labels." not in shown:
        shown += os.read(terminal, 4096)
    assert os.waitpid(pid, 0)[1] == 0
    os.close(terminal)
    assert b"\x1b" not in shown
    assert b"acme, 3 of 5" in shown
    assert sorted(filter(None, (row["user_label"] for row in api.query()))) == [
        "irrelevant",
        "negative",
    ]
    assert api.report()[0]["audited"] == 2


def test_through_a_spreadsheet(monitor):
    assert "--format csv" in monitor("audit", status=2, input="").stderr
    rows = list(csv.reader(io.StringIO(monitor("audit", "-k", "acme", "--format", "csv").stdout)))
    assert rows[0] == ["keyword", "source", "post_id", "text", "label"]
    assert rows[1][3].startswith("'=acme")
    with Path("sheet.csv").open("w", newline="") as file:  # with ids that a spreadsheet has spoilt
        csv.writer(file).writerows(
            [rows[0], *([*r[:2], "1E+18", r[3], "neutral"] for r in rows[1:])]
        )
    assert "100 random labels" in monitor("label", "sheet.csv").stderr
    assert "audited, with 100 random labels" in monitor("report", "--no-explain").stderr
