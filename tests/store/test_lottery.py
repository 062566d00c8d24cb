"""The sample of dropped posts' text."""

from datetime import timedelta

from monitor.records import Deletion
from monitor.store.database import open_database
from monitor.store.schema import chance, lotteries, results, sample
from monitor.store.write.retention import prune
from tests.store.helping import POSTS, checked, column, label, replay
from tests.support import NOON, dump, post

DROPPED = [post(n, f"acme maybe {n}") for n in range(4000)]


def test_the_sample_is_bounded_fair_and_the_same_in_any_batches(db):
    posts = [*DROPPED, post(40 * 86_400, "acme maybe, next month"), post(-1)]
    replay(db, posts, size=700)
    with open_database("other.db", write=True) as other:
        replay(other, posts[::-1])
        assert dump(other, "sample") == dump(db, "sample")
    assert column(db, lotteries.c.month, lotteries.c.posts) == [("2027-01", 4000), ("2027-02", 1)]
    *kept, last = sorted(map(int, column(db, sample.c.post_id)))
    assert last == 40 * 86_400
    assert abs(len(kept) - 4000 * chance(4000)) < 80  # three standard deviations
    assert abs(sum(number < 2000 for number in kept) / len(kept) - 0.5) < 0.05
    assert column(db, results.c.post_id) == ["-1"]


def test_a_labelled_post_keeps_its_text_as_the_month_fills(db):
    replay(db, DROPPED[:50])
    _, unlucky = max(column(db, sample.c.lot, sample.c.post_id))
    label(db, unlucky, "negative")
    replay(db, DROPPED[50:2000])
    late = [post_id for lot, post_id in column(db, sample.c.lot, sample.c.post_id) if lot > 0.45]
    assert late == [unlucky]


def test_deletion_an_edit_and_prune_erase_it_for_good(db):
    replay(db, DROPPED[:4])
    replay(db, [Deletion("x", "3"), post(2, "acme maybe not", version=1)])
    prune(db, NOON + timedelta(seconds=1))
    replay(db, DROPPED[:4])
    assert column(db, sample.c.text) == ["acme maybe 1", "acme maybe not"]


def test_turned_off_it_keeps_no_text_or_author_and_a_replay_fills_it(db):
    posts = [post(1, "acme is maybe bad, zanzibar")]
    replay(db, posts, sample=False)
    assert checked(db) == {"negative": 1}
    assert "zanzibar" not in repr(dump(db, *POSTS))
    replay(db, posts)
    assert checked(db) == {"negative": 1, "drawn": 1}
    assert column(db, sample.c.text) == [posts[0].text]
    assert "user1" not in repr(dump(db, *POSTS))


def test_a_replay_draws_a_counted_post_whose_language_is_skipped_now(db):
    replay(db, [post(1, "acme maybe")], sample=False)
    for _ in range(2):
        replay(db, [post(1, "acme maybe", lang="de")])
        assert checked(db)["drawn"] == 1
        assert column(db, sample.c.text) == ["acme maybe"]
