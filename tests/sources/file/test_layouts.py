import codecs
import csv
import gzip
import io
import json
from itertools import count
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from monitor.errors import MonitorError, UsageError
from monitor.escaping import for_csv, unguard_cell
from monitor.records import Post
from monitor.sources.file import FileOptions, layouts, read_records, scanner, streams
from monitor.sources.file.scanner import MAX_RECORD_BYTES
from monitor.sources.file.table import Table
from tests.formats import samples
from tests.sources.file.reading import jsonl, read, read_bytes, said, texts

TEXTS = ["plain", 'a, "quoted"; café\\n', "two\nlines\u2028 }, {", "日本語 🙂\ttab"]
RECORDS = [samples.plain(n, text) for n, text in enumerate(TEXTS)]
POSTS = [
    Post("file", str(n + 1), text, samples.moment(n), "al", "en") for n, text in enumerate(TEXTS)
]


def table(rows=None, **dialect):
    out = io.StringIO()
    rows = rows or [list(RECORDS[0]), *(record.values() for record in RECORDS)]
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


LINES, CSV = jsonl(RECORDS).decode(), table()
HEADER = CSV.partition("\n")[0]
VARIANTS = {
    "lines": LINES,
    "lines, no last newline": LINES.rstrip(),
    "lines, blank ones between": "\n \n" + LINES.replace("\n", "\r\n\r\n"),
    "lines, CR": LINES.replace("\n", "\r"),
    "lines, commas": LINES.replace("\n", ",\n"),
    "lines, joined files": LINES.replace("\n{", "\n\ufeff{"),
    "array": json.dumps(RECORDS),
    "array, indented": json.dumps(RECORDS, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
    "array, a line each": "[" + ",\n".join(map(json.dumps, RECORDS)) + "]",
    "arrays": json.dumps(RECORDS[:2]) + "\n" + json.dumps(RECORDS[2:]),
    "archive": "window.YTD.tweets.part0 = " + json.dumps(RECORDS, indent=2) + ";",
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapper": json.dumps({"count": 4, "posts": RECORDS}, indent=1),
    "csv": CSV,
    "csv, CRLF": CSV.replace("\n", "\r\n"),
    "csv, CR": CSV.replace("\n", "\r"),
    "csv, CR between rows only": table(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "csv, no last newline": CSV.rstrip(),
    "csv, all quoted": table(quoting=csv.QUOTE_ALL),
    "csv, title": "Tweets\nPost,2027-01-02,,,\n\n" + CSV,
    "csv, empty rows": CSV.replace("en\n", "en\n,,,,\n\n  \n"),
    "csv, header case": CSV.replace(HEADER, " ID,Tweet ,Created At,USERNAME,Language"),
    "csv, trailing separator": CSV.replace("en\n", "en,\n").replace("lang\n", "lang,\n"),
    "csv, header again": CSV.replace("en\n", f"en\n{HEADER}\n", 1),
    "csv, joined with marks": CSV.replace("en\n", f"en\n\ufeff{HEADER.upper()}\n", 1),
    "csv, notes with no name": CSV.replace("en\n", "en,note\n").replace("lang\n", "lang,\n"),
    "csv, spaces": table(delimiter="|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "semicolons": "sep=;\n" + table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "bars": table(delimiter="|"),
}


@pytest.mark.parametrize("block", [1 << 20, 150])
@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_files_posts(name, block, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block if "CR" not in name else block + 100)
    assert read_bytes(VARIANTS[name]) == POSTS


@pytest.mark.parametrize("content", [LINES, CSV])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_changes_nothing(content, encoding):
    assert read_bytes(("\ufeff" + content).encode(encoding)) == POSTS


@pytest.mark.parametrize("content", ["text\nok\ncafé\n", '{"text": "ok"}\n{"text": "café"}\n'])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
def test_another_encoding_must_be_named(content, encoding):
    with pytest.raises(MonitorError, match="--encoding"):
        read_bytes(content.encode(encoding))
    assert texts(read("feed", encoding=encoding)) == ["ok", "café"]


def test_a_wrong_or_unknown_encoding_is_refused():
    with pytest.raises(MonitorError, match="not ascii text"):
        read_bytes("text\ncafé\n", encoding="ascii")
    with pytest.raises(UsageError, match="--encoding"):
        FileOptions(encoding="base64")


@pytest.mark.parametrize(
    "content",
    [said("ok") * 50 + b'{"text": "\xe9"}\n', b"text\n" + b"ok\n" * 150 + b"\xe9\n"],
    ids=len,
)
def test_one_late_byte_fails_the_file_and_naming_utf_8_skips_its_line(content, small_blocks):
    with pytest.raises(MonitorError, match=r"51: not UTF-8|52: not UTF-8"):
        read_bytes(content)
    *good, bad = texts(read("feed", encoding="utf-8"))
    assert set(good) == {"ok"}
    assert "not UTF-8" in bad


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (codecs.BOM_UTF8 + b"\n\n", "is empty"),
        (b"[]", "no records"),
        (b"id,text\n", "no records"),
        (b"Title\nid,kind,words\n1,tweet,hi\n", r"2 'kind' .tweet., 3 'words' .hi.*--text-field"),
        (b'{"words": "hi"}\n', "feed:1: no text field among 'words'.*--text-field"),
        (b'{"limit": {"track": 1}}\n', "no posts.*notices"),
        (b"PK\x03\x04\x14\x00", "a zip archive"),
        (b"<html>\n<p>text</p>\n", "not a feed"),
        (b"text,date\nhi,01/02/2027\n", "feed:2: .*--date-order"),
        (b"text,author\na,al\nauthor,text\nbo,b\n", "feed:3: the columns change their order"),
        (b'{"text": "a"}\n{"text": "a", "date": "1.2.2027"}\n', "feed:2: .*--date-order"),
    ],
)
def test_a_file_with_no_usable_post_fails_with_the_reason_each_time(content, reason):
    saved = {}
    with pytest.raises(MonitorError, match=reason):
        read_bytes(content, saved=saved)
    assert saved == {}


def test_a_huge_file_of_something_else_is_given_up_early(small_blocks):
    with pytest.raises(MonitorError, match=r"no posts in 10,0\d\d record"):
        read_bytes(b'{"level": "info"}\n' * 50_000)


def test_options_name_the_columns_and_the_order_of_a_date():
    content = "Key;Words;When\n7;hi;02/01/2027 09:00\n"
    named = {"text_field": "words", "id_field": "KEY", "date_order": "dmy"}
    assert read_bytes(content, time_field="When", **named) == [
        Post("file", "7", "hi", samples.START)
    ]
    with pytest.raises(MonitorError, match=r"no Wen column among 1 'Key'.*--time-field"):
        read("feed", time_field="Wen", **named)


def test_the_wrong_date_order_stops_the_file():
    with pytest.raises(MonitorError, match=r"feed:3: .*pass --date-order dmy"):
        read_bytes("text,date\na,01/02/2027\nb,25/02/2027\n", date_order="mdy")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("content,type,by\nhi,note,bot\nthanks,message,user\n", ["hi", "thanks"]),
        ('text;"likes, shares, views"\nhi;1\n', ["hi"]),
        ("Post,report\nid,text,n\n1,hi,2\n", ["hi"]),
        ("\ufefftext\nText!\n\ufefftext\nhi\n", ["Text!", "hi"]),
        ('"text","id"\na,1\n\ufeff"text","id"\nb,2\n', ["a", "b"]),
    ],
)
def test_headers_are_told_from_rows(content, expected):
    assert texts(read_bytes(content)) == expected


@pytest.mark.parametrize(
    "time",
    [
        *("2027-01-02T09:00:00Z", "2027-01-02 09:00:00", "2027-01-02T10:00:00.123456+01:00"),
        *("2027-01-02T09:00:00.9999999Z", "2027-01-02", "1798880400", ""),
    ],
)
def test_a_row_gives_the_same_post_whatever_ends_or_follows_it(time):
    content = f"text,date\nhi,{time}"
    assert read_bytes(content + "\n") == read_bytes(content)
    assert read_bytes(content + "\nho,soon\n")[:1] == read_bytes(content)


def test_a_misspelt_json_field_is_reported(caplog):
    read_bytes(jsonl(RECORDS), time_field="craeted_at")
    assert "no 'craeted_at' for --time-field" in caplog.text
    read("feed", id_field="id")
    assert "--id-field" not in caplog.text
    read("feed", id_field="idd")
    assert "no exact 'idd' for --id-field" in caplog.text


@pytest.mark.parametrize("content", [said("a"), b"text\na\n", b"id,text\n1,a\n,\n"], ids=len)
def test_a_flood_of_blank_lines_is_refused_early(content, monkeypatch):
    monkeypatch.setattr(scanner, "MAX_BLANK_LINES", 1000)
    assert texts(read_bytes(content + b" \n" * 1000)) == ["a"]
    with pytest.raises(MonitorError, match="little but blank lines"):
        read_bytes(gzip.compress(content + b"\n" * 3_000_000, 1))


@pytest.mark.parametrize("indent", [None, 1])
def test_a_chat_too_long_to_read_whole_is_streamed(indent, monkeypatch, small_blocks):
    chats = [{"name": "a]", "messages": RECORDS * 5, "count": [20]}] * 2
    content = json.dumps({"about": "a", "messages": RECORDS * 5, "more": chats}, indent=indent)
    monkeypatch.setattr(layouts, "MAX_RECORD_BYTES", 1000)
    monkeypatch.setattr(scanner, "MAX_RECORD_BYTES", 1000)
    assert read_bytes(content + "\n") == POSTS * 15


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('ops", text, "b": 1}\n{"text": "a"}\n\n{oops\n{"text": "b"}', [1, "a", 4, "b"]),
        ('[{"a": 1}]\n{"text": "a"}\n{"a": {\n{"text": "b"}', [1, "a", 3, "b"]),
        ('[\n{"text": "a"},\n{"text":\n x},\n7,\n{"text": "b"},\n{"te', ["a", 3, 5, "b", 7]),
        ('id,text\n1,"a\nb"\n2,x,y\n3\n4,"open\n5,c\n6,"d"\n', ["a\nb", 4, 5, 6, "c", "d"]),
        ('text,date\n"a\nb",\nc,soon\nd,\n', ["a\nb", 4, "d"]),
        ('id,text\n1,5" tall\n2,"Wow" he said\n3,"cut of', ['5" tall', '"Wow" he said', 4]),
        ('id,text\n1,"a \\"b\\", c"\n2,"\\"d\\""\n', ['a "b", c', '"d"']),
        ('[\n{"text": "a"},\n{"text": "x},\n{"text": "b"},\n{"text": "c"}\n]', ["a", 3, "b", "c"]),
        ('{\n "text": "a"\n}\n{\n "text":\n{\n "text": "b"\n}\n', ["a", 4, "b"]),
        pytest.param(
            'id,text\n1,"x\n' + "2,a\n" * 200 + '3,"b\nc"\n', [2, *"a" * 200, "b\nc"], id="far"
        ),
        ('id\ttext\n1\t"open\n2\tmiddle\n3\tshut"\n', ['"open', "middle", 'shut"']),
        ('text\na, b\n"c"\n"d\n', ["a, b", "c", '"d']),
    ],
)
def test_a_broken_record_costs_only_itself_and_is_reported_by_line(content, expected):
    found = [
        event.text if isinstance(event, Post) else int(event.problem.split(":")[1])
        for event in read_bytes(content)
    ]
    assert found == expected


@pytest.mark.parametrize(("before", "after"), [(said("a"), said("b")), (b"text\na\n", b"b\n")])
@pytest.mark.parametrize("excess", [1, 3 << 20])
def test_a_line_past_the_limit_is_skipped(before, after, excess):
    first, problem, last = texts(
        read_bytes(before + b"x" * (MAX_RECORD_BYTES + excess) + b"\n" + after)
    )
    assert (first, last) == ("a", "b")
    assert "longer than 16 MB" in problem


def test_lines_that_each_reopen_a_quote_are_not_each_read_to_the_end():
    layout, lines_read = Table(["id", "text"], ","), count()
    reader = layout._reader
    layout._reader = lambda lines: reader(map(lambda line, _: line, lines, lines_read))
    assert len(layout.split(b'1",x,"y\n' * 1000, last=True, single=False).records) == 1000
    assert next(lines_read) < 5000


def test_rows_rounded_to_one_id_are_different_posts():
    posts = read_bytes("id,source,text\n1.23E+18,x,same\n1.23E+18,x,same\n")
    assert len({post.post_id for post in posts}) == 2


def test_records_can_be_read_untyped():
    for content, line in ((LINES, 1), ("Title\n" + CSV, 3), ("\n" + json.dumps(RECORDS), 2)):
        read_bytes(content)
        records = list(read_records("feed", ["Text"]))
        assert [record["text"] for _, record in records] == TEXTS
        assert (records[0][0], records[0][1]["createdat"]) == (line, samples.iso(0))


AWKWARD = st.text("a ,;\"\n\r\t\\'=é🙂\0{}[]x1b", max_size=9)


@given(st.lists(AWKWARD.filter(str.strip), min_size=1, max_size=6))
def test_any_text_survives_our_own_csv(written):
    header = ["id", "keyword", "source", "post_id", "text", "sentiment"]
    rows = [[n, "*", "x", f"-{n}", text, "neutral"] for n, text in enumerate(written)]
    assert read_bytes(for_csv([header, *rows])) == [
        Post("x", f"-{n}", text) for n, text in enumerate(written)
    ]


@settings(max_examples=300)
@given(
    st.lists(st.tuples(AWKWARD, AWKWARD), min_size=1, max_size=5),
    st.sampled_from(",\t"),
    st.sampled_from(["\n", "\r\n"]),
    AWKWARD,
    st.booleans(),
)
def test_a_table_gives_the_rows_that_the_csv_module_wrote(
    rows, separator, line_end, rest, exported
):
    extra = ["keyword", "source", "post_id", "sentiment"] if exported else []
    layout = Table(["id", "text", *extra], separator, text=1)
    rows = [[number, "long enough " + text, *extra] for number, text in rows]
    rows = [row for row in rows if separator != "\t" or "\t" not in "".join(row)]
    lines = [table([row], delimiter=separator, lineterminator="\r\n")[:-2] for row in rows]
    written = "".join(line + line_end for line in lines).encode()
    chunk = layout.split(written + rest.replace("\n", "").encode(), last=False, single=False)
    restore = unguard_cell if exported else lambda cell: cell.replace("\r\n", "\n")
    assert list(chunk.records) == [list(map(restore, row)) for row in rows]
    assert (chunk.size, chunk.lines) == (len(written), written.count(b"\n"))


def test_half_a_row_is_left_for_the_next_block():
    layout, rows = Table(HEADER.split(","), ","), CSV.partition("\n")[2].encode()
    for half in (b'5,"half', b'5,"half\n'):
        assert layout.split(rows + half, last=False, single=False).size == len(rows)


JSON_PIECES = st.sampled_from([*(json.dumps(record) for record in RECORDS), '{"text": "a"}', ""])


@settings(max_examples=200)
@given(
    st.sampled_from(
        [('{"text": "a"}\n', "\n"), ('[{"text": "a"},', ","), ("id,text\n1,a\n", "\n")]
    ),
    st.lists(JSON_PIECES | AWKWARD | AWKWARD.map("2,{}".format), max_size=8),
    st.integers(20, 99),
)
@example(('[{"text": "a"},', ","), ["[]", '{"id": "1", "text": "b"}', '{"text": "a"}'], 20)
@example(('[{"text": "a"},', ","), ["", '2,"1111111\\', '{"text": "a"}'], 28)
def test_the_events_never_depend_on_where_blocks_end(layout, pieces, block):
    opening_lines, between = layout
    content = (
        opening_lines + opening_lines.partition("\n")[2] + "\n" + between.join(pieces)
    ).encode()
    whole = read_bytes(content)
    with patch.object(streams, "BLOCK_BYTES", block):
        assert read("feed") == whole
