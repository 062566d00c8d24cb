"""Likes, followers and handles: from later copies, and from look-ups."""

from datetime import UTC, datetime, timedelta

from monitor.store.schema import results, totals
from monitor.store.write.reach import due_posts, save_reach
from monitor.store.write.retention import prune
from tests.store.helping import column, replay, summed
from tests.support import post

HOUR = timedelta(hours=1)
REACH = tuple(results.c["likes", "reposts", "followers", "handle", "hidden"])


def test_a_later_copy_updates_the_counts_and_prune_erases_them(db):
    first = post(1, likes=1, followers=7, handle="ann.example", hidden=True, repost=True)
    replay(db, [first])
    replay(db, [post(1, likes=5, reposts=0), first])
    assert column(db, *REACH) == [(5, 0, 7, "ann.example", 1)]
    assert not summed(db, totals.c.repost == 0)
    prune(db, first.created_at + HOUR)
    replay(db, [first])
    assert column(db, *REACH) == [(None, None, None, None, 0)]


def test_each_job_is_given_each_recent_stored_post_once(db):
    now, ages = datetime.now(UTC), (100, 3, 2, -100, 0)
    posts = [post(n, created_at=now - age * HOUR) for n, age in enumerate(ages)]
    replay(db, [*posts, post(8, "acme maybe", created_at=now), post(9, source="y", created_at=now)])
    assert [due.post_id for due in due_posts(db, "profiles", "x", 25)] == ["1", "2", "4"]
    due = due_posts(db, "counts", "x", 25, HOUR)
    assert [each.author for each in due] == ["user1", "user2"]
    prune(db, now - 2.5 * HOUR)
    save_reach(db, "counts", due, {number: {"likes": 3, "hidden": True} for number in "12"})
    assert due_posts(db, "counts", "x", 25, HOUR) == []
    assert [due.post_id for due in due_posts(db, "counts", "x", 25)] == ["4"]
    liked = column(db, results.c.post_id, results.c.likes, results.c.hidden)
    assert liked[1:3] == [("1", None, 0), ("2", 3, 1)]
