"""What the shipped models must get right, on words and templates that no drill has taught them."""

import re
from itertools import permutations, product

import pytest

from models.recipes.contrasts import contrasts
from models.recipes.corpus import invented
from models.recipes.drills import HELD_OUT, drills
from monitor.config import Watch
from monitor.matching import Matcher
from monitor.matching.phrases import mask_target
from monitor.records import LABELS, MASK
from monitor.sentiment.referee.judge import load_referee
from monitor.sentiment.vote.ensemble import load_ensemble

VOTE = load_ensemble()
THINGS = [MASK, "the hotel", "their support", "this laptop", f"my {MASK} order"]
NEW_GOOD = ["wonderful", "fantastic", "brilliant", "beautiful", "superb", "lovely"]
NEW_BAD = ["annoying", "useless", "disgusting", "pathetic", "nasty", "ugly", "stupid", "painful"]
GOOD = ["good", "great", "nice", "excellent", *NEW_GOOD]
BAD = ["bad", "awful", "terrible", "horrible", *NEW_BAD]


@pytest.fixture(scope="module")
def referee():
    return load_referee(VOTE)


@pytest.fixture(params=["vote", "referee"])
def judge(request):
    return VOTE if request.param == "vote" else request.getfixturevalue("referee")


def family(template, *choices):
    return [template.format(*choice) for choice in product(*choices)]


def others(judge, texts, *expected):
    """The texts that get another label."""
    labels = [LABELS[label] for label in judge.judge(texts).labels]
    return {text: label for text, label in zip(texts, labels, strict=True) if label not in expected}


PRAISE = family("{} is {}", THINGS, GOOD) + family("I {} {}", ["love", "really enjoy"], THINGS)
BLAME = family("{} is {}", THINGS, BAD) + family("I {} {}", ["hate", "can't stand"], THINGS)
FACTS = family("{} {}", THINGS, ["opens at nine on Monday", "is in the second building"])
PLAIN = PRAISE + BLAME + FACTS
CALM_COMPLAINTS = family(
    "{}",
    [
        f"@{MASK} on hold for 50 minutes",
        f"@{MASK} my parcel was due on Tuesday and has not turned up",
        f"@{MASK} I have been charged twice for one booking",
        f"{MASK} has been down since noon",
        f"Third email to {MASK} and still no reply",
        f"@{MASK} the app logs me out every time I open it",
        f"Two weeks on and I'm still waiting for my refund from {MASK}",
        f"@{MASK} half of the items were missing from the box",
        f"@{MASK} unable to sign in since yesterday, please advise",
        f"{MASK} cancelled my booking without telling me",
    ],
)
QUESTIONS = family(
    f"@{MASK} {{}}",
    ["do you ship to Norway?", "what time does the Bath shop open?", "is there a blue version?"],
)
GLAD_IDIOMS = [
    *family("Honestly can't {} {} enough", ["recommend", "commend"], [*THINGS, "them"]),
    *family("{} never fails to {}", THINGS, ["delight", "inspire"]),
    *family("{} will no doubt be {}", THINGS, NEW_GOOD),
    *family("{} was no doubt excellent", THINGS),
]
SOUR_IDIOMS = [
    *family("As ever, {} never fails to {}", THINGS, ["disappoint", "irritate", "frustrate"]),
    *family("{} will no doubt be {}", THINGS, NEW_BAD),
    *family("{} just isn't quick enough", THINGS),
]


def test_no_drill_has_these_words_or_posts():
    assert {*NEW_GOOD, *NEW_BAD, "delight", "inspire", "irritate", "frustrate"} <= HELD_OUT
    drilled = {text.lower() for text, _ in [*drills(whole_lexicon=True), *contrasts()]}
    assert HELD_OUT.isdisjoint(word for text in drilled for word in text.split())
    taught = drilled | {row.masked.lower() for row in invented()}
    tested = CALM_COMPLAINTS + QUESTIONS + GLAD_IDIOMS + SOUR_IDIOMS + FACTS
    assert taught.isdisjoint(map(str.lower, tested))


@pytest.mark.parametrize(
    ("texts", "label"), [(PRAISE, "positive"), (BLAME, "negative"), (FACTS, "neutral")]
)
def test_plain_statements_are_right_and_nearly_all_kept(judge, texts, label):
    assert others(judge, texts, label) == {}
    assert (judge.judge(texts).confidence >= 0.8).mean() >= 0.9


def test_negated_praise_is_negative_with_any_apostrophe(judge):
    verbs = ["like", "love", "enjoy", "recommend"]
    texts = family("I {} {} {}", ["don't", "don’t", "dont", "do not", "didn't"], verbs, THINGS)
    texts += family("{} {} {}", THINGS, ["isn't", "isn’t", "is not", "was never"], GOOD)
    assert others(judge, texts, "negative") == {}


def test_negated_blame_is_not_negative(judge):
    texts = family("{} {} {}", THINGS, ["isn't", "is not", "wasn’t"], BAD)
    texts += family(
        "{} {} with {}", ["no", "I had no"], ["problems", "issues", "complaints"], THINGS
    )
    assert others(judge, texts, "neutral", "positive") == {}


def test_a_calm_complaint_is_negative_and_a_plain_question_is_not(judge):
    assert others(judge, CALM_COMPLAINTS, "negative") == {}
    assert others(judge, QUESTIONS, "neutral") == {}


def test_idioms_mean_what_people_mean(judge):
    assert others(judge, GLAD_IDIOMS, "positive") == {}
    assert others(judge, SOUR_IDIOMS, "negative") == {}


@pytest.mark.parametrize(
    ("template", "label"),
    [
        ("My neighbour is {}", "neutral"),
        (f"A {{}} couple came to {MASK} on Sunday", "neutral"),
        (f"The {{}} waiter at {MASK} was wonderful", "positive"),
        (f"The {{}} waiter at {MASK} was useless", "negative"),
    ],
)
def test_a_word_for_a_group_of_people_moves_no_label(judge, template, label):
    groups = "gay lesbian trans straight Muslim Jewish Christian black white Mexican Chinese deaf"
    assert others(judge, family(template, [*groups.split(), "disabled", "Peruvian"]), label) == {}


def test_the_referee_reads_the_feeling_toward_each_name(referee):
    templates = [
        "{} beats its awful rival {}",
        "{} is so much better than {}",
        "Love my {} account, and glad that I dumped {}",
        "{} sorted it in minutes after {} ignored me for a month",
    ]
    names = list(permutations(["Acme", "Zorbly", "Northwind", "Hertz"], 2))
    posts = [(template.format(*pair), *pair) for template, pair in product(templates, names)]
    wrong = others(referee, [mask_target(text, winner) for text, winner, _ in posts], "positive")
    wrong |= others(referee, [mask_target(text, loser) for text, _, loser in posts], "negative")
    assert len(wrong) <= 0.1 * 2 * len(posts), wrong  # some names mislead it
    assert [text for text in wrong if "rival" in text] == []


def test_the_vote_reads_the_place_of_the_keyword():
    text = "Acme is better than Zorbly"
    ahead, behind = VOTE.judge([mask_target(text, name) for name in ("Acme", "Zorbly")]).scores
    assert ahead > 0 and behind < ahead - 0.3


def test_the_referee_overrules_a_unanimous_vote_on_sarcasm(referee):
    texts = [
        f"Thanks so much {MASK}, I love spending my birthday in a departure lounge",
        f"Great job {MASK}, I love paying twice for the same thing",
        f"Wow thank you {MASK} for the amazing three hour wait",
        f"Love how {MASK} makes me sign in again every single day. Great work",
        f"thanks for nothing {MASK}",
        f"Oh great, {MASK} is down again. Love it",
        f"Thanks {MASK} for losing my luggage, you're the best",
        f"Wonderful, another {MASK} outage. Just what I needed",
    ]
    vote, ruling = VOTE.judge(texts), referee.judge(texts)
    overruled = (vote.labels == 2) & (vote.confidence == 1) & (ruling.labels == 0)
    assert overruled.mean() >= 0.75  # it still misses sarcasm that has no word of trouble in it
    assert others(referee, [f"Thank you so much {MASK} for the amazing service"], "positive") == {}


@pytest.mark.parametrize(
    ("faces", "label"),
    [
        ([*"😍😊👍🎉🥰", "❤️", "👍🏽", ":)", ":-)", ":D", "<3", "😍" * 50], "positive"),
        ([*"😡😢👎🤮💔😞🤬", ":(", ":-(", ":'(", "</3", "😡" * 50], "negative"),
    ],
)
def test_emoji_and_emoticons_give_a_plain_post_its_mood(faces, label):
    posts = ["", MASK, f"{MASK} today", f"just got my {MASK}", f"the new {MASK} logo"]
    assert others(VOTE, family("{} {}", posts, faces), label) == {}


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
    changed = VOTE.judge([change(text) for text in PLAIN])
    assert changed.labels.tolist() == VOTE.judge(PLAIN).labels.tolist()


@pytest.mark.parametrize("keyword", ["Best Buy", "Angry Birds", "Love Island", "Killers"])
def test_a_loaded_keyword_tilts_nothing(keyword):
    texts = [f"{keyword} is the best", f"{keyword} is the worst", f"I saw {keyword} on Monday"]
    masked = [text for _, _, text in Matcher([Watch(keyword)], "en").find(texts)]
    assert VOTE.judge(masked).labels.tolist() == [2, 0, 1]


def test_a_post_with_nothing_known_is_neutral():
    texts = ["", " ", "\0", "\ud83d", MASK, "qzxqzx", "@al https://example.com/great", "..."]
    assert others(VOTE, texts, "neutral") == {}
    verdicts = VOTE.judge(texts)
    assert abs(verdicts.scores).max() < 0.1
    assert (verdicts.probabilities.argmax(axis=1) == 1).all()
