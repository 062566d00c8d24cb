import json
import sys
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import monitor
from monitor.app.scoring import load_judge
from monitor.app.train import evaluate_model
from monitor.config import load_settings
from monitor.errors import MonitorError
from monitor.records import LABELS, MASK, models_of
from monitor.sentiment.referee.polyglot import Router, load_polyglot
from monitor.training.examples import Layout
from tests.support import WordJudge

# None of these is among its lessons.
POSTS = {
    ("es", f"odio este servicio de {MASK}, es una mierda"): "negative",
    ("es", f"{MASK} es una maravilla, estoy feliz"): "positive",
    ("pt", f"a {MASK} é horrível, que raiva"): "negative",
    ("de", f"{MASK} ist einfach wunderbar"): "positive",
    ("fr", f"{MASK} publiera son rapport mardi"): "neutral",
    ("it", f"{MASK} è pessimo, che delusione"): "negative",
    ("nl", f"{MASK} is echt geweldig, heel blij mee"): "positive",
    ("ru", f"{MASK} ужасно работает, ненавижу"): "negative",
    ("ja", f"{MASK}の対応がひどすぎて腹が立つ"): "negative",
    ("ja", f"{MASK}の新しい時計、とても気に入っています"): "positive",
    ("ja", f"{MASK}は火曜日に報告書を公表する"): "neutral",
    ("ko", f"{MASK} 서비스 너무 나빠서 화가 난다"): "negative",
    ("ko", f"{MASK} 새 시계 정말 마음에 들어요"): "positive",
}
LANGUAGES, TEXTS = zip(*POSTS, strict=True)


@pytest.fixture(scope="module")
def shipped():
    return load_polyglot(WordJudge(), "en")


def test_it_reads_the_mood_of_many_languages(shipped):
    labels = [LABELS[label] for label in shipped.judge(TEXTS, LANGUAGES).labels]
    assert dict(zip(POSTS, labels, strict=True)) == POSTS


def test_words_that_follow_a_link_or_a_handle_with_no_space_are_read(shipped):
    texts = [
        "最悪だ",
        "https://example.com/a1最悪だ",
        "@bob最悪だ",
        "最悪だhttps://example.com/love",
    ]
    first, *rest = shipped.judge(texts, ["ja"] * 4).probabilities.tolist()
    assert rest == [first] * 3


@settings(max_examples=20)
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_gets_a_verdict(shipped, text):
    assert shipped.judge([text], ["other"]).probabilities.sum() == pytest.approx(1)


@given(st.lists(st.tuples(*map(st.sampled_from, (["good", "bad"], ["en", "es", "ja"])))))
def test_each_post_keeps_its_place_and_gets_the_model_of_its_language(posts):
    judge = Router(WordJudge("usual"), "en,es", WordJudge("other"))
    verdicts = judge.judge([text for text, _ in posts], [language for _, language in posts])
    assert verdicts.labels.tolist() == [2 * (text == "good") for text, _ in posts]
    assert verdicts.probabilities.argmax(axis=1).tolist() == verdicts.labels.tolist()
    assert verdicts.models == ["other" if language == "ja" else "usual" for _, language in posts]
    assert models_of(judge) == ["usual", "other"]


def test_a_replay_skips_other_languages_until_they_are_asked_for():
    posts = [
        {"id": 1, "text": "I love Acme, it is wonderful"},
        {"id": 2, "text": "odio este servicio de Acme, es una mierda"},
        {"id": 3, "text": "Acmeの対応がひどすぎて腹が立つ", "lang": "ja-JP"},
    ]
    how = {"keywords": "acme", "db": "a.db", "min_confidence": 0}
    assert monitor.replay(posts, **how)["other_language"] == 2
    assert monitor.replay(posts, lang="en,es", **how)["other_language"] == 1
    assert monitor.replay(posts, lang="any", **how)["other_language"] == 0
    rows = sorted(monitor.query(db="a.db"), key=lambda row: row["post_id"])
    assert [(row["sentiment"], row["model"].split("-")[0]) for row in rows] == [
        ("positive", "vote"),
        ("negative", "polyglot"),
        ("negative", "polyglot"),
    ]
    assert monitor.rescore(db="a.db", lang="any")["rescored"] == 0


def test_the_voters_explain_nothing_of_a_post_that_they_cannot_read():
    english, spanish = monitor.classify(["love it", TEXTS[0]], lang="any", explain=True)
    assert english["votes"] and english["words"]
    assert (spanish["sentiment"], spanish["votes"], spanish["words"]) == ("negative", {}, {})


def test_evaluate_scores_each_row_in_its_language():
    rows = [{"text": text, "label": label, "lang": lang} for (lang, text), label in POSTS.items()]
    Path("labelled.json").write_text(json.dumps(rows))
    result = evaluate_model(["labelled.json"], Layout(), load_settings(lang="ja,ko"))
    assert (result.posts, result.vote.accuracy) == (5, 1)


def test_without_the_extra_other_languages_are_an_error_that_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MonitorError, match=r"other languages needs onnxruntime.*\[referee\]"):
        monitor.replay([{"text": "hola"}], lang="es", db="a.db")
    assert not Path("a.db").exists()
    # A model of one's own may read them itself.
    assert load_judge(load_settings(lang="es", model_lang="en,es")).name.startswith("vote")


def test_the_shipped_models_stay_small():
    sizes = [path.stat().st_size for path in Path(str(files("monitor.models"))).rglob("*.*")]
    assert sum(sizes) < 90_000_000 and max(sizes) < 45_000_000
