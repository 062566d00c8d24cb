from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from monitor.conditions import State
from monitor.insight.estimator import estimate
from monitor.insight.periods import DAY, HOUR, MINUTE
from monitor.insight.totals import keyword_totals, language_totals, period_totals
from monitor.records import Deletion, Gap
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from monitor.store.read.sums import Sums, read_sums
from monitor.store.state.health import Heartbeat, save_heartbeats
from tests.support import NOON, feed, post

CHANGE = datetime(2026, 10, 24, tzinfo=UTC)  # Europe's clocks go back a day later
MILLISECOND = timedelta(milliseconds=1)


def varied(count=600):
    random = Random(1)
    return [
        post(
            number,
            " ".join(map(random.choice, (["acme", "bolt"], ["good", "bad", "so"], ["maybe", ""]))),
            source=random.choice(["x", "bluesky"]),
            created_at=CHANGE
            + random.randrange(72) * HOUR
            + random.choice([0, 1, 59_999, random.randrange(3_600_000)]) * MILLISECOND,
        )
        for number in range(count)
    ]


def test_sums_are_exact_for_any_range_zone_and_period(db):
    posts = varied()
    feed(db, posts, ["acme", "bolt"])
    instants = st.builds(
        lambda near, by: near.created_at + by * MILLISECOND,
        st.sampled_from(posts),
        st.sampled_from([0, 1, -1, 30_000]),
    )

    @settings(max_examples=30)
    @given(
        st.lists(instants, min_size=2, max_size=2, unique=True).map(sorted),
        st.sampled_from([(), ("X",)]),
        st.sampled_from([45 * MINUTE, HOUR, DAY]),
        st.sampled_from(["UTC", "Europe/Paris", "Asia/Kolkata"]),
    )
    def check(times, sources, every, zone):
        wanted = Filter(keywords=["ACME"], sources=sources, since=times[0], until=times[1])
        inside = [
            p
            for p in posts
            if wanted.admits(p.text[:4], p.source) and times[0] <= p.created_at < times[1]
        ]
        moods = Counter(word for p in inside for word in p.text.split())
        assert read_sums(db, wanted).get("acme", Sums()) == Sums(
            *(moods[word] for word in ("bad", "so", "good")),
            stored=len(inside) - moods["maybe"],
            score=7000 * (moods["good"] - moods["bad"]),
        )
        rows = period_totals(db, wanted, every, ZoneInfo(zone))
        assert sum(row.posts for row in rows) == len(inside)
        for row in rows:
            assert row.posts == sum(row.start <= p.created_at < row.end for p in inside)

    check()


def test_the_threshold_moves_no_total():
    reports = []
    for threshold in (0, 1):
        with open_database(f"{threshold}.db", write=True) as db:
            feed(db, varied(), ["acme", "bolt"], threshold)
            rows = keyword_totals(db, Filter()) + period_totals(db, Filter(), HOUR)
        assert all(row.posts == row.stored + row.unsure for row in rows)
        assert any(row.unsure for row in rows) == bool(threshold)
        reports.append([replace(row, stored=0, unsure=0) for row in rows])
    assert reports[0] == reports[1]


def test_keywords_side_by_side(db):
    posts = [post(1), post(2), post(3, created_at=None), post(4, "bolt is bad"), post(5)]
    feed(db, [*posts, Deletion("x", "5")], ["acme", "bolt", "unseen"])
    acme, bolt = keyword_totals(db, Filter())
    assert (acme.keyword, acme.posts, acme.share_of_voice) == ("acme", 3, 0.75)
    assert bolt.net < -0.5 < 0.5 < acme.net
    # A post with no time is in no range and in no period.
    assert keyword_totals(db, Filter(since=NOON))[0].posts == 2
    assert [row.posts for row in period_totals(db, Filter(), DAY)] == [2, 1]


@pytest.mark.parametrize("year", [1, 1970, 2019, 2099, 9999])
def test_a_stray_date_counts_but_does_not_stretch_the_periods(db, year):
    now = datetime.now(UTC)
    feed(db, [post(0, created_at=datetime(year, 12, 31, tzinfo=UTC))])
    assert period_totals(db, Filter(since=now - 3 * HOUR), HOUR) == []
    feed(db, [post(n, created_at=now - n * timedelta(seconds=30)) for n in range(1, 201)])
    assert keyword_totals(db, Filter())[0].posts == 201
    for wanted in (Filter(), Filter(since=now - 3 * HOUR), Filter(until=now)):
        rows = period_totals(db, wanted, HOUR)
        assert len(rows) <= 4
        assert sum(row.posts for row in rows) == 200


def test_a_feed_that_paused_for_years_keeps_both_parts(sqlite):
    feed(sqlite, [post(n, created_at=NOON - (n < 10) * 800 * DAY) for n in range(100)])
    assert [row.posts for row in period_totals(sqlite, Filter(), DAY) if row.posts] == [10, 90]


def test_languages_reposts_and_words_narrow_the_totals(db):
    texts = ["acme bag is bad", "acme maybe bad bag", "acme is good"]
    posts = [
        post(n, texts[n % 3], lang="es" if n < 30 else "en", repost=n % 2 == 0) for n in range(120)
    ]
    feed(db, posts, lang="any")
    english, spanish = language_totals(db, Filter())
    assert [(row.language, row.posts) for row in (english, spanish)] == [("en", 90), ("es", 30)]
    assert english.margin < keyword_totals(db, Filter())[0].margin < spanish.margin
    ragged = Filter(since=NOON + 9500 * MILLISECOND)
    for asked, counts in [
        ({"langs": ["es"]}, [20, 0]),
        ({"reposts": False}, [25, 30]),
        ({"search": "bag"}, [16, 20]),
        ({"phrases": ["bag"], "reposts": False}, [8, 10]),
    ]:
        wanted = replace(ragged, **asked)
        assert [row.posts for row in period_totals(db, wanted, MINUTE)] == counts
        assert keyword_totals(db, wanted)[0].posts == sum(counts)


def test_a_gap_is_marked_and_an_empty_period_has_no_mood(db):
    gap = Gap("x", NOON + 90 * timedelta(seconds=1), NOON + 3 * MINUTE, "refused")
    feed(db, [post(1), post(61), post(241)], gaps=[gap])
    rows = period_totals(db, Filter(), MINUTE)
    assert [row.posts for row in rows] == [1, 1, 0, 0, 1]
    assert [row.gap for row in rows] == [False, True, True, False, False]
    assert rows[2].net is rows[2].negative is rows[3].net is None
    assert keyword_totals(db, Filter())[0].gap
    assert not keyword_totals(db, Filter(since=gap.end))[0].gap


def test_what_a_topic_lost_is_a_gap_for_every_platform(sqlite):
    feed(sqlite, [post(1)], gaps=[Gap("kafka", NOON, NOON + MINUTE, "expired")])
    assert keyword_totals(sqlite, Filter(sources=["x"]))[0].gap


@pytest.mark.parametrize(("state", "shown"), [(State.DOWN, True), (State.STOPPED, False)])
def test_an_outage_that_is_still_going_on_is_a_gap(sqlite, state, shown):
    now = datetime.now(UTC)
    feed(sqlite, [post(1, created_at=now - 12 * MINUTE)])
    began = now - 10 * MINUTE
    beat = Heartbeat("run", "x", ("acme",), "elsewhere", 1, began, now + HOUR, state, "", began)
    save_heartbeats(sqlite, [beat])
    assert period_totals(sqlite, Filter(), MINUTE)[-1].gap is shown
    rows = period_totals(sqlite, Filter(until=now), MINUTE)
    assert [row.gap for row in rows[:12]] == [False] * 2 + [True] * 10
    # Another source goes on without it.
    feed(sqlite, [post(2, source="bluesky", created_at=now - 7 * MINUTE)])
    assert [row.gap for row in period_totals(sqlite, Filter(), MINUTE)[:6]] == [0, 0, 1, 1, 1, 1]


@given(st.tuples(*[st.integers(0, 40_000)] * 3).filter(any))
def test_shares_are_never_negative_and_add_to_one(counts):
    found = estimate(Sums(*counts), {})
    assert found[:3] == pytest.approx([count / sum(counts) for count in counts], abs=2e-4)
    assert min(found[:3]) >= 0
    assert sum(found[:3]) == pytest.approx(1, abs=1e-9)
    assert found.net == pytest.approx(found.positive - found.negative, abs=1e-9)


@pytest.mark.parametrize("size", [3, 10, 200])
def test_the_sampling_margin_holds_the_long_run_net_95_times_in_100(size):
    def drawn(signs):
        return estimate(Sums(*map(signs.count, (-1, 0, 1))), {})

    random, population = Random(size), [-1] * 2 + [0] * 3 + [1] * 5
    found = [drawn(random.choices(population, k=size)) for _ in range(1000)]
    net = drawn(population).net
    assert sum(abs(each.net - net) <= each.sampling_margin for each in found) >= 930
    assert max(each.sampling_margin for each in found) < 2 / size**0.5
