import os
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import find_features
from monitor.records import MASK
from monitor.sentiment.text.features import MAX_CHARACTERS, SPELLING, scan_buffers, to_codes
from monitor.sentiment.vote import kernels

PIECES = [
    *"aot1 .,:;-_/()<3'’@#!?\n\0😂İß",
    "not ",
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
        MASK,
        f"#{MASK}",
        f"@{MASK}_sucks",
        f"${MASK}",
        f"{MASK}'s",
        f"{MASK}’s",
    ],
)
def test_links_handles_and_the_keyword_leave_no_trace(extra):
    plain = find_features("this is not very good")
    for text in (
        "{} this is not very good",
        "this is not {} very good",
        "this is not very good {}",
    ):
        assert find_features(text.format(extra)) == plain


def test_a_retweet_reads_as_its_original():
    assert find_features("RT @al: so good") == find_features("so good")


@given(st.text("abcdeéñÅ n't!.", max_size=40))
def test_case_composition_and_apostrophes_change_nothing(text):
    for variant in (text.upper(), unicodedata.normalize("NFD", text), text.replace("'", "’")):
        assert find_features(variant) == find_features(text)


@given(awkward)
def test_the_scanner_stays_inside_its_buffers(text):
    codes = to_codes(text)
    sizes = [len(buffer) for buffer in scan_buffers(len(codes))]
    guarded = [np.full(size + 16, -7, np.int32) for size in sizes]
    kernels.scan(codes, *SPELLING, *guarded)
    assert all((buffer[size:] == -7).all() for buffer, size in zip(guarded, sizes, strict=True))


def test_only_the_start_of_a_huge_post_is_read():
    assert tokens("good" + " " * MAX_CHARACTERS + "bad") == "good"


def test_it_works_with_nowhere_to_cache_compiled_code():
    # This locator serves notebooks alone, so Numba finds no folder, as in a read-only install.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    code = (
        "from monitor.sentiment.text import features; from monitor.sentiment.vote import kernels\n"
        "print(kernels.scan.stats.cache_path, *features.find_features('Good'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed == "None good\n"
