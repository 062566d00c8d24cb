import json
from datetime import UTC
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.formats import bluesky, mastodon, x
from monitor.formats.decoder import Decoder
from monitor.formats.parsing import NOT_A_POST, Malformed
from monitor.records import Outcome, Post, Skipped
from tests.formats import samples
from tests.formats.samples import START, decode_line, origin


def decode(record, **fields):
    line = record if isinstance(record, bytes) else json.dumps(record).encode()
    (event,) = decode_line(line, **fields)
    return event


@pytest.mark.parametrize(
    "record",
    [
        {"ID": 7, "Tweet": "hi", "Created At": "2027-01-02 09:00", "UserName": "al"},
        {"tweet_id": "7", "id": 1, "content": "hi", "timestamp": 1798880400000, "user": "al"},
        {"id": 7.0, "body": "hi", "date": "2027-01-02", "time": "09:00", "author": {"name": "al"}},
        {"id": "7", "full_text": None, "text": "hi", "date": samples.iso(0), "author": "al"},
        {"id": 7, "text": "hi", "created_date": "2027-01-02", "created_time": "9:00", "user": "al"},
        {"id": 7, "text": "hi", "date": "2027-01-02T00:00:00.000", "time": "09:00", "user": "al"},
        {"id": 7, "text": "hi", "date": "2027-01-02", "time": 1798880400, "user": "al"},
        samples.plain(6, "hi") | {"created_at": 1798880400, "lang": "", "data": {"a": 1}},
        samples.plain(6, "hi") | {"created_at": 1798880400, "lang": float("nan"), 'a"b': 1},
        samples.plain(6, "hi")
        | {"created_at": 1798880400, "lang": None, "source": "Twitter for iPhone"},
    ],
)
def test_usual_names_are_recognised_in_any_case(record):
    assert decode(record) == Post("file", "7", "hi", START, "al")


def test_named_fields_beat_usual_ones_and_reach_into_objects():
    record = {"text": "no", "Post": {"words": "hi", "key": 7}, "date": "soon", "By": "al"}
    named = {"text_field": "post.words", "id_field": "post.key", "author_field": "by"}
    assert decode(record, time_field="", **named) == Post("file", "7", "hi", None, "al")


@pytest.mark.parametrize(
    ("given_id", "post_id"),
    [
        (2100000000000000001, "2100000000000000001"),
        (2**70 + 1, str(2**70 + 1)),
        ("007", "007"),
        ("12.0", "12"),
        ("12e34", "12e34"),
        *((rounded, "k-0000000001") for rounded in ("1.23E+18", "1,23E+18", 1.23e18, "", None)),
    ],
)
def test_ids_stay_exact_and_rounded_ones_are_not_trusted(given_id, post_id):
    assert decode({"id": given_id, "text": "hi"}).post_id == post_id


def test_small_ids_beside_an_author_id_do_not_make_a_post_from_x():
    assert decode({"id": "1", "text": "a", "author_id": "5"}) == Post("file", "1", "a", author="5")


@pytest.mark.parametrize("item", [{"id": "1", "text": "a"}, {"id": 1, "content": "a"}])
def test_data_beside_a_meta_of_another_program_is_no_page_from_x(item):
    assert decode({"data": [item], "meta": {"page": 1}}) == Post("file", "1", "a", misfiled="a")


@pytest.mark.parametrize("field", ["chat.rooms.said.body.words", "body.words"])
def test_the_text_field_reaches_into_any_nested_list(field):
    said = [{"id": n, "body": {"words": words}} for n, words in enumerate("ab")]
    record = {"about": {"id": 9}, "chat": {"rooms": [{"said": said[:1]}, {"said": said[1:]}]}}
    posts = decode_line(json.dumps(record).encode(), text_field=field)
    assert posts == [Post("file", "0", "a"), Post("file", "1", "b")]


def test_a_title_beside_a_list_of_posts_is_no_post():
    assert decode({"title": "My export", "comments": [{"text": "b"}]}).text == "b"


def test_records_nested_too_deep_are_refused():
    event = decode(b'{"parent": ' * 200 + b'{"text": "a"}' + b"}" * 200)
    assert "nested more than 100 deep" in event.problem


def test_two_files_that_name_a_platform_and_count_from_1_share_no_id():
    first, other, again = (decode({"id": 1, "platform": "Twitter", "text": text}) for text in "aba")
    assert (first.source, first.post_id[:2]) == ("x", "1~")
    assert other.post_id != first.post_id == again.post_id
    assert len({decode({"source": "x", "text": text}).post_id for text in "ab"}) == 2


@pytest.mark.parametrize(
    ("source", "post_id"),
    [("x", "2100000000000000001"), ("reddit", "t1_a"), ("bluesky", "at://did:plc:a/b/c")],
)
def test_a_platforms_own_id_is_kept(source, post_id):
    assert decode({"id": post_id, "source": source, "text": "hi"}) == Post(source, post_id, "hi")


@pytest.mark.parametrize(
    "extra", [{"author_id": "5"}, {"author_id": 5}, {"created_utc": 1798880400}, {"id_str": "1"}]
)
def test_a_platforms_key_in_plain_records_keeps_them_on_the_shortcut(extra):
    decoder, line = Decoder(), json.dumps({"id": "1", "text": "a"} | extra).encode()
    with patch.object(decoder, "_identify", wraps=decoder._identify) as identify:
        assert [post.source for post in decoder.decode_all([line] * 3, origin())] == ["file"] * 3
    assert identify.call_count == 1


def test_a_post_from_x_after_a_plain_record_with_its_keys_is_from_x():
    records = [{"id": n, "text": "a", "author_id": "5"} for n in ("1", "2100000000000000001")]
    posts = Decoder().decode_all([json.dumps(record).encode() for record in records], origin())
    assert [post.source for post in posts] == ["file", "x"]


def test_a_replys_message_does_not_hide_its_posts():
    replies = [
        b'{"message": "a", "results": null}',
        b'{"message": "ok", "results": [{"text": "b"}]}',
    ]
    assert [post.text for post in Decoder().decode_all(replies, origin())] == ["a", "b"]
    assert decode({"message": "a", "comments": [{"message": "b"}]}).text == "a"


def test_our_own_export_keeps_its_source_and_post_id():
    row = {"id": 1, "keyword": "a", "source": "x", "post_id": "7", "sentiment": "neutral"}
    assert decode(row | {"text": "&amp;"}) == Post("x", "7", "&amp;")
    assert decode(row | {"text": None}) == NOT_A_POST


def test_records_inside_a_wrapper_are_read():
    wrapper = {"statuses": [samples.x_v1(0, "a"), {"text": "b"}, {"text": "b"}, 5]}
    first, second, third, bad = decode_line(json.dumps(wrapper).encode())
    assert (first.source, second.text, bad.outcome) == ("x", "b", Outcome.MALFORMED)
    assert second.post_id != third.post_id


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "broken JSON"),
        (b'{"text": "cut', "cut off"),
        (b"[1]", "expected `object`"),
        (b'{"text": 5}', "not a string"),
        (b'{"text": {"0": "a", "1": "b"}}', "orient='records'"),
        (b'{"data": {"id": "1", "text": 5}}', "not a string"),
        (b'{"text": "a \\ud83d"}', "lone surrogate"),
        (b'{"text": "\\ude00 and more words"}', "lone surrogate"),
        (b'{"text": "caf\xe9"}', "--encoding"),
        (b'{"text": "a", "b": ' + b"[" * 3_000_000, "nested too deeply"),
        (b'{"words": "a"}', "'words': name the right one with --text-field"),
        (b'{"text": "a", "date": "soon"}', "'soon' is not a time"),
        (b'{"text": "a", "id": "%b"}' % (b"1" * 513), "longer than 512"),
        (json.dumps(samples.mastodon(0, "a") | {"uri": "é" * 300}).encode(), "longer than 512"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_record_says_why(line, cause):
    event = decode(line)
    assert event.outcome is Outcome.MALFORMED
    assert cause in event.problem


RECORDS = [
    *(form(0, "a &amp; b") for form in samples.FORMATS),
    samples.twarc_page(0, ["a", "b"]),
    samples.tweet(0, "a"),
    {"text": "a"},
    {"id": "1", "text": "a", "author_id": "5", "author": "al"},
    {"id": "1", "text": "a", "created_utc": 1798880400, "id_str": "1"},
    {"message": "a", "items": [{"text": "b"}]},
    {"id": 1, "keyword": "a", "source": "x", "post_id": "7", "sentiment": "neutral", "text": "a"},
    {"tweet_id": 1, "id": 2, "full_text": "a", "text": "b", "date": "2027-01-02", "time": "9:00"},
]
VALUES = st.recursive(
    st.sampled_from([None, True, "", "9" * 30, "0001-01-01T00:00:00+01:00", "\ud83d", "<![x"])
    | st.integers()
    | st.floats()
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@st.composite
def mutated(draw, value):
    """The record with one value, at any depth, changed or removed."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 9)) == 0:
        return draw(VALUES)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 2)) == 0:
        del copy[key]
    else:
        copy[key] = draw(mutated(value[key]))
    return copy


@st.composite
def related_lines(draw):
    """Lines that the same shortcut might take: one record, blends of it, and damaged copies."""
    base = draw(st.sampled_from(RECORDS))
    blends = st.sampled_from(RECORDS).map(lambda other: other | base)
    lines = (st.just(base) | mutated(base) | blends).map(lambda record: json.dumps(record).encode())
    cut = st.tuples(lines, st.integers(1, 300)).map(lambda pair: pair[0][: pair[1]])
    return draw(st.lists(lines | cut | st.binary(max_size=9), max_size=8))


@settings(max_examples=400)
@given(related_lines())
def test_a_record_gives_the_same_storable_events_whatever_came_before_it(lines):
    place = origin()
    alone = [event for line in lines for event in Decoder().decode_all([line], place)]
    assert Decoder().decode_all(lines, origin()) == alone
    msgspec.msgpack.encode(alone)  # which refuses a lone surrogate
    for post in (event for event in alone if isinstance(event, Post)):
        assert msgspec.convert(msgspec.to_builtins(post), Post) == post
        assert 0 < len(post.post_id.encode()) <= 512
        assert post.created_at is None or post.created_at.tzinfo is UTC


@settings(max_examples=200)
@given(related_lines())
def test_no_line_crashes_a_live_decoder(lines):
    for line in lines:
        events = [bluesky.decode(line).event, mastodon.decode(line, "a.example").event]
        try:
            events += x.events(x.parse(line))
        except Malformed as error:
            events.append(error.skipped())
        assert len(events) >= 3
        assert all(event.problem for event in events if is_malformed(event))


def is_malformed(event):
    return isinstance(event, Skipped) and event.outcome is Outcome.MALFORMED
