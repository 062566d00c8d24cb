import json
from datetime import UTC, datetime

import pytest
from msgspec.structs import astuple

from monitor.formats import bluesky, mastodon, x
from monitor.formats.markup import visible_text
from monitor.formats.parsing import NOT_A_POST, Malformed
from monitor.records import AccountDeletion, Deletion, Outcome, Post
from tests.formats import samples
from tests.formats.samples import FIRST_ID, START, decode_line

TEXT = "AT&T <3 &lt; isn’t bad"
ID, LATER_ID = str(FIRST_ID), str(FIRST_ID + 1)
ON_X = ("x", ID, f"https://x.com/i/status/{ID}")
AT_URI = "at://did:plc:al/app.bsky.feed.post/3mkey0"
ON_BLUESKY = ("bluesky", AT_URI, "https://bsky.app/profile/did:plc:al/post/3mkey0")
THREAD = "https://www.reddit.com/r/invented/comments/s0/a_thread_about_an_invented_brand/"
STATUS = "https://a.example/users/al/statuses/0"


def decode(record):
    (event,) = decode_line(json.dumps(record).encode())
    return event


@pytest.mark.parametrize(
    ("form", "author", "lang", "identity"),
    [
        (samples.x_stream, "501", "en", ON_X),
        (samples.tweet, "501", "en", ON_X),
        (samples.x_expanded, "al", "en", ON_X),
        (lambda n, text: samples.twarc_page(n, [text]), "al", "en", ON_X),
        (samples.twarc_flat, "al", "en", ON_X),
        (samples.x_v1, "al", "en", ON_X),
        (samples.x_archive, None, "en", ON_X),
        (samples.snscrape, "al", "en", ON_X),
        (samples.reddit_comment, "al", None, ("reddit", "t1_c0", THREAD + "c0/")),
        (samples.jetstream_v1, "did:plc:al", "en", ON_BLUESKY),
        (samples.jetstream_v2, "did:plc:al", "en", ON_BLUESKY),
        (samples.mastodon, "al@a.example", "en", ("mastodon", STATUS, "https://a.example/@al/0")),
    ],
)
def test_each_format_gives_the_post_that_a_reader_saw(form, author, lang, identity):
    source, post_id, url = identity
    assert astuple(decode(form(0, TEXT)))[:7] == (source, post_id, TEXT, START, author, lang, url)


def reach(post):
    return post.likes, post.reposts, post.followers, post.repost, post.reply


V1 = {"favorite_count": 9, "retweet_count": "4", "user": {"followers_count": 12}}
SCRAPED = {"likeCount": 9, "retweetCount": 4, "user": {"followersCount": 12}}
STATUS_COUNTS = {"favourites_count": 9, "reblogs_count": 4, "account": {"followers_count": 12}}
FLAT = {"likes": "9", "retweet_count": 4.0, "user_followers": "12"}


@pytest.mark.parametrize(
    ("record", "as_reply", "as_repost"),
    [
        (
            samples.twarc_flat(0, "a"),
            {"referenced_tweets": [{"type": "replied_to"}]},
            {"referenced_tweets": [{"type": "retweeted"}]},
        ),
        (samples.x_v1(0, "a") | V1, {"in_reply_to_status_id_str": "7"}, {"text": "RT @bo: a"}),
        (samples.snscrape(0, "a") | SCRAPED, {"inReplyToTweetId": 7}, {"retweetedTweet": {}}),
        (
            samples.mastodon(0, "a") | STATUS_COUNTS,
            {"in_reply_to_id": "7"},
            {"reblog": {"content": "b"}},
        ),
        (samples.plain(0, "a") | FLAT, {"in_reply_to_status_id": 7}, {"is_retweet": "TRUE"}),
        (samples.plain(0, "a") | FLAT, {"is_reply": True}, {"text": "RT @bo: a"}),
    ],
)
def test_each_format_tells_a_posts_reach(record, as_reply, as_repost):
    assert reach(decode(record)) == (9, 4, 12, False, False)
    assert reach(decode(record | as_reply)) == (9, 4, 12, False, True)
    assert reach(decode(record | as_repost)) == (None, None, 12, True, False)


def test_reddit_and_jetstream_tell_a_reply():
    assert reach(decode(samples.reddit_comment(0, "a"))) == (3, None, None, False, True)
    event = samples.jetstream_v1(0, "a")
    assert not decode(event).reply
    event["commit"]["record"]["reply"] = {"parent": {}}
    assert decode(event).reply


@pytest.mark.parametrize(
    ("written", "count"),
    [("1,234", 1234), ("1.2K", 1200), ("3M", 3_000_000), ("0", 0), (0.0, 0), (-1, None)]
    + [(odd, None) for odd in ("", "many", 10**30, [1], True)],
)
def test_a_count_is_read_as_people_write_it_and_never_spoils_the_post(written, count):
    assert decode({"text": "a", "likes": written}).likes == count


CUT = "RT @al: Acme looked lovely at first…"
WHOLE = "Acme looked lovely at first, but it is a horrible scam"
POINTER = {"type": "retweeted", "id": "7"}
SHORT = samples.tweet(0, CUT)


@pytest.mark.parametrize(
    "record",
    [
        {"data": SHORT | {"note_tweet": {"text": WHOLE}}},
        {"data": SHORT | {"note_post": {"text": WHOLE}}},
        {
            "data": SHORT | {"referenced_tweets": [POINTER]},
            "includes": {"tweets": [{"id": "7", "text": WHOLE}]},
        },
        {
            "data": [SHORT | {"referenced_posts": [POINTER]}],
            "includes": {"posts": [{"id": "7", "text": "Acme…", "note_post": {"text": WHOLE}}]},
        },
        SHORT | {"referenced_tweets": [POINTER | {"text": WHOLE}], "author": {}},
        samples.x_v1(0, CUT) | {"extended_tweet": {"full_text": WHOLE}},
        samples.x_v1(0, CUT) | {"full_text": WHOLE},
        samples.x_v1(0, CUT)
        | {"retweeted_status": {"text": "Acme…", "extended_tweet": {"full_text": WHOLE}}},
        samples.snscrape(0, CUT) | {"retweetedTweet": {"content": WHOLE}},
    ],
)
def test_long_posts_and_reposts_are_read_whole_under_their_own_id(record):
    post = decode(record)
    assert (post.post_id, post.text) == (ID, WHOLE)


def test_a_quoted_post_does_not_replace_the_text():
    quote = samples.tweet(0, "so true") | {"referenced_tweets": [{"type": "quoted", "id": "7"}]}
    line = {"data": quote, "includes": {"tweets": [{"id": "7", "text": WHOLE}]}}
    assert decode(line).text == "so true"


@pytest.mark.parametrize(
    "record",
    [
        {"data": samples.tweet(1, "a") | {"edit_history_tweet_ids": [ID, LATER_ID]}},
        {"data": samples.tweet(1, "a") | {"edit_history_post_ids": [ID, LATER_ID]}},
        samples.x_v1(1, "a") | {"edit_history": {"edit_tweet_ids": [ID, LATER_ID]}},
        {
            "tweet": samples.x_archive(1, "a")["tweet"]
            | {"edit_info": {"edit": {"initialTweetId": ID}}}
        },
    ],
)
def test_an_edit_on_x_is_a_later_version_of_the_first_id(record):
    post = decode(record)
    assert (post.post_id, post.version, post.alias) == (ID, FIRST_ID + 1, LATER_ID)


def test_a_post_on_x_with_no_time_takes_it_from_its_id():
    snowflake = (int(START.timestamp()) * 1000 - 1288834974657) << 22
    assert decode({"data": {"id": str(snowflake), "text": "a"}}).created_at == START
    assert decode({"data": {"id": "12", "text": "a"}}).created_at is None


@pytest.mark.parametrize("form", [samples.x_stream, samples.x_expanded])
def test_a_live_line_and_its_replayed_copy_are_the_same_post(form):
    line = form(0, TEXT) | {"errors": [{"title": "Not Found"}]}
    assert x.events(x.parse(json.dumps(line))) == [decode(line)]


def test_a_bad_post_on_a_page_costs_only_itself():
    page = samples.twarc_page(0, ["a", "b", "c"])
    page["data"][1]["text"] = 5
    first, bad, last = decode_line(json.dumps(page).encode())
    assert (first.text, bad.outcome, last.text) == ("a", Outcome.MALFORMED, "c")
    assert [tweet.text for tweet in x.parse(json.dumps(page)).tweets] == ["a", "c"]


@pytest.mark.parametrize(
    "record",
    [
        {"errors": [{"title": "operational-disconnect"}]},
        {"meta": {"result_count": 0}},
        {"data": [], "meta": {}},
        {
            "data": [{"start": "2027-01-02T09:00:00Z", "tweet_count": 3}],
            "meta": {"total_tweet_count": 3},
        },
        {"limit": {"track": 12}},
        {"_type": "snscrape.modules.twitter.Tombstone", "id": 1, "text": "gone"},
        {"did": "did:plc:al", "time_us": 1, "kind": "identity", "identity": {}},
        {"did": "did:plc:al", "time_us": 1, "kind": "account", "account": {"status": "suspended"}},
        {
            "did": "d",
            "time_us": 1,
            "kind": "commit",
            "commit": {"collection": "app.bsky.feed.like"},
        },
        {"$type": "error", "error": "ConsumerTooSlow"},
    ],
)
def test_notices_are_not_posts(record):
    assert decode(record) == NOT_A_POST


def test_deletions_name_what_they_erase():
    removal = {"operation": "delete", "collection": "app.bsky.feed.post", "rkey": "3mkey0"}
    closed = {"did": "did:plc:al", "account": {"active": False, "status": "deleted"}}
    assert decode({"delete": {"status": {"id_str": ID}}}) == Deletion("x", ID)
    assert decode(samples.jetstream_v1(0, "") | {"commit": removal}) == Deletion("bluesky", AT_URI)
    for event in (
        {"time_us": 1, "kind": "account"} | closed,
        {"$type": "message", "payload": closed},
    ):
        assert decode(event) == AccountDeletion("bluesky", "at://did:plc:al/")


def test_bluesky_edits_rise_with_the_revision_whichever_host_sent_them():
    def versions(rev):
        old, new = samples.jetstream_v1(0, "a"), samples.jetstream_v2(9, "a")
        for commit in (old["commit"], new["payload"]):
            commit |= {"operation": "update", "rev": rev}
        return {decode(old).version, decode(new).version}

    (first,), (second,), (last,) = map(versions, ["3mptbypluud27", "3mptbypluud2a", "j" + "z" * 12])
    assert 0 < first < second < last < 2**63 - 1


@pytest.mark.parametrize(
    ("declared", "lang"),
    [(["ja", "en-GB"], "en-GB"), (["pt-BR", "es"], "pt-BR"), ([], None), ([5], None), (7, None)],
)
def test_a_bluesky_post_is_english_if_any_of_its_languages_is(declared, lang):
    event = samples.jetstream_v1(0, "a")
    event["commit"]["record"]["langs"] = declared
    assert decode(event).lang == lang


@pytest.mark.parametrize("form", [samples.jetstream_v1, samples.jetstream_v2])
@pytest.mark.parametrize("poison", ["5", '"\\ud83d"', "[" * 5000 + "]" * 5000, '"a', '"fine"'])
def test_a_poisonous_frame_still_moves_the_cursor(form, poison):
    frame = bluesky.decode(json.dumps(form(0, "TEXT")).replace('"TEXT"', poison))
    assert frame.time_us == START.timestamp() * 10**6
    assert isinstance(frame.event, Post) == (poison == '"fine"')


def test_jetstream_notices_reach_the_live_source():
    info = {"$type": "network.bsky.jetstream.subscribeEvents#info", "name": "OutdatedCursor"}
    frames = [{"$type": "message", "payload": info}, {"$type": "error", "error": "Slow"}]
    assert [bluesky.decode(json.dumps(frame)).notice for frame in frames] == [
        bluesky.Notice(False, "OutdatedCursor", ""),
        bluesky.Notice(True, "Slow", ""),
    ]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one</p><p>two<br>three<br />four</p>", "one\n\ntwo\nthree\nfour"),
        ('<p>I don&#39;t like <a href="/t">#<span>acme</span></a></p>', "I don't like #acme"),
        ("<p>&lt;b&gt; &amp;amp; :wave:</p>", "<b> &amp; :wave:"),
        (
            '<a><span class="invisible">https://</span><span class="ellipsis">a.example/lo</span>'
            '<span class="invisible">ng</span></a>',
            "https://a.example/long",
        ),
        ('<p>yes<span class="quote-inline"><br>RE: <span>a</span> link</span> no</p>', "yes no"),
        ('<p class="quote-inline">RE: <a>link</a></p><p>mine</p>', "mine"),
        pytest.param("R&amp;D" + "<a x='" * 20_001, "R&D", id="tags left open"),
    ],
)
def test_html_reads_as_it_is_shown(html, text):
    assert visible_text(html) == text


def test_a_boost_is_read_on_the_original_with_its_content_warning():
    original = samples.mastodon(1, "so slow") | {"spoiler_text": "acme", "language": "de"}
    post = decode(samples.mastodon(0, "") | {"reblog": original, "language": None})
    assert (post.post_id, post.text, post.lang) == (STATUS, "acme\n\nso slow", "de")


def test_a_mastodon_deletion_finds_only_the_post_from_its_own_server():
    status = json.dumps(samples.mastodon(0, "a") | {"edited_at": samples.iso(60)})
    post = mastodon.decode(status, "a.example").event
    assert post.version == samples.moment(60).timestamp() * 1000
    assert post.alias == mastodon.deletion("a.example", "117000").post_id
    assert post.alias != mastodon.deletion("b.example", "117000").post_id


def test_a_timeline_page_keeps_the_id_of_a_bad_status():
    page = [samples.mastodon(1, "a") | {"content": 5}, samples.mastodon(0, "b")]
    bad, good = mastodon.decode_page(json.dumps(page))
    assert (bad.local_id, bad.event.outcome, good.event.text) == ("117001", Outcome.MALFORMED, "b")
    with pytest.raises(Malformed):
        mastodon.decode_page('{"error": "no"}')


@pytest.mark.parametrize(
    ("selftext", "text"), [("R&amp;D", "Title\n\nR&D"), ("[removed]", "Title"), ("", "Title")]
)
def test_a_reddit_submission_is_its_title_and_its_text(selftext, text):
    record = {"id": "s0", "title": "Title", "selftext": selftext, "author": "[deleted]"}
    created_at = datetime(2020, 9, 13, 12, 26, 40, tzinfo=UTC)
    link = "https://www.reddit.com/comments/s0/"
    assert decode(record | {"created_utc": "1600000000", "url": "https://news.example"}) == Post(
        "reddit", "t3_s0", text, created_at, url=link
    )
