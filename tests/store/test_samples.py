from collections import Counter
from datetime import timedelta

import pytest

from monitor.store.read.queries import Filter
from monitor.store.read.samples import read_posts, read_sample
from tests.support import NOON, feed, post


@pytest.mark.parametrize(
    "time",
    [
        lambda n: NOON + timedelta(seconds=n),
        lambda n: NOON + timedelta(seconds=n**2 / 7),
        lambda n: NOON,
        lambda n: None,
    ],
    ids=["steady", "slowing", "all at once", "undated"],
)
def test_the_sample_is_bounded_even_and_repeatable(db, time):
    posts = [post(n, "bolt" if n % 4 == 0 else "acme", created_at=time(n)) for n in range(4000)]
    feed(db, posts, ["acme", "bolt"])
    drawn = read_sample(db, Filter(), 800)
    sample, weight = read_posts(db, drawn.ids), drawn.weight
    assert drawn == read_sample(db, Filter(), 800)
    assert len(sample) * weight == pytest.approx(4000)
    assert 720 <= len(sample) <= 800
    quarters = Counter((p.id - 1) // 1000 for p in sample)
    assert all(160 <= quarters[quarter] <= 240 for quarter in range(4))
    assert 160 <= sum(p.keyword == "bolt" for p in sample) <= 240


@pytest.mark.parametrize("size", [100, 1000])
def test_the_sample_stays_within_the_range(db, size):
    feed(db, map(post, range(1000)))
    since, until = NOON + timedelta(seconds=70), NOON + timedelta(seconds=910)
    ids = [n - 1 for n in read_sample(db, Filter(since=since, until=until), size).ids]
    assert set(ids) <= set(range(70, 910))
    assert len(ids) >= min(0.9 * size, 840)
