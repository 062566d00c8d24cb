"""What the shipped model must get right, for whole families of phrasing."""

import re
from itertools import product

import pytest

from monitor.config import Watch
from monitor.matching import Matcher
from monitor.records import LABELS, MASK
from monitor.sentiment.vote.ensemble import load_ensemble

ENSEMBLE = load_ensemble()
THINGS = [MASK, "the hotel", "their support", "this laptop", f"my {MASK} order"]
GOOD = ["good", "great", "wonderful", "fantastic", "brilliant", "nice", "excellent", "beautiful"]
BAD = ["bad", "awful", "terrible", "horrible", "useless", "disgusting", "pathetic", "annoying"]


def family(template, *choices):
    return [template.format(*choice) for choice in product(*choices)]


def others(texts, *expected):
    """The texts that get another label."""
    labels = [LABELS[label] for label in ENSEMBLE.judge(texts).labels]
    return {text: label for text, label in zip(texts, labels, strict=True) if label not in expected}


PRAISE = family("{} is {}", THINGS, GOOD) + family("I {} {}", ["love", "really enjoy"], THINGS)
BLAME = family("{} is {}", THINGS, BAD) + family("I {} {}", ["hate", "can't stand"], THINGS)
FACTS = family("{} {}", THINGS, ["opens at nine on Monday", "is in the second building"])
PLAIN = PRAISE + BLAME + FACTS


@pytest.mark.parametrize(
    ("texts", "label"), [(PRAISE, "positive"), (BLAME, "negative"), (FACTS, "neutral")]
)
def test_plain_statements_are_right_and_nearly_all_kept(texts, label):
    assert others(texts, label) == {}
    assert (ENSEMBLE.judge(texts).confidence >= 0.8).mean() >= 0.9


def test_negated_praise_is_negative_with_any_apostrophe():
    verbs = ["like", "love", "enjoy", "recommend"]
    texts = family("I {} {} {}", ["don't", "don’t", "dont", "do not", "didn't"], verbs, THINGS)
    texts += family("{} {} {}", THINGS, ["isn't", "isn’t", "is not", "was never"], GOOD)
    assert others(texts, "negative") == {}


def test_negated_blame_is_not_negative():
    texts = family("{} {} {}", THINGS, ["isn't", "is not", "wasn’t"], BAD[:4])
    texts += family(
        "{} {} with {}", ["no", "I had no"], ["problems", "issues", "complaints"], THINGS
    )
    assert others(texts, "neutral", "positive") == {}


@pytest.mark.parametrize(
    ("faces", "label"),
    [
        ([*"😍😊👍🎉🥰", "❤️", "👍🏽", ":)", ":-)", ":D", "<3", "😍" * 50], "positive"),
        ([*"😡😢👎🤮💔😞🤬", ":(", ":-(", ":'(", "</3", "😡" * 50], "negative"),
    ],
)
def test_emoji_and_emoticons_give_a_plain_post_its_mood(faces, label):
    posts = ["", MASK, f"{MASK} today", f"just got my {MASK}", f"the new {MASK} logo"]
    assert others(family("{} {}", posts, faces), label) == {}


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        str.title,
        lambda text: re.sub("[aeiou]", lambda vowel: vowel[0] * 5, text),
        lambda text: re.sub(r"[a-z]\b", lambda last: last[0] * 4, text.replace("can't", "cant")),
        "@worst_hater {} https://t.co/Great".format,
        "RT @lovely.bsky.social: {} www.awful.example/sad".format,
    ],
    ids=["capitals", "title", "stretched vowels", "stretched ends", "link", "retweet"],
)
def test_spelling_links_and_handles_change_no_label(change):
    changed = ENSEMBLE.judge([change(text) for text in PLAIN])
    assert changed.labels.tolist() == ENSEMBLE.judge(PLAIN).labels.tolist()


@pytest.mark.parametrize("keyword", ["Best Buy", "Angry Birds", "Love Island", "Killers"])
def test_a_loaded_keyword_tilts_nothing(keyword):
    texts = [f"{keyword} is the best", f"{keyword} is the worst", f"I saw {keyword} on Monday"]
    masked = [text for _, _, text in Matcher([Watch(keyword)], "en").find(texts)]
    assert ENSEMBLE.judge(masked).labels.tolist() == [2, 0, 1]


def test_a_post_with_nothing_known_is_neutral():
    texts = ["", " ", "\0", "\ud83d", MASK, "qzxqzx", "@al https://example.com/great", "..."]
    assert others(texts, "neutral") == {}
    verdicts = ENSEMBLE.judge(texts)
    assert abs(verdicts.scores).max() < 0.1
    assert (verdicts.probabilities.argmax(axis=1) == 1).all()
