from datetime import UTC, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.formats import mastodon, relay, x
from monitor.formats.parsing import NEWEST_VERSION, Malformed
from monitor.records import AccountDeletion, Deletion, Post
from tests.support import NOON

IDS = st.text(min_size=1, max_size=100)
MAYBE = st.none() | st.text()
TIMES = st.none() | st.datetimes(timezones=st.just(UTC))
VERSIONS = st.integers(0, NEWEST_VERSION)
ITEMS = (
    st.builds(Post, IDS, IDS, st.text(), TIMES, MAYBE, MAYBE, MAYBE, VERSIONS, st.none() | IDS)
    | st.builds(Deletion, IDS, IDS)
    | st.builds(AccountDeletion, IDS, IDS)
)
# Topics outlive releases, so these stay readable as they are.
VERSION_1 = {
    b'"post/1","source":"x","post_id":"1","text":"Hi","created_at":"2027-01-02T12:00:00Z",'
    b'"author":"al","lang":"en","url":"https://a.example/2","version":2,"alias":"2"': Post(
        "x", "1", "Hi", NOON, "al", "en", "https://a.example/2", 2, "2"
    ),
    b'"deletion/1","source":"x","post_id":"1"': Deletion("x", "1"),
    b'"account_deletion/1","source":"bluesky","prefix":"at://a/"': AccountDeletion(
        "bluesky", "at://a/"
    ),
    b'"gap/1","source":"x","start":"2027-01-02T12:00:00Z","end":"2027-01-02T13:00:00Z",'
    b'"cause":"off","spared":["acme"]': relay.Missed(
        "x", NOON, NOON + timedelta(hours=1), "off", ("acme",)
    ),
}


def message(fields):
    return b'{"monitor_relay":%b}' % fields


def test_a_post_keeps_its_reach():
    counts = {"likes": 0, "reposts": 2, "followers": 2**63 - 1, "handle": "al.example"}
    sent = Post("x", "1", "Hi", repost=True, reply=True, hidden=True, **counts)
    assert relay.decode(relay.encode(sent)) == sent


@given(ITEMS)
def test_what_is_published_is_read_back_unchanged(item):
    assert relay.decode(relay.encode(item)) == item


@pytest.mark.parametrize("fields", VERSION_1, ids=lambda fields: fields.split(b'"')[1].decode())
def test_the_first_version_of_the_format(fields):
    assert relay.encode(VERSION_1[fields]) == message(fields)
    assert relay.decode(message(fields)) == VERSION_1[fields]


@pytest.mark.parametrize(
    "fields",
    [
        b'"poem/1"',
        b'"post/1","source":"x","post_id":"%b","text":""' % (b"9" * 513),
        b'"post/1","source":"x","post_id":"1","text":"","alias":"%b"' % (b"9" * 513),
        b'"post/1","source":"x","post_id":"1","text":"","version":9223372036854775807',
        b'"post/1","source":"x","post_id":"1","text":"","created_at":"0001-01-01T00:00:00+09:00"',
        b'"account_deletion/1","source":"bluesky","prefix":""',
        b'"gap/1","source":"x","start":"2027-01-02T12:00:00Z","end":"2026-01-02T12:00:00Z","cause":""',
    ],
    ids=["kind", "id", "alias", "version", "time", "prefix", "gap"],
)
def test_what_the_store_could_not_take_is_malformed(fields):
    with pytest.raises(Malformed):
        relay.decode(message(fields))


def test_all_that_concerns_a_post_has_one_key():
    def bluesky(account, rkey):
        return f"at://did:plc:{account}/app.bsky.feed.post/{rkey}"

    status = b'{"id": "%d", "uri": "https://a.example/%d", "content": "Hi", "account": {}}'
    families = [
        [
            Post("bluesky", bluesky("a", 1), "Hi"),
            Deletion("bluesky", bluesky("a", 2)),
            AccountDeletion("bluesky", "at://did:plc:a/"),
        ],
        [Post("bluesky", bluesky("b", 1), "Hi")],
        [x.build_post(own, "1", "Hi", None, None, None) for own in "123"] + [Deletion("x", "1")],
        [mastodon.decode(status % (7, 1), "b.example").event, mastodon.deletion("b.example", "7")],
        [mastodon.decode(status % (8, 2), "b.example").event],
    ]
    keys = [set(map(relay.key_of, family)) for family in families]
    assert [len(each) for each in keys] == [1] * len(families)
    assert len(set.union(*keys)) == len(families)
