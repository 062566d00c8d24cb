from datetime import timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from monitor.config import ThemeSettings, Watch
from monitor.insight import themes
from monitor.insight.themes import read_themes
from monitor.matching.words import PhraseSets
from monitor.store.read.queries import Filter, count_results, find_results
from monitor.store.write.retention import prune
from tests.support import NOON, feed, post

TEXTS = (
    "Acme's BATTERY is bad, just terrible https://t.example/zebra",
    "@zebra acme batteries are awful and bad",
    "bad acme, I want a refund",
    "I was never refunded by acme, bad. Where's my money back?",
    "my acme gift card is good, I love it",
    "acme",
)


def chatter(numbers, *texts, **fields):
    random = Random(numbers[0])
    return [post(n, random.choice(texts), **fields) for n in numbers]


def by_name(db, wanted=None, **options):
    return {t.theme: t for t in read_themes(db, wanted or Filter(), **options).themes}


def test_themes_are_subjects_and_their_counts_are_the_posts_that_a_click_lists(db):
    posts = chatter(range(300), *TEXTS)
    feed(db, posts)
    found = read_themes(db, Filter())
    assert found == read_themes(db, Filter())
    named = {theme.theme.replace("batteries", "battery"): theme for theme in found.themes}
    assert named.keys() == {"battery", "refunds", "gift card"}
    assert {*named["battery"].phrases} == {"battery", "batteries"}
    for name, clue, net in (
        ("battery", "batter", -1),
        ("refunds", "refund", -1),
        ("gift card", "gift", 1),
    ):
        theme, ids = named[name], {p.post_id for p in posts if clue in p.text.lower()}
        listed = Filter(phrases=theme.phrases)
        assert {row.post_id for row in find_results(db, listed)} == ids
        assert theme.posts == len(ids) == count_results(db, listed, 1000)
        assert (theme.share, theme.net) == (round(len(ids) / 300, 4), net)
        assert all(example.post_id in ids for example in theme.examples)
    assert found.covered == round(sum(p.text != "acme" for p in posts) / 300, 4)
    assert (found.posts, found.sampled) == (300, False)
    assert by_name(db, Filter(sentiments=["positive"])).keys() == {"gift card"}


def test_own_themes_apply_to_history_and_no_found_theme_repeats_them(sqlite):
    feed(sqlite, chatter(range(120), *TEXTS))
    own = [ThemeSettings("power", ("batter*",)), ThemeSettings("lost bags")]
    found = by_name(sqlite, own=own)
    assert found.keys() == {"power", "lost bags", "refunds", "gift card"}
    assert found["power"].own and found["power"].posts > 20
    assert (found["lost bags"].posts, found["lost bags"].net) == (0, None)


def test_one_account_makes_no_theme_and_fills_no_examples(sqlite):
    spam = [post(1000 + n, f"acme bad coin {'ab' * n} refund", author="bot") for n in range(200)]
    feed(sqlite, chatter(range(90), *TEXTS[2:4]) + spam)
    [theme] = read_themes(sqlite, Filter()).themes
    assert theme.theme == "refunds"
    assert len({p.author for p in theme.examples}) == len(theme.examples) > 1


def test_a_post_that_names_two_keywords_counts_once_and_their_words_are_no_theme(sqlite):
    feed(sqlite, chatter(range(10), "acme bolt battery"), ["acme", Watch("rival", ("bolt",))])
    assert {name: theme.posts for name, theme in by_name(sqlite).items()} == {"battery": 10}


def test_with_no_keyword_the_word_that_a_file_was_collected_by_is_no_theme(sqlite):
    feed(sqlite, chatter(range(120), *TEXTS[2:]), [])
    assert by_name(sqlite).keys() == {"refunds", "gift card"}


def test_change_needs_an_earlier_period_and_only_a_new_subject_rises(sqlite):
    feed(sqlite, chatter(range(0, 2000, 10), "acme battery", "acme"))
    feed(sqlite, chatter(range(1001, 2000, 30), "acme recall"))
    times = [NOON + timedelta(seconds=n) for n in (0, 1000, 2000)]
    for wanted in (Filter(), Filter(since=times[0], until=times[1])):
        assert {(t.change, t.rising) for t in by_name(sqlite, wanted).values()} == {(None, False)}
    later = by_name(sqlite, Filter(since=times[1], until=times[2]))
    assert [name for name, theme in later.items() if theme.rising] == ["recall"]
    assert later["recall"].change == later["recall"].share


@pytest.mark.parametrize(
    ("lang", "texts", "phrases"),
    [
        ("es", ("el envío de acme no está aquí", "para los envíos, acme es así"), "envío envíos"),
        (
            "de",
            ("die Lieferung von acme ist nicht da", "acme und Lieferungen"),
            "lieferung lieferungen",
        ),
        ("ru", ("Доставка от acme уже была", "это acme, но доставки нет"), "доставка доставки"),
        ("sw", ("mkopo wa acme", "acme na mkopo kwa sasa"), "mkopo"),
    ],
)
def test_other_languages_have_their_own_variants_and_common_words(sqlite, lang, texts, phrases):
    feed(sqlite, chatter(range(40), *texts, lang=lang), lang="any")
    [theme] = read_themes(sqlite, Filter()).themes
    assert (sorted(theme.phrases), theme.posts) == (phrases.split(), 40)


def test_a_large_range_is_sampled_and_says_so(db, monkeypatch):
    monkeypatch.setattr(themes, "EXACT", 500)
    monkeypatch.setattr(themes, "SAMPLE", 400)
    posts = chatter(range(1200), *TEXTS)
    feed(db, posts)
    found = read_themes(db, Filter(sentiments=["negative"], search="refund"))
    assert found.sampled
    assert read_themes(db, Filter(since=NOON), size=100).sampled
    assert not read_themes(db, Filter(), size=1200).sampled
    assert found.themes[0].posts == pytest.approx(sum("refund" in p.text for p in posts), rel=0.15)


def test_dropped_and_pruned_posts_have_no_say(sqlite):
    feed(sqlite, chatter(range(20), "acme bad fan") + chatter(range(100, 120), "acme maybe fan"))
    prune(sqlite, NOON + timedelta(seconds=50))
    assert read_themes(sqlite, Filter()) == themes.Themes([], 0, 0, False)


def test_shy_authors_count_but_are_never_examples(sqlite):
    shy = chatter(range(10), "acme battery secret", source="bluesky", handle="a.test", hidden=True)
    waiting = chatter(range(10, 20), "the acme battery is not looked up", source="bluesky")
    feed(sqlite, [*shy, *waiting, replace(shy[0], post_id="ok", author="open", hidden=False)])
    theme = read_themes(sqlite, Filter()).themes[0]
    assert (theme.posts, [example.post_id for example in theme.examples]) == (21, ["ok"])


@pytest.mark.parametrize(
    ("phrase", "holds", "lacks"),
    [
        (
            "cc",
            ["CC", "my cc's", "#cc😡", "“cc”"],
            ["account", "@cc", "a.co/cc", "http://cc", "ccé"],
        ),
        ("gift card", ["Gift\n card", "gift-card", "gift\xa0card"], ["gift. Card", "gift cards"]),
        ("can't log*", ["CAN’T login", "can't log in"], ["cant login", "can't blog"]),
        ("Straße", ["STRASSE"], ["strassen"]),
        ("café", ["CAFE\u0301!"], ["cafe"]),
        ("配送", ["acmeの配送が遅い"], ["配る、送る"]),
        ("🔥", ["hot🔥🔥"], ["hot"]),
    ],
)
def test_phrases_are_whole_words_outside_links_and_handles(phrase, holds, lacks):
    found = PhraseSets([[phrase]]).find(holds + lacks)[:, 0].tolist()
    assert found == [True] * len(holds) + [False] * len(lacks)


@given(st.lists(st.text("ab \n\0.:/@é😡配", max_size=8), max_size=6))
def test_a_text_is_matched_alike_whatever_its_neighbours(texts):
    phrases = PhraseSets([["a b"], ["b*", "😡"], ["配"], []])
    assert phrases.find(texts).tolist() == [phrases.find([text])[0].tolist() for text in texts]
