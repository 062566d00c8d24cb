from collections import Counter
from datetime import timedelta
from random import Random

import pytest

from monitor.insight.terms import Reasons, behind_sides, rising_terms
from monitor.store.read.queries import Filter
from monitor.store.read.samples import read_sample
from monitor.store.write.retention import prune
from tests.support import NOON, feed, post

FILLER = ("phone", "shop", "city", "order", "screen", "box", "week", "friend")


def chatter(numbers, *texts):
    random = Random(numbers[0])
    return [
        post(n, f"{random.choice(texts)} {' '.join(random.sample(FILLER, 2))}") for n in numbers
    ]


def test_each_side_has_its_own_terms_and_posts(db):
    texts = ("Acme's BATTERY is bad https://t.example/zzz", "@someone acme design is good", "acme")
    feed(db, chatter(range(300), *texts))
    sides = behind_sides(db, Filter())
    assert {term.term for term in sides.negative.terms[:2]} == {"bad", "battery"}
    assert {term.term for term in sides.positive.terms[:2]} == {"good", "design"}
    assert not {term.term for term in sides.negative.terms} & {"acme", "is", "zzz", "https"}
    assert [p.sentiment for p in sides.negative.posts] == ["negative"] * 3
    assert len({p.text for p in sides.positive.posts}) == 3


def test_one_account_makes_no_term_and_fills_no_examples(sqlite):
    spam = [post(1000 + n, f"acme bad coin offer{n}", author="spammer") for n in range(200)]
    feed(sqlite, chatter(range(90), "acme bad refund", "acme good") + spam)
    negative = behind_sides(sqlite, Filter()).negative
    assert {term.term for term in negative.terms[:2]} == {"bad", "refund"}
    assert "coin" not in [term.term for term in negative.terms]
    assert len({p.author for p in negative.posts}) == 3


def test_rising_terms_are_new_ones_only(db):
    feed(db, chatter(range(0, 9000, 10), "acme battery"))
    assert rising_terms(db, Filter()) == []
    feed(db, chatter(range(9000, 10_000, 10), "acme battery recall"))
    assert [term.term for term in rising_terms(db, Filter())] == ["recall"]


def test_dropped_and_pruned_posts_explain_nothing(sqlite):
    feed(sqlite, chatter(range(20), "acme bad") + chatter(range(100, 120), "acme maybe bad"))
    prune(sqlite, NOON + timedelta(seconds=50))
    assert behind_sides(sqlite, Filter()).negative == Reasons([], [])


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
    sample = read_sample(db, Filter(), 800)
    assert sample == read_sample(db, Filter(), 800)
    assert 720 <= len(sample) <= 800
    quarters = Counter((p.id - 1) // 1000 for p in sample)
    assert all(160 <= quarters[quarter] <= 240 for quarter in range(4))
    assert 160 <= sum(p.keyword == "bolt" for p in sample) <= 240


@pytest.mark.parametrize("size", [100, 1000])
def test_the_sample_stays_within_the_range(db, size):
    feed(db, map(post, range(1000)))
    since, until = NOON + timedelta(seconds=70), NOON + timedelta(seconds=910)
    ids = [p.id - 1 for p in read_sample(db, Filter(since=since, until=until), size)]
    assert set(ids) <= set(range(70, 910))
    assert len(ids) >= min(0.9 * size, 840)
