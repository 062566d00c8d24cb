"""Invented posts, in the shapes that other programs save."""

import csv
import io
import json
import logging
from datetime import UTC, datetime
from pathlib import Path
from threading import Event

import pytest

from monitor.errors import MonitorError
from monitor.exporting import render
from monitor.formats.fields import EXPORTS
from monitor.sources.file import FileOptions, read_memory, streams
from tests.sources.file.reading import jsonl, read, read_bytes, texts

TEXT, ISO, UNIX = "The Acme fan hums", "2027-03-25T08:30:00Z", 1805963400
WHEN = datetime(2027, 3, 25, 8, 30, tzinfo=UTC)
X_TIME, X_ID = "Thu Mar 25 08:30:00 +0000 2027", "2100000000000000001"
URI, TOOT = "at://did:plc:cy/app.bsky.feed.post/3a", "https://b.example/users/cy/statuses/5"

# Each has the one post, by `cy`, with 5 likes if it counts them.
TABLES = {
    "Brandwatch": f"Query Id,Date,Title,Snippet,Url,Page Type,Author,Full Text\n"
    f"8,2027-03-25 08:30:00.0,The Acme fan...,The Acme,https://a.example/1,twitter,cy,{TEXT}",
    "Discord": f"AuthorID,Author,Date,Content,Attachments\n7,cy,03/25/2027 8:30 AM,{TEXT},",
    "google-play-scraper": "reviewId,userName,content,score,thumbsUpCount,at,replyContent,repliedAt"
    f"\ng1,cy,{TEXT},1,5,2027-03-25 08:30:00,We are so sorry,2027-03-26 08:30:00",
    "Kaggle": "user_name,user_description,user_created,date,text,source,favorites,is_retweet\n"
    f"cy,I write on fans,2020-01-01 00:00:00,2027-03-25 08:30:00,{TEXT},Twitter Web App,5,False",
    "Meltwater": "Date,Headline,URL,Opening Text,Hit Sentence,Source,Influencer\n"
    f"25-Mar-2027 08:30AM,,https://a.example/1,,{TEXT},Blog,cy",
    "minet": "id,timestamp_utc,local_time,user_screen_name,text,like_count,user_name\n"
    f"1,{UNIX},2027-03-25T09:30:00,cy,{TEXT},5,Cy Example",
    "Reddit": f",title,author,subreddit,score,body,created\n0,Comment,cy,fans,5,{TEXT},{UNIX}.0",
    "TAGS": f"id_str,from_user,text,created_at,time\n1,cy,{TEXT},{X_TIME},25/03/2027 08:30:00",
    "Talkwalker": "url,indexed,published,title,content,extra_author_attributes.name\n"
    f"https://a.example/1,25/03/27 09:00:00,25/03/27 08:30:00,,{TEXT},cy",
    "TikTok": f"text,diggCount,createTimeISO,authorMeta/name\n{TEXT},5,{ISO},cy",
    "twint": "id,created_at,date,time,username,name,tweet,likes_count\n"
    f"1,{UNIX}000,2027-03-25,08:30:00,cy,Cy Example,{TEXT},5",
    "twitteR": "text,favoriteCount,replyToSN,created,id,screenName,isRetweet\n"
    f"{TEXT},5,NA,2027-03-25 08:30:00,1,cy,FALSE",
    "a spreadsheet": f"id,name,text,tweet_created\n1,cy,{TEXT},25-03-2027 8.30",
    "no usual name": f"Nr;Kommentar;Datum;Author\n1;{TEXT};25.03.2027 08:30;cy",
    "a day and an hour": f"Tweet,Day,Hour,Scraped,User\n{TEXT},25/03/2027,8:30,{ISO},cy",
    "Play Console": "Reviewer Language,Review Submit Date and Time,Review Last Update Date and Time"
    f",Review Title,Review Text,Developer Reply Text,User\nen,{ISO},2027-04-01,,{TEXT},Sorry,cy",
    "a kind as content": f"content,message,date,user\nphoto,{TEXT},{ISO},cy",
    "a count as comment": f"comment,description,date,user\n12,{TEXT},{ISO},cy",
    "an id as tweet": f"tweet,body,date,user\n{X_ID},{TEXT},{ISO},cy",
    "titles alone": f",title,author,likes,Zeit\n0,{TEXT},cy,5,{ISO}",
}
VIEW = {
    "uri": URI,
    "cid": "b",
    "author": {"did": "cy", "handle": "cy.example"},
    "record": {"text": TEXT, "createdAt": ISO},
    "likeCount": 5,
}
NOTE = {"id": TOOT, "published": ISO, "content": f"<p>{TEXT}</p>", "contentMap": {"en": ""}}
TWEET = {
    "rest_id": X_ID,
    "core": {"user_results": {"result": {"core": {"screen_name": "cy"}}}},
    "legacy": {"created_at": X_TIME, "full_text": TEXT, "favorite_count": 5},
}
COMMENT = {"textDisplay": TEXT, "authorDisplayName": "cy", "publishedAt": ISO, "likeCount": 5}
PIECES = ["The ", {"type": "bold", "text": "Acme"}, " fan hums"]
CHAT = [{"id": 1, "type": "message", "date": ISO[:-1], "from": "cy", "text": PIECES}]
THING = {"id": "a", "created_utc": UNIX, "title": TEXT, "author": "cy", "score": 5}
CAPTURE = {"item_id": "1", "source_platform": "a.example"}
DOCUMENTS = {
    "bluesky search": {"posts": [VIEW], "cursor": "1"},
    "bluesky feed": {"feed": [{"post": VIEW, "reply": {"parent": VIEW}}]},
    "bluesky thread": {"thread": {"replies": [{"post": VIEW, "replies": []}]}},
    "bluesky records": {
        "records": [{"uri": URI, "cid": "b", "user": "cy", "value": VIEW["record"]}]
    },
    "mastodon archive": {"orderedItems": [{"actor": "cy", "published": ISO, "object": NOTE}]},
    "x by Zeeschuimer": CAPTURE | {"data": TWEET},
    "x by Zeeschuimer, with limits": CAPTURE | {"data": {"tweet": TWEET}},
    "reddit listing": {"kind": "Listing", "data": {"children": [{"kind": "t3", "data": THING}]}},
    "file TikTok": CAPTURE
    | {"data": {"desc": TEXT, "createTime": UNIX, "author": {"uniqueId": "cy"}}},
    "file Threads": CAPTURE | {"data": {"caption": {"text": TEXT}, "taken_at": UNIX, "user": "cy"}},
    "file Telegram": {"name": "Fans", "id": 3, "messages": CHAT},
    "file Telegram, all chats": {"about": "", "chats": {"list": [{"id": 3, "messages": CHAT}]}},
    "file Discord": {"messages": [{"timestamp": ISO, "content": TEXT, "author": {"name": "cy"}}]},
    "file YouTube": {"items": [{"id": "U", "snippet": {"topLevelComment": {"snippet": COMMENT}}}]},
    "file YouTube replies": {"items": [{"id": "U", "snippet": COMMENT}]},
    "file downloader": {"cid": "U", "text": TEXT, "time": "1 day ago", "author": "cy"}
    | {"votes": "5", "time_parsed": UNIX},
    "file Amazon": {"reviewerID": "cy", "reviewText": TEXT, "summary": "", "unixReviewTime": UNIX},
    "file no usual time": {"text": TEXT, "user": "cy", "sent": ISO},
}


def assert_is_the_post(events):
    ((text, time, author, likes),) = [(p.text, p.created_at, p.author, p.likes) for p in events]
    assert (text, time, author) == (TEXT, WHEN, "cy")
    assert likes in (5, None)


@pytest.mark.parametrize("name", TABLES)
def test_a_table_needs_no_option(name):
    assert_is_the_post(events := read_bytes(TABLES[name]))
    assert (events[0].likes == 5) == (",5" in TABLES[name])


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_platforms_json_needs_no_option(name, indent):
    assert_is_the_post(events := read_bytes(json.dumps(DOCUMENTS[name], indent=indent)))
    assert events[0].source == name.split()[0]


def test_every_known_export_names_only_roles():
    roles = "has platform markup text title id time author lang url likes reposts followers "
    roles += "repost reply handle hidden"
    assert {key for export in EXPORTS.values() for key in export} == set(roles.split())


def test_bluesky_gives_the_handle_and_the_wish_not_to_be_shown():
    author = VIEW["author"] | {"labels": [{"val": "!no-unauthenticated"}]}
    shown, hidden = read_bytes(jsonl([VIEW, VIEW | {"author": author}]))
    assert (shown.post_id, shown.handle, shown.hidden, hidden.hidden) == (URI, "cy.example", 0, 1)


def test_an_archives_boosts_are_counted_and_its_author_is_named_as_the_api_does():
    actor = {"actor": "https://b.example/users/cy"}
    boost, post = read_bytes(jsonl([actor | {"object": TOOT}, actor | {"object": NOTE}]))
    assert (boost.outcome, post.author, post.post_id) == ("not a post", "cy@b.example", TOOT)


def table(*rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize(
    ("saved", "typed"),
    [
        ("AT&amp;T isn&#39;t &quot;ok&quot;&#x21;", 'AT&T isn\'t "ok"!'),
        ("&amp;lt;3 &lt;br&gt;", "&lt;3 <br>"),
        ('a<br>b<br />c <a href="https://a.example">d</a> <b>e</b>', "a\nb\nc d e"),
        ("<p>a</p><p>b</p>", "a\n\nb"),
        ("so bad:\\nAcme", "so bad:\nAcme"),
        ("b'caf\\xc3\\xa9\\nAcme'", "café\nAcme"),
        *(
            (same, same)
            for same in ("a?b=1&copy=2 &nonsense;", "<3 <acme> a <b and c> d", "ok </s>")
        ),
        *((same, same) for same in ("C:\\new\\name", "real\nbreak \\n too")),
    ],
)
def test_what_an_export_left_escaped_is_undone_once(saved, typed):
    assert texts(read_bytes(table(["text"], [saved]))) == [typed]


RAW = "&amp; <br> \\n."


@pytest.mark.parametrize(
    "content",
    [
        table(["text", "langs"], [RAW, "[]"]),
        table(["text", "uri"], [RAW, URI]),
        table(["uri", "cid", "text"], ["3a", "b", RAW]),
        table(["Review Submit Date and Time", "Review Text"], [ISO, RAW]).encode("utf-16"),
        json.dumps({"channel_id": "2", "timestamp": ISO, "content": RAW}),
        table(["text", "platform"], [RAW, "Bluesky"]),
        json.dumps(VIEW | {"record": {"text": RAW}}),
        json.dumps(CHAT[0] | {"text": RAW}),
        json.dumps({"timestamp": ISO, "content": RAW, "author": {"name": "cy"}}),
    ],
)
def test_a_platforms_plain_text_is_left_as_it_is(content):
    assert texts(read_bytes(content)) == [RAW]


@pytest.mark.parametrize(
    ("header", "row", "text"),
    [
        ("title,body", "Loud,It hums", "Loud\n\nIt hums"),
        ("title,selftext", "Loud,[removed]", "Loud"),
        ("Review Title,Review Text", "Loud,", "Loud"),
        ("title,description", "Loud,It hums all night", "Loud\n\nIt hums all night"),
        ("title,body", "Loud,NaN", "Loud"),
        ("Post Title,Post Text", "Loud,It hums", "Loud\n\nIt hums"),
        ("submission_title,selftext", "Loud,", "Loud"),
        ("headline,story", "Loud,It hums all night", "Loud\n\nIt hums all night"),
        ("title,selftext,body,parent_id", "Loud,It hums,,", "Loud\n\nIt hums"),
        ("title,selftext,body,parent_id", "Loud,,So it is,t3_a", "So it is"),
        ("post_title,body", "A post,It hums", "It hums"),
        ("title,comment", "A video,It hums", "It hums"),
        ("video_id,title,text", "v,A video,It hums", "It hums"),
    ],
)
def test_a_posts_own_title_joins_its_body(header, row, text):
    assert texts(read_bytes(f"{header}\n{row}\n")) == [text]


@pytest.mark.parametrize(
    ("cell", "lang"),
    [
        ("['en']", "en"),
        ("[]", None),
        ('["de", "en"]', "en"),
        ("de,en", "en"),
        ("{en,de}", "en"),
        ('c("pt-BR", "fr")', "pt-BR"),
        ("character(0)", None),
        ("['de' 'fr']", "de"),
    ],
)
def test_a_list_of_languages_is_read(cell, lang):
    assert read_bytes(table(["text", "langs"], ["a", cell]))[0].lang == lang


def test_a_post_with_no_id_is_known_by_its_uri_or_its_own_link():
    def known(header, *rows):
        return [(post.source, post.post_id) for post in read_bytes(table(header.split(), *rows))]

    assert known("uri text", [URI, "a"]) == [("bluesky", URI)]
    assert known("id url text", ["1.2E+18", TOOT, "a"]) == [("file", TOOT)]
    status = f"https://twitter.com/cy/statuses/{X_ID}"
    assert known("source url text", ["Twitter", status, "a"]) == [("x", X_ID)]
    assert len(set(known("url text", [TOOT, "a"], [TOOT, "b"], [TOOT, "b"]))) == 3


def test_the_chosen_columns_are_named(caplog):
    caplog.set_level(logging.INFO)
    read_bytes(TABLES["no usual name"])
    assert caplog.messages == [
        "feed: text from 'Kommentar', time from 'Datum', id from the content, author from 'Author'"
    ]


def test_where_several_columns_would_do_the_user_is_shown_them(caplog):
    with pytest.raises(MonitorError, match=r"1 'a' \(The Acme fan hums\), 2 'b'.*--text-field"):
        read_bytes(f"a,b\n{TEXT},{TEXT}\n")
    with pytest.raises(MonitorError, match=r"times in 2 'a' \(2027.*3 'b'.*--time-field"):
        read_bytes(f"text,a,b\n{TEXT},{ISO},{ISO}\n")
    assert read("feed", time_field="3")[0].created_at == WHEN
    assert read("feed", time_field="")[0].created_at is None
    assert read_bytes(f"text,user_created\n{TEXT},{ISO}\n")[0].created_at is None
    assert "'user_created'" in caplog.text


def test_a_time_is_found_though_the_first_record_has_none():
    posts = read_bytes(jsonl({"text": TEXT, "sent_at": time} for time in (None, ISO, None)))
    assert [post.created_at for post in posts] == [None, WHEN, None]


def test_a_file_with_no_header_is_read_by_number():
    content = table(*([n, n + 2, X_TIME, "cy", f"{TEXT}, {n}"] for n in (5, 0)))
    with pytest.raises(MonitorError, match=r"4 \(cy\), 5 \(The Acme fan hums, 5\).*--text-field"):
        read_bytes(content)
    posts = read("feed", text_field="5", author_field="4")
    assert [(p.text[-1], p.created_at, p.author) for p in posts] == [(n, WHEN, "cy") for n in "50"]
    assert texts(read_bytes("n,words\n1,a\n", text_field="2")) == ["a"]
    lines = ["It hums, all night", "and it rattles too"]
    assert texts(read_bytes("\n".join(lines), text_field="1")) == lines


def test_a_short_first_row_that_is_taken_as_the_header_is_quoted(caplog):
    rows = "Love it,cy\nIt hums all night,al\nIt rattles a lot,bo\n"
    assert len(read_bytes("words,who\n" + rows, text_field="1")) == 3
    assert len(read_bytes(rows, text_field="1")) == 2
    assert "the row 'Love it', 'cy' was taken as the header: if it is a post" in caplog.text
    caplog.clear()
    assert len(read_bytes("text,who\n" + rows)) == 3
    assert "taken as the header" not in caplog.text


@pytest.mark.parametrize("parts", ["year,month,day", "Created Year,Created Month,Created Day"])
def test_a_date_that_is_split_over_columns_is_reported(caplog, parts):
    read_bytes(f"text,{parts},date\nIt hums,2026,3,31,2026-03-31\n")
    assert "undated" not in caplog.text
    [post] = read_bytes(f"text,{parts}\nIt hums,2026,3,31\n")
    assert post.created_at is None
    assert "posts are undated, as the date is split over" in caplog.text


def test_rows_above_the_header_are_counted_and_a_title_is_not():
    first, second, post = texts(read_bytes("Fans,\n0,It hums\n4,So quiet\nmood,tweet\n4,Good\n"))
    assert (first[:7], second[:7], post) == ("feed:2:", "feed:3:", "Good")


@pytest.mark.parametrize(("last", "month"), [("25/03/2027", 2), ("03/25/2027", 1)])
@pytest.mark.parametrize("form", ["csv", "jsonl", "xlsx", "list"])
def test_any_date_in_a_file_settles_the_order_of_day_and_month(form, last, month, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 256)
    rows = [{"text": "a", "date": date} for date in ["01/02/2027 09:00"] * 60 + [last]]
    if form == "list":
        posts = [p for batch in read_memory(rows, FileOptions(), Event()) for p in batch.events]
    else:
        posts = read_bytes(b"".join(render(form, ["text", "date"], [rows])))
    assert [post.created_at.month for post in posts] == [month] * 60 + [3]


def test_dates_that_settle_the_order_both_ways_stop_the_file():
    with pytest.raises(MonitorError, match="--date-order"):
        read_bytes("text,date\na,01/02/2027\nb,25/02/2027\nc,02/25/2027\n")


def test_the_time_format_reads_any_other_spelling():
    Path("feed").write_text("text,date\na,2027-25-03 08h30\nb,\n")
    assert "--time-format" in texts(read("feed"))[0]
    assert [p.created_at for p in read("feed", time_format="%Y-%d-%m %Hh%M")] == [WHEN, None]
    with pytest.raises(MonitorError, match="--time-field"):
        read_bytes("text,Zeit\na,2027-25-03 08h30\n", time_format="%Y-%d-%m %Hh%M")
    for pattern in ("%d.%m", "%Y %Y", "%Q %Y"):
        with pytest.raises(MonitorError, match="--time-format needs"):
            FileOptions(time_format=pattern)
