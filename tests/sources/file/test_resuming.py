import bz2
import gzip
import json
import logging
import lzma
import random
from pathlib import Path
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from monitor.errors import MonitorError
from monitor.sources.file import total_bytes
from tests.sources.file.reading import append, batches, read, read_bytes, said, texts

WORDS = [f"post {n % 7}" for n in range(120)]
FEEDS = {
    "lines": said(*WORDS[:100]) + b"\n{oops\n" + said(*WORDS[100:]).rstrip(),
    "array": json.dumps([{"text": text} for text in [*WORDS, 5]], indent=1).encode(),
    "table": b"Title\ntext,n\n" + "".join(f'"{text}\n",1\n' for text in WORDS).encode() + b"a,b,c",
}
KINDS = ["gz", "bz2", "xz", "zst"]


def pack(path, content, kind):
    with xopen(path, "wb", format=kind, threads=0) as file:
        file.write(content)


@pytest.mark.parametrize("kind", [None, *KINDS])
@pytest.mark.parametrize("layout", FEEDS)
def test_runs_that_are_cut_short_add_up_to_an_unbroken_one(layout, kind, small_blocks):
    pack("feed", FEEDS[layout], kind)
    unbroken_end, saved, events = {}, {}, []
    unbroken = read("feed", saved=unbroken_end)
    runs = 0
    while saved != unbroken_end:
        events += next(batches("feed", saved=saved)).events
        runs += 1
    assert events == unbroken
    assert len(events) == 121
    assert runs > 4


def test_a_stop_ends_the_reading_between_two_records(small_blocks):
    unbroken, saved, stop, events = read_bytes(FEEDS["lines"]), {}, Event(), []
    for batch in batches("feed", saved=saved, stop=stop):
        events += batch.events
        stop.set()
    assert 0 < len(events) < len(unbroken)
    assert events + read("feed", saved=saved) == unbroken


@pytest.mark.parametrize("layout", FEEDS)
def test_a_finished_file_is_not_read_again_even_if_touched(layout, caplog):
    caplog.set_level(logging.INFO)
    saved = {}
    read_bytes(FEEDS[layout], saved=saved)
    assert read("feed", saved=saved) == []
    assert "already read" in caplog.text
    for _ in range(2):
        assert read_bytes(FEEDS[layout], saved=saved) == []


@pytest.mark.parametrize(
    ("first", "more", "expected"),
    [
        (said("a"), said("a", "b"), ["a", "b"]),
        (said("a").rstrip(), b"\r\n" + said("b"), ["b"]),
        (said("a", "a").rstrip(), b"\n" + said("b"), ["b"]),
        (said("a") + b'{"text": "b', b'c"}\n' + said("d"), ["bc", "d"]),
        (b"text,n\na,1", b"\nb,2\n", ["b"]),
        (b'text,n\na,1\n"b\n', b'c",2\n', ["b\nc"]),
        (b'[{"text": "a"}, {"text": "b', b'c"}]', ["bc"]),
    ],
)
def test_a_grown_file_is_read_from_where_it_ended(first, more, expected):
    saved = {}
    read_bytes(first, saved=saved)
    append("feed", more)
    added = read("feed", saved=saved)
    assert texts(added) == expected
    assert added == read("feed")[-len(added) :]


@pytest.mark.parametrize(
    "other", [[*WORDS[:60], "edit 4", *WORDS[61:]], WORDS[:5], ["new", *WORDS]], ids=len
)
def test_a_replaced_or_edited_file_is_read_from_its_start(other, small_blocks):
    saved = {}
    read_bytes(said(*WORDS), saved=saved)
    Path("other").write_bytes(said(*other))
    Path("other").replace("feed")
    assert texts(read("feed", saved=saved)) == other


def test_records_with_no_id_keep_theirs_however_the_file_is_saved():
    def ids(content, name="feed"):
        return [post.post_id for post in read_bytes(content, name)]

    clean = said("a", "b", "b")
    expected = ids(clean)
    assert len(set(expected)) == 3
    assert ids(gzip.compress(clean), "renamed") == expected
    assert ids(b"\xef\xbb\xbf\r\n" + clean.replace(b"\n", b"\r\n\r\n")) == expected
    assert ids(clean + said("c"))[:3] == expected
    assert set(ids(said("b", "z", "b", "a"))) > set(expected)
    assert ids(b"text\r\n\r\na\r\n  \r\nb") == ids(b"text\na\nb\n")


@given(st.lists(st.tuples(*[st.integers(1, 3)] * 3), min_size=1, max_size=40), st.randoms())
def test_posts_with_no_id_are_known_by_their_content_in_any_order(small_blocks, rows, rng):
    def ids(rows):
        lines = [f"2027-01-0{day},user{author},post {n}\n" for day, author, n in rows]
        return {post.post_id for post in read_bytes("date,author,text\n" + "".join(lines))}

    whole = ids(rows)
    assert len(whole) == len(rows)
    assert ids(rng.sample(rows, len(rows))) == whole
    assert ids(rows[len(rows) // 2 :]) <= whole


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_off_archive_keeps_its_whole_rows_and_fails_each_time(kind):
    rng = random.Random(0)
    written = [rng.randbytes(200).hex() for _ in range(5000)]
    pack("feed", said(*written), kind)
    packed = Path("feed").read_bytes()
    Path("feed").write_bytes(packed[: len(packed) * 3 // 4])
    saved, events = {}, []
    for _ in range(2):
        with pytest.raises(MonitorError, match="incomplete: the archive is cut off"):
            for batch in batches("feed", saved=saved):
                events += batch.events
    assert len(events) > {"bz2": 2000, "zst": 3400}.get(kind, 3700)  # these two come in big blocks
    Path("feed").write_bytes(packed)
    assert texts(events + read("feed", saved=saved)) == written


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_a_small_archive_with_no_ending_keeps_every_row(compress):
    Path("feed").write_bytes(compress(said(*WORDS))[:-6])
    events = []
    with pytest.raises(MonitorError, match="incomplete"):
        for batch in batches("feed"):
            events += batch.events
    assert texts(events) == WORDS


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_joined_archives_are_read_whole_and_damaged_ones_fail(compress):
    assert texts(read_bytes(compress(said("a")) + compress(said("b")))) == ["a", "b"]
    with pytest.raises(MonitorError, match="incomplete"):
        read_bytes(compress(said("a"))[:10] + b"\xff" * 50)


def test_zstd_may_use_the_long_window_of_reddits_dumps():
    content = said("a")
    window_of_2_gib, last_raw_block = b"\x00\xa8", (len(content) << 3 | 1).to_bytes(3, "little")
    frame = b"\x28\xb5\x2f\xfd" + window_of_2_gib + last_raw_block + content
    assert texts(read_bytes(frame)) == ["a"]


def test_a_folder_is_read_in_order_and_a_bad_file_costs_only_itself(caplog):
    files = {
        "a.jsonl": said("a"),
        "b.csv": b"id,words\n1,b\n",
        "c/d.json.gz": gzip.compress(said("d")),
        "e.txt": b"Notes on the data\n",
        "README.md": said("an example"),
        ".hidden.jsonl": said("hidden"),
    }
    for name, content in files.items():
        Path("in", name).parent.mkdir(exist_ok=True)
        Path("in", name).write_bytes(content)
    events = []
    with pytest.raises(MonitorError, match=r"^in.b\.csv .*--text-field"):
        for batch in batches("in"):
            events += batch.events
    assert texts(events) == ["a", "d"]
    assert "e.txt" in caplog.text
    Path("in/b.csv").unlink()
    assert texts(read("in", "in/README.md", "in/a.jsonl")) == ["an example", "a", "d"]


def test_a_missing_file_or_an_empty_folder_is_an_error():
    Path("empty").mkdir()
    with pytest.raises(MonitorError, match="cannot read gone: No such file"):
        read("gone")
    with pytest.raises(MonitorError, match="found no feed in empty"):
        read("empty")


def test_the_bytes_read_add_up_to_the_total(small_blocks):
    Path("a").write_bytes(FEEDS["lines"])
    pack("b", FEEDS["table"], "gz")
    saved = {}
    next(batches("a", saved=saved))
    for _ in range(2):
        progress = [batch.checkpoint.bytes_read for batch in batches("a", "b", saved=saved)]
        assert sum(progress) == total_bytes(["a", "b"])
    assert total_bytes(["a", "-"]) is None
