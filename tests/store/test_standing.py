"""Which posts count: repeats, labels, definitions and languages."""

from datetime import timedelta

import pytest

from monitor.config import Watch
from monitor.matching import Matcher
from monitor.records import Batch, Checkpoint, Deletion
from monitor.store.read.watches import has_unsettled, read_watches
from monitor.store.schema import results, skipped, totals, unsure
from monitor.store.write import pages, says, watches
from monitor.store.write.retention import prune
from monitor.store.write.wording import hash_words
from monitor.store.write.writer import Writer
from tests.store.helping import ACME, Contrary, checked, column, label, replay, summed
from tests.support import NOON, WordJudge, dump, post

NO_GIVEAWAYS = Watch("acme", none=("giveaway",))
MIXED = [
    post(1),
    post(2, "acme giveaway good"),
    post(3, "acme maybe"),
    post(4, "acme giveaway maybe"),
]


@pytest.mark.parametrize("size", [70, 5000])
def test_five_hundred_pasted_copies_have_one_say(db, size):
    pasted = [
        post(
            n,
            f"@user{n} {'ACME' if n % 2 else 'Acme'} is  bad #{n} https://t.co/{n:x}",
            author="bot",
        )
        for n in range(600, 100, -1)
    ]
    replay(db, [*map(post, range(100)), *pasted], size=size)
    assert checked(db) == {"positive": 100, "negative": 1, "stored": 101, "repeats": 499}
    assert ("101", 0) in column(db, results.c.post_id, results.c.repeat)  # the earliest


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ("Acme: 1,000 x\n@bob@example.org http://a.example/1?b", True),
        ("acme: x example.org/b-c", False),
        ("acme: x and/or", False),
        ("acme: x 😂", False),
    ],
)
def test_only_links_handles_numbers_spacing_and_case_are_set_aside(other, same):
    first, second = hash_words(["acme: 2 x", other])
    assert (first == second) == same
    assert (
        len(set(hash_words(["a example.org/1a", "a example.org/2b", "a and/or", "a and/so"]))) == 3
    )


def test_other_authors_days_words_and_keywords_have_their_own_say(db):
    text = "acme and globex"
    posts = [
        post(1, text, author="ann"),
        post(2, text, author="bob"),
        post(86_400, text, author="ann"),
    ]
    posts += [post(3, f"{text} too", author="ann"), *(post(n, text, author=None) for n in (4, 5))]
    replay(db, posts, ACME, Watch("globex"))
    assert checked(db) == {"neutral": 12, "stored": 12}


@pytest.mark.parametrize("text", ["acme", "acme maybe"])
def test_the_next_copy_inherits_the_say_of_a_deleted_post(db, text):
    replay(db, [post(n, text, author="ann") for n in range(3)])
    replay(db, [Deletion("x", "0")])
    assert (checked(db)["neutral"], checked(db)["repeats"]) == (1, 1)


def test_writers_know_each_others_says_even_once_inherited(db, monkeypatch):
    monkeypatch.setattr(says, "PATIENCE", 0)  # so they also let other days go
    writers, matcher = [Writer(db, 0.8, [ACME], "file") for _ in "ab"], Matcher([ACME], "en")
    events = [post(n, "acme maybe" if n % 4 > 1 else "acme", author="ann") for n in range(12)]
    events[6:6] = [Deletion("x", "1"), Deletion("x", "0"), Deletion("x", "2")]
    events[-3:-3] = [post(days * 86_400) for days in range(1, 9)]
    for number, event in enumerate(events):
        selection = matcher.select(Batch([event], Checkpoint("replay")))
        writers[number % 2].commit(selection, WordJudge().judge(selection.texts))
    assert (checked(db)["neutral"], checked(db)["repeats"]) == (2, 7)


def test_repeats_stay_repeats_when_their_author_is_pruned(db):
    copies = [post(n, author="ann") for n in range(5)]
    replay(db, copies)
    prune(db, NOON + timedelta(hours=1))
    replay(db, copies)
    assert checked(db) == {"positive": 1, "stored": 1, "repeats": 4}
    assert set(column(db, results.c.say, results.c.author_hash)) == {(None, None)}


def test_a_label_shows_beside_the_verdict_and_can_be_undone(db):
    replay(db, [post(1), post(2, "acme maybe"), post(3)])
    before = dump(db)
    assert [label(db, *each) for each in [(1, "neutral"), (1, "negative"), (9, None)]] == [
        [1],
        [1],
        [0],
    ]
    label(db, 2, "positive")
    label(db, 3, "irrelevant")
    assert column(db, results.c.sentiment, results.c.model_sentiment, results.c.user_label) == [
        ("negative", "positive", "negative"),
        ("positive", "positive", "irrelevant"),
    ]
    assert checked(db) == {"negative": 1, "positive": 1, "irrelevant": 1, "stored": 1, "drawn": 1}
    for number in (1, 2, 3):
        label(db, number, None)
    assert dump(db) == before


def test_a_label_outlives_replays_rescoring_and_promotion_but_not_an_edit(db):
    posts = [post(1), post(2, "acme maybe good")]
    replay(db, posts)
    label(db, 1, "neutral")
    label(db, 2, "neutral")
    replay(db, posts)
    replay(db, posts, judge=Contrary(), rescore=True)
    shown = column(db, results.c.sentiment, results.c.model_sentiment, results.c.model)
    assert shown == [("neutral", "negative", "contrary")] * 2
    replay(db, [post(1, "acme is bad", version=1), Deletion("x", "2")])
    assert column(db, results.c.sentiment, results.c.user_label) == [("negative", None)]
    assert checked(db) == {"negative": 1, "stored": 1}


def test_what_a_new_definition_excludes_stops_counting_until_it_is_changed_back(db):
    replay(db, MIXED)
    before = dump(db)
    replay(db, [], NO_GIVEAWAYS)
    assert checked(db) == {"positive": 1, "neutral": 2, "stored": 1, "drawn": 2, "excluded": 1}
    assert summed(db, totals.c.watch != 1) == {"neutral": 2, "drawn": 2, "excluded": 1}
    assert has_unsettled(db, [NO_GIVEAWAYS])
    replay(db, MIXED, NO_GIVEAWAYS)
    assert summed(db, totals.c.watch != 1) == {"excluded": 2}
    assert not has_unsettled(db, [NO_GIVEAWAYS])
    assert "acme giveaway good" in column(db, results.c.text)

    replay(db, [], ACME)
    assert "excluded" not in checked(db)
    replay(db, MIXED, ACME)
    assert dump(db) == before
    history = [(known.number, known.watch) for known in read_watches(db)["acme"]]
    assert history == [(0, ACME), (1, NO_GIVEAWAYS), (0, ACME)]


def test_a_replay_settles_pruned_posts_too(db):
    replay(db, MIXED)
    prune(db, NOON + timedelta(hours=1))
    replay(db, MIXED, NO_GIVEAWAYS)
    assert checked(db)["excluded"] == 2


def test_a_definition_that_was_cut_short_is_applied_at_the_next_start(db, monkeypatch):
    replay(db, [post(n, "acme giveaway") for n in range(4)])
    monkeypatch.setattr(pages, "IDS_PER_PAGE", 2)

    def once(*arguments):
        pages.revise(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(watches, "revise", once)
        replay(db, [], NO_GIVEAWAYS)
    assert checked(db)["excluded"] == 2
    replay(db, [], NO_GIVEAWAYS)
    assert checked(db) == {"excluded": 4}


@pytest.mark.parametrize(("watch", "numbers"), [(ACME, [0]), (NO_GIVEAWAYS, [0, 1])])
def test_an_unrecorded_definition_was_another_only_if_this_one_excludes_a_post(db, watch, numbers):
    replay(db, MIXED)
    with db.writing() as connection:
        connection.exec_driver_sql("delete from watches")
    replay(db, MIXED, watch)
    assert [known.number for known in read_watches(db)["acme"]] == numbers
    assert checked(db).get("excluded", 0) == 2 * numbers[-1]


def test_posts_skipped_for_their_language_count_once_until_scored_or_deleted(db):
    posts = [post(1, lang="de"), post(2, "acme maybe", lang="pt-BR"), post(3, lang="de"), post(4)]
    replay(db, posts)
    replay(db, [*posts, Deletion("x", "3")])
    assert checked(db) == {"positive": 1, "stored": 1, "skipped": 2}
    assert column(db, skipped.c.language) == ["de", "pt"]
    replay(db, posts, lang="any")
    replay(db, posts)
    assert "skipped" not in checked(db)
    assert summed(db, totals.c.language == "de") == {"positive": 1, "stored": 1}
    assert column(db, unsure.c.language) == ["pt"]
