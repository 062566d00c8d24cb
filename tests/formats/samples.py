"""One invented post, written as each platform and tool would write it."""

import html
from datetime import UTC, datetime, timedelta

from monitor.formats.decoder import Decoder
from monitor.formats.fields import Fields
from monitor.formats.parsing import Origin

START = datetime(2027, 1, 2, 9, tzinfo=UTC)
FIRST_ID = 2_100_000_000_000_000_000


def origin():
    return Origin("k-", lambda _, error: error.skipped())


def decode_line(line, **fields):
    return Decoder(Fields(**fields)).decode_all([line], origin())


def moment(n):
    return START + timedelta(seconds=n)


def iso(n):
    return moment(n).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def escaped(text):
    return html.escape(text, quote=False)


def plain(n, text):
    return {"id": str(n + 1), "text": text, "created_at": iso(n), "author": "al", "lang": "en"}


def tweet(n, text):
    return {
        "id": str(FIRST_ID + n),
        "text": escaped(text),
        "created_at": iso(n),
        "author_id": "501",
        "lang": "en",
    }


def x_stream(n, text):
    return {"data": tweet(n, text)}


def full_tweet(n, text):
    return tweet(n, text) | {
        "edit_history_tweet_ids": [str(FIRST_ID + n)],
        "conversation_id": str(FIRST_ID + n),
        "reply_settings": "everyone",
        "possibly_sensitive": False,
        "source": "Twitter Web App",
        "public_metrics": {"retweet_count": 4, "reply_count": 0, "like_count": 9, "quote_count": 0},
        "entities": {"mentions": [{"start": 0, "end": 3, "username": "bo", "id": "502"}]},
    }


def x_user(n=0):
    return {
        "id": str(501 + n),
        "username": f"al{n or ''}",
        "name": "Al Example",
        "created_at": "2019-03-04T05:06:07.000Z",
        "description": "An invented account that writes about invented brands, all day long.",
        "profile_image_url": "https://images.example/profile_images/501/portrait_normal.jpg",
        "protected": False,
        "verified": False,
        "public_metrics": {"followers_count": 12, "following_count": 34, "tweet_count": 56},
    }


def x_expanded(n, text):
    return {
        "data": full_tweet(n, text),
        "includes": {"users": [x_user()]},
        "matching_rules": [{"id": "71", "tag": "acme"}],
    }


def twarc_page(first, texts):
    return {
        "data": [full_tweet(n, text) for n, text in enumerate(texts, first)],
        "includes": {"users": [x_user(n) for n in range(len(texts))]},
        "meta": {"result_count": len(texts)},
        "__twarc": {"version": "2.14.1"},
    }


def twarc_flat(n, text):
    return full_tweet(n, text) | {"author": x_user(), "__twarc": {"version": "2.14.1"}}


def x_style(n):
    return moment(n).strftime("%a %b %d %H:%M:%S +0000 %Y")


def x_v1(n, text):
    profile = ("background_color", "background_image_url", "link_color", "text_color", "banner_url")
    replies = ("status_id", "status_id_str", "user_id", "user_id_str", "screen_name")
    return {
        "created_at": x_style(n),
        "id": FIRST_ID + n,
        "id_str": str(FIRST_ID + n),
        "text": escaped(text),
        "source": '<a href="https://app.example" rel="nofollow">Twitter for iPhone</a>',
        "truncated": False,
        **{f"in_reply_to_{key}": None for key in replies},
        "user": {key: value for key, value in x_user().items() if key != "username"}
        | {"id": 501, "id_str": "501", "screen_name": "al"}
        | {f"profile_{key}": f"https://images.example/themes/theme1/{key}.png" for key in profile},
        **dict.fromkeys(("geo", "coordinates", "place", "contributors")),
        **dict.fromkeys(("quote_count", "reply_count", "retweet_count", "favorite_count"), 0),
        "entities": {"hashtags": [], "urls": [], "user_mentions": [], "symbols": []},
        "lang": "en",
    }


def x_archive(n, text):
    history = {"editTweetIds": [str(FIRST_ID + n)], "editableUntil": iso(n), "editsRemaining": "5"}
    return {
        "tweet": {
            "edit_info": {"initial": history},
            "retweeted": False,
            "source": '<a href="https://app.example" rel="nofollow">Twitter for iPhone</a>',
            "entities": {"hashtags": [], "symbols": [], "user_mentions": [], "urls": []},
            "display_text_range": ["0", str(len(text))],
            "favorite_count": "0",
            "id_str": str(FIRST_ID + n),
            "retweet_count": "0",
            "id": str(FIRST_ID + n),
            "created_at": x_style(n),
            "full_text": escaped(text),
            "lang": "en",
        }
    }


def snscrape(n, text):
    absent = ("links", "media", "retweetedTweet", "quotedTweet", "inReplyToTweetId", "place")
    return {
        "_type": "snscrape.modules.twitter.Tweet",
        "url": f"https://twitter.com/al/status/{FIRST_ID + n}",
        "date": moment(n).isoformat(),
        "rawContent": escaped(text),
        "renderedContent": escaped(text),
        "id": FIRST_ID + n,
        "user": x_user() | {"_type": "snscrape.modules.twitter.User", "id": 501},
        **dict.fromkeys(("replyCount", "retweetCount", "likeCount", "quoteCount"), 0),
        "lang": "en",
        **dict.fromkeys(absent),
    }


def reddit_comment(n, text):
    flair = ("background_color", "css_class", "template_id", "text", "text_color")
    return {
        "all_awardings": [],
        "author": "al",
        **{f"author_flair_{key}": None for key in flair},
        "author_fullname": "t2_abc12",
        "body": escaped(text),
        **dict.fromkeys(("archived", "collapsed", "edited", "locked", "stickied"), False),
        "created_utc": int(moment(n).timestamp()),
        "id": f"c{n}",
        "link_id": "t3_s0",
        "parent_id": "t3_s0",
        "permalink": f"/r/invented/comments/s0/a_thread_about_an_invented_brand/c{n}/",
        "score": 3,
        "subreddit": "invented",
        "subreddit_id": "t5_xyz98",
        "subreddit_type": "public",
    }


def commit(n, text):
    record = {"$type": "app.bsky.feed.post", "createdAt": iso(n), "langs": ["en"], "text": text}
    return {
        "rev": "3mptbypluud2a",
        "operation": "create",
        "collection": "app.bsky.feed.post",
        "rkey": f"3mkey{n}",
        "record": record,
        "cid": "bafyreiexampleexampleexampleexampleexampleexampleexampleexa",
    }


def jetstream_v1(n, text):
    time_us = int(moment(n).timestamp()) * 10**6
    return {"did": "did:plc:al", "time_us": time_us, "kind": "commit", "commit": commit(n, text)}


def jetstream_v2(n, text):
    kind = "network.bsky.jetstream.subscribeEvents#commit"
    payload = {"$type": kind, "seq": n, "did": "did:plc:al", "time": iso(n)}
    return {"$type": "message", "payload": payload | commit(n, text)}


def mastodon(n, text):
    pictures = ("avatar", "avatar_static", "header", "header_static")
    tag = '<a href="https://a.example/tags/news" class="mention hashtag">#<span>news</span></a>'
    return {
        "id": str(117_000 + n),
        "created_at": iso(n),
        **dict.fromkeys(("in_reply_to_id", "in_reply_to_account_id", "edited_at", "reblog")),
        "sensitive": False,
        "spoiler_text": "",
        "visibility": "public",
        "language": "en",
        "uri": f"https://a.example/users/al/statuses/{n}",
        "url": f"https://a.example/@al/{n}",
        **dict.fromkeys(("replies_count", "reblogs_count", "favourites_count"), 0),
        "content": f"<p>{html.escape(text)}</p>".replace("#news", tag),
        "account": x_user()
        | {"acct": "al@a.example", "url": "https://a.example/@al", "emojis": [], "fields": []}
        | {key: f"https://files.a.example/accounts/{key}/000/501/original.png" for key in pictures},
        **{key: [] for key in ("media_attachments", "mentions", "tags", "emojis")},
    }


FORMATS = [
    plain,
    x_stream,
    x_expanded,
    twarc_flat,
    x_v1,
    x_archive,
    snscrape,
    reddit_comment,
    jetstream_v1,
    jetstream_v2,
    mastodon,
]
