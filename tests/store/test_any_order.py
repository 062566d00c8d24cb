"""Posts, edits and deletions in any order, in any batches, and twice over."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from monitor.config import Watch
from monitor.records import AccountDeletion, Deletion
from monitor.store.database import open_database
from monitor.store.schema import about, results
from monitor.store.state.health import LIVE_SCOPE
from monitor.store.write.retention import clear
from tests.store.helping import POSTS, Contrary, checked, column, replay
from tests.support import dump, post

IDS = st.sampled_from(["a/1", "a/2", "b/1", "b/2"])
WORDS = st.lists(st.sampled_from(["acme", "acme", "globex", "good", "bad", "maybe"]), max_size=3)
EVENTS = st.one_of(
    st.builds(
        lambda post_id, number, words, **fields: post(
            number, " ".join(words), post_id=post_id, alias=f"alias {post_id}", **fields
        ),
        IDS,
        st.sampled_from([-90_000, 0, 61, 4000]),
        WORDS,
        version=st.integers(0, 2),
        author=st.sampled_from(["ann", None]),
        lang=st.sampled_from(["en", "en", "de"]),
        likes=st.sampled_from([None, 1, 5]),
        repost=st.booleans(),
    ),
    st.builds(
        post, st.integers(0, 3), st.sampled_from(["acme", "acme maybe"]), author=st.just("ann")
    ),
    st.builds(post, st.integers(0, 3), source=st.just("file"), created_at=st.none()),
    st.builds(Deletion, st.just("x"), IDS | IDS.map("alias {}".format) | st.sampled_from("012")),
    st.just(AccountDeletion("x", "a/")),
)
BOTH = Watch("acme"), Watch("globex")


@pytest.fixture
def sqlite():
    with open_database("any.db", write=True) as database:
        yield database


def start_over(db):
    clear(db)
    with db.writing() as connection:
        connection.execute(about.update().values(last_result_id=0, last_unsure_id=0))


def check(db, events, size):
    states = []
    for batch_size in (1, size):
        start_over(db)
        replay(db, events, *BOTH, size=batch_size)
        first = dump(db, *POSTS)
        replay(db, events, *BOTH, size=size)
        assert dump(db, *POSTS) == first
        other = Watch("acme", none=("bad",)), Watch("good")
        how = {"judge": Contrary(), "rescore": True, "lang": "any"}
        replay(db, events[::2], *other, size=batch_size, **how)
        checked(db)
        states.append((first, dump(db, *POSTS)))
    assert states[0] == states[1]


@settings(max_examples=30, phases=[Phase.generate])
@given(st.lists(EVENTS, min_size=4, max_size=12), st.integers(2, 12))
def test_neither_a_second_pass_nor_the_size_of_batches_changes_anything(sqlite, events, size):
    check(sqlite, events, size)


@settings(max_examples=4, phases=[Phase.generate])
@given(st.lists(EVENTS, min_size=10, max_size=14), st.integers(2, 12))
def test_nor_on_postgresql(postgresql, events, size):
    with open_database(postgresql, write=True) as db:
        check(db, events, size)


@pytest.mark.parametrize("size", [1, 9])
@pytest.mark.parametrize(
    "withdrawal",
    [
        post(1, "no keyword", post_id="a/1", version=1),
        Deletion("x", "a/1"),
        Deletion("x", "local"),
        AccountDeletion("x", "a/"),
    ],
    ids=["edit", "deletion", "alias", "account"],
)
def test_a_post_stays_out_when_its_withdrawal_comes_first(db, withdrawal, size):
    replay(
        db, [withdrawal, post(1, post_id="a/1", alias="local"), post(2, post_id="ab/1")], size=size
    )
    assert column(db, results.c.post_id) == ["ab/1"]
    assert checked(db) == {"positive": 1, "stored": 1}


def test_live_deletions_of_posts_never_held_leave_no_trace(db):
    replay(db, [post(1, source="bluesky")], scope=LIVE_SCOPE)
    before = dump(db, *POSTS)
    replay(db, [Deletion("x", "1"), AccountDeletion("x", "a/")], scope=LIVE_SCOPE)
    assert dump(db, *POSTS) == before
