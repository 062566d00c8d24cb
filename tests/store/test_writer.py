"""The writer's promises 1 to 5, on both engines. Kills are tested in tests/cli/test_replay.py."""

from datetime import datetime, timedelta, timezone

import pytest
from msgspec.structs import astuple
from sqlalchemy import select

from monitor.matching import Matcher
from monitor.records import (
    LABELS,
    AccountDeletion,
    Batch,
    Checkpoint,
    Deletion,
    Gap,
    Outcome,
    Skipped,
)
from monitor.store.read.queries import Filter, find_results
from monitor.store.schema import metadata, totals
from monitor.store.state.feeds import read_gaps, read_outcomes, read_positions
from monitor.store.write.retention import prune
from monitor.store.write.writer import Writer
from tests.support import NOON, WordJudge, dump, feed, post


def rows(db, *columns):
    found = sorted(find_results(db, Filter()), key=lambda row: row.id)
    return [tuple(getattr(row, name) for name in columns) for row in found]


def counted(db):
    """Posts in the totals: negative, neutral, positive, and how many of them are stored."""
    days = db.read(select(*totals.c[(*LABELS, "stored")]).where(totals.c.span.in_((0, 86_400))))
    return tuple(map(sum, zip(*days, strict=True)))


def test_a_result_at_the_threshold_is_stored_whole(db):
    full = post(1, "Acme is\nmaybe good 😂", lang="en", url="https://example.com/1")
    assert feed(db, [full], min_confidence=4 / 7) == {Outcome.STORED: 1}
    assert [astuple(row)[:13] for row in find_results(db, Filter())] == [
        (
            *(1, "acme", "x", "1", "2027-01-02T12:00:01.000Z", "user1", "en"),
            *("https://example.com/1", "Acme is\nmaybe good 😂", "positive", 4 / 7, 0.7, "words"),
        )
    ]


def test_a_dropped_post_counts_but_leaves_no_author_and_no_text_outside_the_sample(db):
    outcomes = feed(db, [post(1, "acme is maybe bad, zanzibar"), post(2)])
    assert outcomes == {Outcome.UNSURE: 1, Outcome.STORED: 1}
    assert rows(db, "post_id") == [("2",)]
    assert counted(db) == (1, 0, 1, 1)
    everything = repr(dump(db, *metadata.tables.keys() - {"sample"}))
    assert "zanzibar" not in everything
    assert "user1" not in everything


def test_times_are_stored_in_utc_and_a_post_without_one_is_in_no_period(db):
    tokyo = datetime(2027, 1, 2, 9, 0, 0, 123_999, tzinfo=timezone(timedelta(hours=9)))
    feed(db, [post(1, created_at=tokyo), post(2, created_at=None)])
    assert rows(db, "created_at") == [("2027-01-02T00:00:00.123Z",), (None,)]
    assert counted(db) == (0, 0, 2, 2)
    assert db.read(select(totals.c.positive).filter_by(span=60)) == [(1,)]


def test_a_failed_commit_leaves_neither_rows_nor_position(db):
    matcher, writer = Matcher([], "en"), Writer(db, 0, [], "scope")

    def commit(number, gaps):
        checkpoint = Checkpoint("replay", {"file": str(number)}, gaps)
        selection = matcher.select(Batch([post(number)], checkpoint))
        writer.commit(selection, WordJudge().judge(selection.texts))

    commit(1, [])
    before = dump(db, *metadata.tables)
    with pytest.raises(Exception, match=r"(?i)null"):
        commit(2, [Gap("x", NOON, NOON, None)])  # the last thing that a commit writes
    assert dump(db, *metadata.tables) == before
    assert read_positions(db, "scope") == {"file": "1"}
    assert read_positions(db, "other settings") == {}


def test_a_repeat_changes_nothing_even_under_another_model(db):
    events = [post(1), post(2, "acme maybe"), post(3, "other")]
    feed(db, events)
    before = dump(db)
    outcomes = feed(db, events, judge=WordJudge("newer"))
    assert outcomes == {Outcome.DUPLICATE: 2, Outcome.NOT_MATCHED: 1}
    assert dump(db) == before


def test_a_new_keyword_adds_its_rows(db):
    events = [post(1, "acme and globex"), post(2, "globex")]
    feed(db, events)
    assert feed(db, events, ["acme", "globex"]) == {Outcome.STORED: 2}
    assert rows(db, "keyword", "post_id") == [("acme", "1"), ("globex", "1"), ("globex", "2")]


def test_a_lower_threshold_promotes_with_the_first_verdict_and_a_higher_removes_nothing(db):
    events = [post(1, "acme is maybe bad")]
    feed(db, events)
    assert feed(db, events, min_confidence=0.5, judge=WordJudge("newer")) == {Outcome.STORED: 1}
    assert feed(db, events, min_confidence=1) == {Outcome.DUPLICATE: 1}
    assert rows(db, "text", "model") == [("acme is maybe bad", "words")]
    assert counted(db) == (1, 0, 0, 1)


def test_plain_records_are_one_post_only_if_id_text_and_time_agree(db):
    first = post(1, source="file")
    others = [post(1, "acme is bad", source="file"), post(2, source="file", post_id="1")]
    assert feed(db, [first, *others, first]) == {Outcome.STORED: 3, Outcome.DUPLICATE: 1}
    assert feed(db, others) == {Outcome.DUPLICATE: 2}


def test_every_record_has_one_outcome(db):
    events = [
        *(post(1), post(2, "acme maybe"), post(1), post(3, "other"), post(4, lang="de")),
        *(post(1, "acme is bad", version=1), Deletion("x", "2")),
        *(Skipped(Outcome.NOT_A_POST), Skipped(Outcome.MALFORMED, "why")),
    ]
    assert feed(db, events) == dict.fromkeys(Outcome, 1)
    assert read_outcomes(db) == {"replay": dict.fromkeys(Outcome, 1)}


@pytest.mark.parametrize("text", ["acme is good", "acme is maybe good"])
@pytest.mark.parametrize(
    "deletion", [Deletion("x", "a/1"), Deletion("x", "local"), AccountDeletion("x", "a/")]
)
def test_a_deleted_post_is_gone_for_good(db, text, deletion):
    doomed = post(1, text, post_id="a/1", alias="local")
    feed(db, [doomed, post(2, "acme is bad", post_id="ab/1")])
    feed(db, [deletion], ["another keyword"])
    feed(db, [doomed, post(1, post_id="a/1", version=5)], min_confidence=0)
    assert rows(db, "post_id") == [("ab/1",)]
    assert counted(db) == (1, 0, 0, 1)


def test_the_newest_version_wins_and_is_matched_and_thresholded_afresh(db):
    feed(db, [post(1)])
    feed(db, [post(9, "acme is bad", post_id="1", version=2), post(1, "acme", version=1)])
    assert rows(db, "text", "created_at") == [("acme is bad", "2027-01-02T12:00:01.000Z")]
    feed(db, [post(1, "acme is maybe good", version=3)])
    assert (rows(db, "text"), counted(db)) == ([], (0, 0, 1, 0))
    assert feed(db, [post(1, "no keyword", version=4)]) == {Outcome.EDIT: 1}
    assert feed(db, [post(1), post(1, version=3)]) == {Outcome.DUPLICATE: 2}
    assert (rows(db, "text"), counted(db)) == ([], ())


def test_an_edit_leaves_another_monitors_rows_for_it_to_match(db):
    both, edit = post(1, "acme and globex"), post(1, "only globex", version=1)
    feed(db, [both], ["acme", "globex"])
    feed(db, [edit], ["acme"])
    assert rows(db, "keyword", "text") == [("globex", "acme and globex")]
    feed(db, [edit], ["globex"])
    assert rows(db, "keyword", "text") == [("globex", "only globex")]


def test_pruned_text_never_comes_back(db):
    events = [post(1, "acme globex"), post(2, "acme maybe"), post(100)]
    feed(db, events)
    totals = dump(db, "totals")
    assert prune(db, NOON + timedelta(seconds=50)) == 1
    assert dump(db, "totals") == totals
    feed(db, events, ["acme", "globex"], min_confidence=0)
    assert sorted(rows(db, "post_id", "keyword", "text", "author"), key=repr) == [
        ("1", "acme", None, None),
        ("1", "globex", None, None),
        ("100", "acme", "acme is good", "user100"),
        ("2", "acme", None, None),
    ]


def test_a_gap_with_the_same_start_is_extended(db):
    for minutes in (1, 5):
        gap = Gap("x", NOON, NOON + timedelta(minutes=minutes), "down")
        feed(db, [], ["acme", "globex"], gaps=[gap])
    assert read_gaps(db, Filter()) == [gap]
    assert read_gaps(db, Filter(keywords=["other"])) == []
    assert read_gaps(db, Filter(since=gap.end)) == []


def test_a_nul_in_a_post_does_not_stop_the_writer(db):
    events = [post(1, "acme\0good", author="a\0", post_id="1\0"), Deletion("x", "\0")]
    assert feed(db, events)[Outcome.STORED] == 1
    assert feed(db, events)[Outcome.DUPLICATE] == 1
