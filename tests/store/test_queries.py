from datetime import timedelta
from random import Random

import pytest

from monitor.store.read import queries
from monitor.store.read.authors import Author, top_authors
from monitor.store.read.queries import Filter, count_results, find_results, read_last_id
from monitor.store.write import retention
from tests.support import NOON, feed, post


def test_each_filter_gives_its_rows_newest_first(db):
    events = [
        post(5, "acme is good, 100%"),
        post(1, "globex is bad", source="bluesky"),
        post(3, "acme CAFÉ maybe"),
        post(7, "acme’s undated", created_at=None),
        post(4, "Globex Is Good", source="mastodon", lang="pt-BR", repost=True),
    ]
    feed(db, events, ["acme", "Globex"], min_confidence=0, lang="any")
    expected = [
        ({}, "54317"),
        ({"keywords": ["globex"]}, "41"),
        ({"keywords": ["ACME", "nothing"]}, "537"),
        ({"sources": ["bluesky", "X"]}, "5317"),
        ({"sentiments": ["negative"]}, "1"),
        ({"since": NOON + timedelta(seconds=4)}, "54"),
        ({"until": NOON + timedelta(seconds=4)}, "31"),
        ({"min_confidence": 0.6}, "5417"),
        ({"search": "is good"}, "54"),
        ({"search": "café"}, "3"),
        ({"search": "Acme's"}, "7"),
        ({"langs": ["pt"]}, "4"),
        ({"reposts": False}, "5317"),
        ({"phrases": ["undated", "CAFÉ", "goo"]}, "37"),
        ({"max_id": read_last_id(db) - 2}, "531"),
        ({"search": "%"}, "5"),
        ({"search": "' or 1=1 --"}, ""),
    ]
    for fields, ids in expected:
        for limit in (None, 2):
            found = "".join(row.post_id for row in find_results(db, Filter(**fields), limit))
            assert found == ids[:limit], fields


def test_pages_lose_and_repeat_no_row_in_either_order(db, monkeypatch):
    monkeypatch.setattr(queries, "PAGE", 4)
    random = Random(1)
    posts = [
        post(
            n,
            random.choice(["acme", "bolt"]),
            created_at=random.choice([None, NOON, NOON + timedelta(seconds=n % 9)]),
            likes=random.choice([None, 0, 2, n]),
            reposts=random.choice([None, 1]),
        )
        for n in range(80)
    ]
    feed(db, posts, ["acme", "bolt"])
    newest = sorted(posts, key=lambda p: p.created_at or queries.FIRST)[::-1]
    reach = {p.post_id: (p.likes or 0) + (p.reposts or 0) for p in posts}
    heard = sorted(newest, key=lambda p: (-reach[p.post_id], reach[p.post_id] and -int(p.post_id)))
    until = NOON + timedelta(seconds=5)
    for sort, ordered in (("time", newest), ("reach", heard)):
        assert [r.post_id for r in find_results(db, Filter(), sort=sort)] == [
            p.post_id for p in ordered
        ]
        early = [p.post_id for p in ordered if p.created_at and p.created_at < until]
        assert [r.post_id for r in find_results(db, Filter(until=until), 30, sort)] == early[:30]
    assert (count_results(db, Filter(), 100), count_results(db, Filter(), 7)) == (80, 7)


def test_authors_are_ranked_by_their_own_reach_with_their_mood(db):
    events = [
        post(1, "acme bolt good", author="did:plc:a", handle="ann.test", likes=5, followers=10),
        post(2, "acme bad", author="did:plc:a", likes=1, reposts=2),
        post(3, "acme good again", author="did:plc:a"),
        post(4, "acme bad", author="echo", reposts=900, repost=True, followers=70),
        post(5, "acme good", author=None, likes=50),
    ]
    feed(db, events, ["acme", "bolt"])
    ann, echo = Author("ann.test", "x", 3, 8, 10, 0.3333), Author("echo", "x", 1, 0, 70, -1)
    assert top_authors(db, Filter(), 5) == [ann, echo]
    assert top_authors(db, Filter(), 1, "followers") == [echo]
    assert top_authors(db, Filter(reposts=False), 5, "followers") == [ann]


@pytest.mark.parametrize("step", [2, 1000])
def test_prune_reaches_every_old_row_whatever_its_step(db, monkeypatch, step):
    monkeypatch.setattr(retention, "ROWS_PER_TRANSACTION", step)
    feed(db, [post(n // 3, post_id=str(n)) for n in range(30)])
    cutoff = NOON + timedelta(seconds=7)
    assert (retention.prune(db, cutoff), retention.prune(db, cutoff)) == (21, 0)
    assert [row.text is None for row in find_results(db, Filter())] == [False] * 9 + [True] * 21
