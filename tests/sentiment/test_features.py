import os
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from monitor import find_features
from monitor.records import MASK
from monitor.sentiment.text import scanner
from monitor.sentiment.text.features import (
    MAX_CHARACTERS,
    MOST_FEATURES,
    SPELLING,
    keys_of_names,
    keys_of_texts,
    scan_buffers,
    to_codes,
)

PIECES = [
    *"aot1 .,:;-_/()<3'’@#!?\n\0😂İß",
    "not ",
    "#NoNo",
    "No",
    "doubt ",
    "http://",
    ".com",
    "www",
    MASK,
    "\ud83d",
    "\u0301",
]
awkward = st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text()


def tokens(text):
    return " ".join(name for name in find_features(text) if " " not in name)


def test_features_are_words_and_pairs_within_a_clause():
    expected = ["love", "it", "love it", "really", "!", "really !"]
    assert find_features("Love it, really!") == dict.fromkeys(expected, True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't like it", "i dont ¬like ¬it"),
        ("not good but cheap", "not ¬good but cheap"),
        ("not good, cheap", "not ¬good cheap"),
        ("no one two three four five", "no ¬one ¬two ¬three ¬four five"),
        ("never not fun", "never not ¬fun"),
        ("he'll say 'hell'", "he'll say hell"),
        ("looooove gooood goddd happpyyy sooo tooo 1000", "love good god happy so too 1000"),
        ("#SoHappy #fail iPhone", "so happy fail iphone"),
        ("fine :-) :( <3 :D", "fine 🙂 🙁 ❤ 😀"),
        ("at 8:30 (see note:Done) and/or", "at 8 30 see note done and or"),
        ("(as I said): yes", "as i said yes"),
        ("great😂😂😂👍🏽❤️", "great 😂 👍 ❤"),
        ("𝐠𝐫𝐞𝐚𝐭 ＧＯＯＤ！ Café", "great good ! cafe"),
        ("bad.awful.sad", "bad awful sad"),
        ("ba\u200bd \0 \ud83d day", "bad day"),
        ("¬good", "good"),
        ("Support was awful.Rude/slow", "support was awful rude slow"),
        ("awful.rude/slow bad.It/they", "awful rude slow bad it they"),
        ("湯 good", "湯 good"),
        ("牴 good 扵t 湯t bad :⤩", "牴 good 扵t 湯t bad ⤩"),
        ("x" * 3 + "yz" * 30 + " short", "short"),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected


@pytest.mark.parametrize(
    "extra",
    [
        "https://t.co/Awful_hate?x=:(",
        "HTTP://BAD.example/a",
        "www.awful.example",
        "awful.com",
        "news.bad-site.co.uk/sad/sto...",
        "@hate_this",
        "@sad.bsky.social",
        "@awful@bad-server.example",
        "@worst's",
        "bit.ly/Awful",
        "bsky.app/profile/sad",
    ],
)
def test_links_and_handles_leave_no_trace(extra):
    plain = find_features("this is not very good")
    for text in (
        "{} this is not very good",
        "this is not {} very good",
        "this is not very good {}",
    ):
        assert find_features(text.format(extra)) == plain


@pytest.mark.parametrize("form", ["{}", "#{}", "@{}", "@{}_sucks", "${}", "{}'s", "{}’s"])
@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("@al {} this is not very good", {"@", "^ @", "@ this"}),
        ("this is not {} very good", {"@", "not @", "@ ¬very"}),
        ("this is not very good {}", {"@", "¬good @"}),
        ("this is not very good. {}", {"@"}),
    ],
)
def test_the_keyword_adds_its_place_and_nothing_else(form, text, place):
    plain = find_features("this is not very good")
    assert find_features(text.format(form.format(MASK))).keys() == plain.keys() | place


def test_a_negator_pairs_with_later_words_until_an_idiom_undoes_it():
    assert "cant… enough" in find_features("can't praise the new cabin crew enough")
    assert "cant… enough" not in find_features("can't come, enough said")
    assert {"¬good", "¬ ¬good"} <= find_features("no doubt good").keys()


@pytest.mark.parametrize("letters", range(1, 41))
def test_a_word_of_any_length_has_one_key_however_it_was_written(letters):
    word = ("abcdefghij" * 4)[:letters]
    for text in (word, word + word[-1] * 3, f"not {word}{word[-1] * 3} although {word}"):
        by_name = keys_of_names("\n".join(find_features(text)))
        assert set(keys_of_texts([text], [len(text)])[0]) == set(by_name)


def test_a_retweet_reads_as_its_original():
    assert find_features("RT @al: so good") == find_features("so good")


@given(st.text("abcdeéñÅ n't!.", max_size=40))
def test_case_composition_and_apostrophes_change_nothing(text):
    for variant in (text.upper(), unicodedata.normalize("NFD", text), text.replace("'", "’")):
        assert find_features(variant) == find_features(text)


@given(awkward)
@example("#" + "No" * 99)
@example("no!" * 99)
@example(f"a{MASK}!" * 99)
def test_the_scanner_stays_inside_its_buffers(text):
    codes = to_codes(text)
    buffers = scan_buffers(len(codes))
    guarded = [np.full(len(buffer) + 16, 777_777, buffer.dtype) for buffer in buffers]
    _, features = scanner.scan(codes, *SPELLING, *guarded)
    assert features <= MOST_FEATURES * len(codes)
    assert all((buffer[-16:] == 777_777).all() for buffer in guarded)


def test_only_the_start_of_a_huge_post_is_read():
    assert tokens("good" + " " * MAX_CHARACTERS + "bad") == "good"


def test_it_works_with_nowhere_to_cache_compiled_code():
    # This locator serves notebooks alone, so Numba finds no folder, as in a read-only install.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    code = (
        "from monitor.sentiment.text import features, scanner\n"
        "print(scanner.scan.stats.cache_path, *features.find_features('Good'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed == "None good\n"
