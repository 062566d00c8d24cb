import gzip
from pathlib import Path

import pytest

from monitor.errors import MonitorError, UsageError
from monitor.records import MASK
from monitor.training.examples import Layout, read_examples


def read(content, name="labels.csv", **layout):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    examples = read_examples([name], Layout(**layout))
    return list(zip(examples.texts, examples.labels.tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "content", "layout"),
    [
        ("a.csv", "text,label\nso bad,negative\ncafé,neutral\nfine,positive\n", {}),
        ("a.csv", "Mine\n\nTweet;Sentiment\r\nso bad;NEG\r\n;\r\ncafé; Neutral \r\nfine;pos", {}),
        ("a.tsv", "label\ttext\nneg\tso bad\nneu\tcafé\npos\tfine\n".encode("utf-16"), {}),
        ("a.csv.gz", gzip.compress("text,label\nso bad,neg\ncafé,neu\nfine,pos\n".encode()), {}),
        ("a.csv", "text,label\nso bad,0.0\ncafé,1.0\nfine,2.0\n", {"labels": "0,1,2"}),
        (
            "a.csv",
            "What,My Mood\nso bad,Sad\ncafé,meh\nfine,glad\n".encode("cp1252"),
            {"text_field": "what", "label_field": "my_mood", "labels": "sad, meh, glad",
             "encoding": "cp1252"},
        ),
        (
            "a.jsonl",
            '{"text":"so bad","label":-1}\n\n{"text":"café","label":0}\n{"text":"fine","label":1}',
            {"labels": "-1,0,1"},
        ),
    ],
    ids=range(7),
)  # fmt: skip
def test_files_as_people_save_them(name, content, layout):
    assert read(content, name, **layout) == [("so bad", 0), ("café", 1), ("fine", 2)]


def test_two_labels_are_negative_and_positive():
    assert read("text,label\na,0\nb,1\n", labels="0,1") == [("a", 0), ("b", 2)]


def test_a_target_is_hidden_as_a_keyword_is():
    rows = "Text,Target,Label\nACME beats Zorbly,Acme,pos\nno name,Acme,neg\nAcme,,neu\n"
    assert read(rows) == [(f"{MASK} beats Zorbly", 2), ("no name", 0), ("Acme", 1)]


def test_a_column_named_target_holds_the_labels_where_no_other_does():
    assert read("target,text\n4,4 stars\n0,0 stars\n", labels="0,4") == [
        ("4 stars", 2),
        ("0 stars", 0),
    ]


def test_irrelevant_rows_are_left_out_and_counted(caplog):
    assert read("text,label\na,pos\nb,Irrelevant \n") == [("a", 2)]
    assert "left out 1 rows labelled irrelevant" in caplog.text
    assert read_examples(["labels.csv"]).irrelevant == 1


def test_rows_not_yet_labelled_are_counted(caplog):
    assert read("text,label\na,pos\nb,\n,neg\n") == [("a", 2)]
    assert "left out 2 rows" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,label\na,pos\nb,postive\n", "labels.csv:3: unknown label 'postive'"),
        ("text,label\na,1\n", "unknown label '1'.*--labels 0,1,2"),
        ("text,mood\na,pos\n", "no field 'label', only text, mood.*--label-field"),
        ("text,label\na,\n", "no row with both"),
    ],
)
def test_the_cause_is_named(content, cause):
    with pytest.raises(MonitorError, match=cause):
        read(content)


@pytest.mark.parametrize("labels", ["0", "0,0,1", "0,,1", "0,1,2,3"])
def test_wrong_labels_are_a_usage_error(labels):
    with pytest.raises(UsageError, match="--labels takes"):
        read("text,label\na,0\n", labels=labels)


def test_rows_in_languages_not_asked_for_are_left_out(caplog):
    Path("mixed.csv").write_text(
        "text,label,Language\nlove it,positive,\nschlecht,negative,de-AT\n"
        '"odio este servicio, es una mierda",negative,\n'
    )
    examples = read_examples(["mixed.csv"])
    assert examples.only_in("any").languages == ["en", "de", "es"]
    assert not caplog.text
    kept = examples.only_in("de,en")
    assert (kept.texts, kept.labels.tolist()) == (["love it", "schlecht"], [2, 0])
    assert "left out 1 rows in other languages (es)" in caplog.text
    with pytest.raises(UsageError, match="--lang any"):
        examples.only_in("ja")
