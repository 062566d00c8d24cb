"""Plain records that schema 1 knew by their place in a file are not doubled."""

import pytest
from xxhash import xxh3_64_hexdigest

from monitor.store.schema import results, sample, to_version_2
from tests.store.helping import checked, column, replay
from tests.support import NOON, post

PLACE = "f24861dba910-{:010}".format


def row(post_id, text="acme is good", **fields):
    usual = {"source": "file", "created_at": NOON, "author": None}
    return post(0, text, **usual | fields, post_id=post_id)


def inherit(db, *posts):
    replay(db, list(posts), sample=False)
    with db.writing() as connection:
        to_version_2._inherit(connection)


@pytest.mark.parametrize("size", [1, 9])
def test_equal_lines_are_paired_one_to_one_and_never_across_authors(db, size):
    inherit(db, row(PLACE(1)), row(PLACE(2)), row(PLACE(3), "acme", author="ann"))
    posts = [row("bob's", "acme", author="bob"), row("ann's", "acme", author="ann")]
    posts += [row("first"), row("second"), row("third")]
    for _ in range(2):
        replay(db, posts, size=size)
        assert set(column(db, results.c.post_id)) == {*map(PLACE, (1, 2, 3)), "third", "bob's"}


def test_a_post_is_recognised_though_its_text_time_id_or_source_is_read_better(db):
    raw, hashed = "acme &amp; maybe", xxh3_64_hexdigest(f"{NOON} acme &lt;3".encode())
    old = [row("7", raw), row("8", created_at=None), row(PLACE(1), "acme")]
    inherit(db, *old, row(f"9~{hashed}", "acme &lt;3", source="x"))
    posts = [row("7", "acme & maybe", former=(raw, NOON)), row("8"), row("another id")]
    posts += [row("at://a/1", "acme", source="bluesky", former=("acme", NOON))]
    posts += [row("9~new", "acme <3", source="x", former=("acme &lt;3", NOON))]
    replay(db, posts)
    assert checked(db) == {"neutral": 3, "positive": 2, "stored": 4, "drawn": 1}
    assert None not in column(db, results.c.created_at)
    assert column(db, sample.c.post_id, sample.c.text) == [("7", "acme & maybe")]
