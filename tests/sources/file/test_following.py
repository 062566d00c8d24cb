"""Input that is still coming: growing files, pipes, and feeds played by their own times."""

import gzip
import json
import os
import time
from pathlib import Path
from threading import Event, Timer

import pytest

from monitor.errors import MonitorError
from tests.formats import samples
from tests.sources.file.reading import append, batches, jsonl, read, said, texts

pytestmark = pytest.mark.timeout(60)


def take(source, count):
    """Waits for that many events, and gives any more that came with them."""
    events = []
    while len(events) < count:
        events += next(source).events
    return texts(events)


def later(action, *args):
    """Leaves the reader time to meet the file as it is now."""
    Timer(0.25, action, args).start()


def test_half_a_line_waits_for_its_end():
    Path("feed").write_bytes(said("a") + '{"text": "é'.encode()[:-1])
    source = batches("feed", follow=True)
    assert take(source, 1) == ["a"]
    later(append, "feed", 'é"}\n'.encode()[1:])
    assert take(source, 1) == ["é"]


def test_an_empty_file_waits_for_a_header_and_rows():
    def write_slowly():
        append("feed", b'id,text\n1,"a\n')
        later(append, "feed", b'b"\n')

    Path("feed").touch()
    later(write_slowly)
    assert take(batches("feed", follow=True), 1) == ["a\nb"]


def test_a_rotated_file_is_drained_before_the_new_one():
    Path("feed").write_bytes(said("a"))
    source = batches("feed", follow=True)
    assert take(source, 1) == ["a"]
    Path("feed").rename("feed.1")
    Path("feed").touch()
    later(append, "feed.1", said("b") + said("c").rstrip())
    assert take(source, 1) == ["b"]
    append("feed", said("d"))
    assert take(source, 2) == ["c", "d"]


@pytest.mark.parametrize("rewritten", [["x"], ["x", "y"], ["a", "y", "z"]])
def test_a_truncated_file_is_read_from_its_start_even_if_it_has_regrown(rewritten):
    Path("feed").write_bytes(said("a", "b"))
    source = batches("feed", follow=True)
    assert take(source, 2) == ["a", "b"]
    Path("feed").write_bytes(said(*rewritten))
    assert take(source, len(rewritten)) == rewritten


def test_following_goes_on_from_where_it_was_stopped():
    Path("feed").write_bytes(said("a") + b'{"text": "b')
    saved, stop = {}, Event()
    source = batches("feed", follow=True, saved=saved, stop=stop)
    assert take(source, 1) == ["a"]
    stop.set()
    assert list(source) == []
    append("feed", b'"}\n')
    assert take(batches("feed", follow=True, saved=saved), 1) == ["b"]


def test_a_followed_folder_gains_files_and_outlives_a_bad_one():
    Path("in").mkdir()
    Path("in/a.jsonl").write_bytes(said("a"))
    Path("in/b.jsonl.gz").write_bytes(gzip.compress(said("b"))[:12])
    source = batches("in", follow=True)
    assert take(source, 1) == ["a"]
    later(Path("in/c.csv").write_bytes, b"text\nc\n")
    assert take(source, 1) == ["c"]
    Path("in/b.jsonl.gz").write_bytes(gzip.compress(said("b")))
    append("in/a.jsonl", said("d"))
    assert sorted(take(source, 2)) == ["b", "d"]


def test_following_a_file_that_is_no_feed_fails():
    Path("feed").write_bytes(b"id,words\n1,a\n2,b\n")
    with pytest.raises(MonitorError, match="--text-field"):
        read("feed", follow=True)


@pytest.fixture
def stdin(monkeypatch):
    """The end that writes to standard input."""
    reading, writing = os.pipe()
    with os.fdopen(reading) as source, os.fdopen(writing, "wb", buffering=0) as sink:
        monkeypatch.setattr("sys.stdin", source)
        yield sink
        sink.close()


@pytest.mark.parametrize("follow", [False, True])
def test_a_quiet_pipe_gives_its_posts_at_once_and_can_be_stopped(stdin, follow):
    stop, saved = Event(), {}
    source = batches("-", stop=stop, saved=saved, follow=follow)
    stdin.write(said("a") + b'{"text": "half')
    assert take(source, 1) == ["a"]
    later(stop.set)
    assert list(source) == []
    assert saved == {}


def test_a_bad_byte_does_not_end_a_pipe_under_way(stdin):
    source = batches("-")
    stdin.write(said("a"))
    assert take(source, 1) == ["a"]
    stdin.write(b'{"text": "\xe9"}\n' + said("b"))
    problem, text = take(source, 2)
    assert (problem[:27], text) == ("standard input:2: not UTF-8", "b")


@pytest.mark.parametrize("content", [gzip.compress(said("a", "b")), b"text\na\nb"], ids=len)
def test_a_pipe_takes_what_a_file_takes(stdin, content):
    stdin.write(content)
    stdin.close()
    assert texts(read("-")) == ["a", "b"]


def timed(*seconds):
    return [samples.plain(second, str(second)) for second in seconds]


def test_posts_come_no_sooner_than_their_times_say():
    Path("feed").write_bytes(jsonl([*timed(0, 30, 10), {"text": "undated"}, *timed(60)]))
    started = time.monotonic()
    arrivals = {
        post.text: time.monotonic() - started
        for batch in batches("feed", speed=100)
        for post in batch.events
    }
    assert list(arrivals) == ["0", "30", "10", "undated", "60"]
    assert arrivals["30"] >= 0.3
    assert arrivals["60"] >= 0.6


@pytest.mark.parametrize(
    "content",
    [
        jsonl(timed(0, 1, 10**8)),
        json.dumps(timed(0, 1, 10**8)).encode(),
        "\n".join(["text,date", *(f"{n},{samples.iso(n)}" for n in (0, 1, 10**8)), ""]).encode(),
    ],
    ids=["lines", "array", "table"],
)
def test_a_stop_during_a_wait_leaves_the_post_for_the_next_run(content):
    Path("feed").write_bytes(content)
    saved, stop = {}, Event()
    source = batches("feed", speed=100, saved=saved, stop=stop)
    assert take(source, 2) == ["0", "1"]
    later(stop.set)
    assert list(source) == []
    assert texts(read("feed", saved=saved)) == [str(10**8)]
