from datetime import timedelta

import pytest

from monitor.store.read.queries import Filter, find_results
from monitor.store.write import retention
from tests.support import NOON, feed, post


def test_each_filter_gives_its_rows_newest_first(db):
    events = [
        post(5, "acme is good, 100%"),
        post(1, "globex is bad", source="bluesky"),
        post(3, "acme CAFÉ maybe"),
        post(7, "acme’s undated", created_at=None),
        post(4, "Globex Is Good", source="mastodon"),
    ]
    feed(db, events, ["acme", "Globex"], min_confidence=0)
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
        ({"search": "%"}, "5"),
        ({"search": "' or 1=1 --"}, ""),
    ]
    for fields, ids in expected:
        for limit in (None, 2):
            found = "".join(row.post_id for row in find_results(db, Filter(**fields), limit))
            assert found == ids[:limit], fields


@pytest.mark.parametrize("step", [2, 1000])
def test_prune_reaches_every_old_row_whatever_its_step(db, monkeypatch, step):
    monkeypatch.setattr(retention, "ROWS_PER_TRANSACTION", step)
    feed(db, [post(n // 3, post_id=str(n)) for n in range(30)])
    cutoff = NOON + timedelta(seconds=7)
    assert (retention.prune(db, cutoff), retention.prune(db, cutoff)) == (21, 0)
    assert [row.text is None for row in find_results(db, Filter())] == [False] * 9 + [True] * 21
