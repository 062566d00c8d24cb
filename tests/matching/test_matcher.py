import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.config import Watch
from monitor.matching import Matcher, folding
from monitor.matching.folding import fold
from monitor.records import MASK


def masked(watch, text):
    found = list(Matcher([Watch(watch) if isinstance(watch, str) else watch], "en").find([text]))
    return found[0][2].replace(MASK, "_") if found else None


@pytest.mark.parametrize(
    ("keyword", "text", "expected"),
    [
        ("acme", "ACME Is Great", "_ Is Great"),
        ("acme", "Acme's #Acme @acme (acme-corp)", "_'s #_ @_ (_-corp)"),
        ("acme", "@acme.bsky.social hello", "@_.bsky.social hello"),
        ("acme", "I like acme.It works", "I like _.It works"),
        ("acme", "acme/globex merger", "_/globex merger"),
        ("acme", "Acme™ 😂acme😂 acmeは", "_™ 😂_😂 _は"),
        ("acme", "acme https://example.com/acme", "_ https://example.com/acme"),
        ("c++", "C++, not c", "_, not c"),
        ("AT&T", "at&t is fine", "_ is fine"),
        ("$TSLA", "buy $tsla now", "buy _ now"),
        ("war zone", "a War\n\u00a0Zone here", "a _ here"),
        ("café", "CAFE\u0301 time", "_ time"),
        ("cafe\u0301", "Café time", "_ time"),
        ("strasse", "Die Straße da", "die _ da"),
        ("McDonald's", "McDonald’s fries", "_ fries"),
        ("acme", "I left acme.Rude/slow", "I left _.Rude/slow"),
        ("booking.com", "Booking.com lost my room", "_ lost my room"),
        ("Best Buy", "Best Buy is the best", "_ is the best"),
        ("acme*", "@acme_help, @AcmeSupport and Acme", "@_, @_ and _"),
        ("acme air*", "Acme  Airways lost it", "_ lost it"),
        ("@acme*", "@AcmeFrançais bonjour", "_ bonjour"),
        ("acme*", "AcmeJPの新製品", "_の新製品"),
        ("A\\*", "an A* in maths", "an _ in maths"),
        ("E*TRADE", "E*Trade is down", "_ is down"),
        ("f***", "oh f*** it", "oh _ it"),
        ("acme", "新しいAcmeの製品", "新しい_の製品"),
        ("acme", "色々Acmeｻｲｺｰ", "色々_サイコー"),
        ("acme", "ＡＣＭＥの新製品", "_の新製品"),
        ("ガスト", "ｶﾞｽﾄに行く", "_に行く"),
        ("任天堂", "任天堂の新作はexample.comで", "_の新作はexample.comで"),
        ("任天堂", "https://t.co/aB1任天堂最高", "https://t.co/aB1_最高"),
        ("삼성", "삼성은 최고", "_은 최고"),
        ("ทรู", "เน็ตทรูช้ามาก", "เน็ต_ช้ามาก"),
        ("acme", "ខ្ញុំចូលចិត្តAcmeណាស់", "ខ្ញុំចូលចិត្ត_ណាស់"),
    ],
)
def test_a_keyword_matches_and_is_hidden_from_the_model(keyword, text, expected):
    assert masked(keyword, text) == expected


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("acme", "acmecorp megacme acme2 @acme_help acmé"),
        ("acme", "https://acme.com www.acme.io example.org/acme acme.com/deals acme.com"),
        ("acme", "HTTP://T.CO/ACME"),
        ("c++", "c is fine, abc++"),
        ("$TSLA", "TSLA and $TSLAQ"),
        ("war zone", "zone war, warzone"),
        ("cafe", "cafe\u0301"),
        ("a.c", "abc"),
        ("booking.com", "see https://booking.com/room"),
        ("acme*", "megacme acm https://acmecorp.com/help acmecorp.com"),
        ("A\\*", "an A in art"),
        ("acme", "詳細はacme.comで 新型Acmes"),
        ("任天堂", "https://example.org/wiki/任天堂"),
        ("มาก", "มากี่โมง"),
    ],
)
def test_a_keyword_does_not_match(keyword, text):
    assert masked(keyword, text) is None


def test_any_all_none_and_mask():
    watch = Watch("x", any=("acme", "acme corp"), all=("phone",), none=("giveaway",))
    assert masked(watch, "my Acme Corp phone") == "my _ _"
    assert masked(watch, "acme alone") is None
    assert masked(watch, "acme phone giveaway") is None
    assert masked(Watch("x", all=("a b", "b c")), "a b c d") == "_ d"
    assert masked(Watch("scam", mask=False), "what a Scam") == "what a Scam"


WORDS = st.text("abAé ß.#+\n", max_size=12)


@given(st.lists(WORDS.filter(str.strip), min_size=1, max_size=4, unique=True), st.lists(WORDS))
def test_a_match_depends_on_neither_the_batch_nor_the_other_keywords(keywords, texts):
    together = list(Matcher([Watch(keyword) for keyword in keywords], "en").find(texts))
    alone = [
        (index, keyword, found[2])
        for index, text in enumerate(texts)
        for keyword in keywords
        for found in Matcher([Watch(keyword)], "en").find([text])
    ]
    assert together == alone


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8))
def test_any_keyword_finds_itself(keyword):
    assert masked(keyword, f"\u2003 {keyword} \u2003") == "\u2003 _ \u2003"


def test_every_character_that_folds_to_ascii_is_found_by_an_ascii_keyword():
    odd = [c for c in map(chr, range(0x80, 0x20000)) if fold(c).isascii()]
    assert [masked(f"a{fold(c)}b", f"A{c}B") for c in odd] == ["_"] * len(odd)


def test_a_shorter_phrase_matches_where_a_longer_one_is_cut_short():
    assert masked(Watch("x", any=("сбер", "сбер банк")), "Сбер банка") == "_ банка"
    assert masked(Watch("x", any=("acme", "acme*")), "acmes, acme") == "_, _"
    assert masked(Watch("x", any=("acme",), none=("give*",)), "acme giveaway") is None


def test_a_run_of_accents_is_never_ordered_whole(monkeypatch):
    """That takes the square of its length: 16 s for this post."""

    def normalize(form, text):
        assert len(text) < 1000
        return unicodedata.normalize(form, text)

    monkeypatch.setattr(folding, "normalize", normalize)
    assert masked("café", "cafe\u0301 a" + "\u0301" * 40_000 + "\u0316" * 40_000).startswith("_ á")


@given(st.integers(480, 560), st.sampled_from(["café", "삼성", "việt"]))
def test_a_long_text_is_composed_like_a_short_one(before, word):
    text = "x" * before + f" {word} " * 3
    assert fold(unicodedata.normalize("NFD", text)) == text


def test_keywords_add_no_character_class_to_compile(monkeypatch):
    """Each takes a millisecond, which made 19 s of 10,000 keywords."""
    patterns, compile_ = [], re.compile
    monkeypatch.setattr(re, "compile", lambda text: patterns.append(text) or compile_(text))
    matcher = Matcher([Watch(f"brand{number}") for number in range(1000)], "en")
    assert [keyword for _, keyword, _ in matcher.find(["Ｂrand77 or brand5?"])] == [
        "brand5",
        "brand77",
    ]
    assert len(patterns) == 1000 and not any("[" in pattern for pattern in patterns)
