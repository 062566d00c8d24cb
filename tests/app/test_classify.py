import csv
import json
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from monitor import MonitorError, classify
from monitor.exporting import render

TEXTS = ["Love the new Acme", "Angry Birds is awful", "nothing here", ""]


def test_it_gives_what_the_command_does(monitor):
    options = "-k", "acme", "-k", "angry birds", "--explain", "--format", "jsonl"
    printed = monitor("classify", *options, *TEXTS).stdout
    rows = classify(TEXTS, keywords=["acme", "angry birds"], explain=True)
    assert rows == [json.loads(line) for line in printed.splitlines()]


def test_a_string_a_column_and_a_table_are_read_as_lists_are():
    table = pd.DataFrame({"likes": range(4), "Tweet": [*TEXTS[:3], None]})
    assert classify(table) == classify(table["Tweet"]) == classify(iter(TEXTS)) == classify(TEXTS)
    assert classify(TEXTS[0], keywords="acme") == classify(TEXTS[:1], keywords=["acme"])
    assert classify([]) == []


@pytest.mark.parametrize("texts", [5, [5], [None], pd.DataFrame({"likes": [1]})])
def test_what_is_not_text_is_refused(texts):
    with pytest.raises(MonitorError, match=r"strings|no column of text"):
        classify(texts)


def test_a_csv_file_comes_back_cell_for_cell_with_the_verdicts(monitor):
    lines = [
        "score;Tweet;note",
        "-1;@acme awful, I hate it;=A1",
        "2;;no text",
        "3;too;many;cells",
        "4;I love it, wonderful;007",
    ]
    Path("in.csv").write_text("\n".join(lines))
    monitor("classify", "--file", "in.csv", "--output", "in.csv")
    header, *rows = csv.reader(Path("in.csv").read_text().splitlines(), delimiter=";")
    assert header[3:] == ["sentiment", "confidence", "monitor_score"]
    assert [";".join(row[:3]) for row in [header, *rows]] == lines
    assert [row[3] for row in rows] == ["negative", "", "", "positive"]


@pytest.mark.parametrize("form", ["xlsx", "parquet", "jsonl"])
def test_a_table_keeps_its_rows_columns_and_types(form):
    when = "2027-01-02" if form == "jsonl" else datetime(2027, 1, 2, 9)
    rows = [[7, when, "I love it, wonderful"], [8, when, ""], [9, when, "I hate it, awful"]]
    Path("in").write_bytes(b"".join(render(form, ["n", "when", "words"], [rows])))
    found = classify(file="in", text_field="words", explain=True)
    assert [list(row.values())[:3] for row in found] == rows
    assert [row["sentiment"] for row in found] == ["positive", None, "negative"]


def test_columns_with_no_name_or_the_same_name_come_back_and_so_does_excels_mark(monitor):
    Path("in.csv").write_text('\ufefftext,n,n,,\nCafé,1,2,3,4\nb,5,6\n"c, d",1,2,3,4,5\n')
    cells = [["Café", *"1234"], ["b", *"56", "", ""], ["c, d", *"123", "4,5"]]
    rows = classify(file="in.csv")
    assert list(rows[0])[:5] == ["text", "n", "n.1", "", ".1"]
    assert [list(row.values())[:5] for row in rows] == cells
    monitor("classify", "--file", "in.csv", "--output", "out.csv")
    assert Path("out.csv").read_text().startswith("\ufefftext,n,n,,,sentiment")
    assert json.loads(b"".join(render("jsonl", ["n", "n"], [[[1, 2]]]))) == {"n": 1, "n.1": 2}


def test_no_post_of_a_json_reply_is_left_out():
    one, two = {"text": "a"}, {"text": "b"}
    Path("in").write_text(json.dumps({"message": "ok", "posts": [one], "comments": [two]}))
    assert [row["text"] for row in classify(file="in")] == ["a", "b"]
    Path("in").write_text(json.dumps({"thread": {"post": one, "replies": [{"post": two}]}}))
    with pytest.raises(MonitorError, match="nested"):
        classify(file="in")


def test_a_files_name_is_not_scored(monitor):
    assert "classify --file posts.csv" in monitor("classify", "posts.csv", status=2).stderr
