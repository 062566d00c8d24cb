"""`monitor replay` on the files that people have."""

import gzip
import json
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.store.database import open_database
from tests.conftest import MONITOR
from tests.formats import samples
from tests.sources.file.reading import append, jsonl, read_bytes, said
from tests.support import feed

KEEP_ALL = ("--min-confidence", "0")
TEXT = '=Acme\'s R&D, "the best"\r\n\x1b[31m \\x41 🙂'


def rows(db="monitor.db"):
    columns = "source, post_id, created_at, author, lang, url, text"
    with closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        return sorted(connection.execute(f"select {columns} from results"), key=repr)


def wait_for_rows(count):
    while True:
        with suppress(sqlite3.OperationalError):
            if len(rows()) >= count:
                return
        time.sleep(0.05)


def test_a_folder_of_every_format_replays_and_so_does_its_export(monitor):
    Path("in").mkdir()
    for n, form in enumerate(samples.FORMATS):
        Path(f"in/{n}.jsonl.gz").write_bytes(gzip.compress(jsonl([form(n, TEXT)])))
    Path("in/tweets.js").write_text(
        "window.YTD.tweets.part0 = " + json.dumps([samples.x_archive(50, TEXT)], indent=2)
    )
    Path("in/sheet.csv").write_text("Mentions\n\nID;Tweet\n1,23E+18;Acme\n1,23E+18;Acme\n")
    monitor("replay", "in", *KEEP_ALL)
    stored = rows()
    assert sorted(row[-1] for row in stored) == [TEXT] * 12 + ["Acme"] * 2
    for form in ("csv", "jsonl"):
        with Path(f"out.{form}").open("wb") as export:
            subprocess.run([*MONITOR, "query", "--format", form], stdout=export, check=True)
        monitor("replay", f"out.{form}", "--db", f"{form}.db", *KEEP_ALL)
        assert rows(f"{form}.db") == stored
    monitor("replay", "out.csv", *KEEP_ALL)
    assert rows() == stored


def test_a_cut_off_archive_keeps_its_rows_and_fails(monitor):
    Path("feed.gz").write_bytes(gzip.compress(said("good", "bad"))[:-4])
    assert "incomplete" in monitor("replay", "feed.gz", *KEEP_ALL, status=1).stderr
    assert len(rows()) == 2


def test_the_options_that_a_failure_names_cure_it(monitor):
    Path("feed.csv").write_bytes("Words,Date\ncafé,02/01/2027\n".encode("cp1252"))
    command = ["replay", "feed.csv", *KEEP_ALL]
    for cure in (["--text-field", "words"], ["--encoding", "cp1252"], ["--date-order", "dmy"]):
        assert cure[0] in monitor(*command, status=1).stderr
        command += cure
    monitor(*command)
    assert [(row[2], row[-1]) for row in rows()] == [("2027-01-02T00:00:00.000Z", "café")]


@pytest.mark.timeout(120)
@pytest.mark.parametrize("source", [["-"], ["feed", "--follow"]], ids=["stdin", "follow"])
def test_posts_are_stored_as_they_come_and_a_signal_ends_the_wait(source):
    Path("feed").touch()
    command = [*MONITOR, "replay", *source, *KEEP_ALL]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            for count, text in enumerate(["good", "bad"], 1):
                append("feed", said(text))
                process.stdin.write(said(text))
                process.stdin.flush()
                wait_for_rows(count)
            process.send_signal(signal.SIGTERM)
            assert process.wait() in (0, 128 + signal.SIGTERM)
            assert b"Traceback" not in process.stderr.read()
        finally:
            process.kill()
    assert len(rows()) == 2


LINES = st.builds(
    lambda form, n, text, length: json.dumps(form(n, text)).encode()[:length],
    st.sampled_from(samples.FORMATS),
    st.integers(0, 3),
    st.sampled_from(
        ["acme is good", "acme maybe", "other", "", "\ud83d", "acme 日本語のテキストです"]
    ),
    st.sampled_from([None, None, None, 40]),
) | st.sampled_from([b'{"delete": {"status": {"id_str": "1"}}}', b'{"limit": {}}', b"[1]", b"oops"])


@settings(max_examples=25)
@given(st.lists(LINES, max_size=20))
def test_every_record_has_exactly_one_outcome(tmp_path, lines):
    events = read_bytes(said("acme") + b"\n\n".join(lines))
    with open_database(str(tmp_path / "counts.db"), write=True) as db:
        assert feed(db, events).total() == 1 + len(lines)
