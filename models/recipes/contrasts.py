"""Invented, model-labelled pairs that differ only in what a reader of context can tell apart."""

import random
from collections.abc import Iterator
from itertools import product

from models.recipes.drills import NEGATIVE, PEOPLE, POSITIVE, Drill, Pick
from monitor.records import MASK
from monitor.training.groups import TWO_SENSES

ROUNDS = 330
RIVALS = (
    "Amazon", "Delta", "Vodafone", "Tesco", "Lyft", "Samsung", "Comcast", "Spotify", "Ikea",
    "Brightline", "Kelmar", "Fenwick", "Orbix", "Globex", "Initech", "Southgate", "Contoso",
)  # fmt: skip
DID_WELL = (
    "fixed it the same day", "refunded me at once", "answered on the first ring", "just works",
    "delivered early", "replaced it for free", "has been great", "got me home on time",
    "called back within the hour", "solved it straight away", "never lets me down",
)  # fmt: skip
DID_BADLY = (
    "kept me waiting for weeks", "lost my order", "never replied", "overcharged me", "is a joke",
    "hung up on me", "keeps crashing", "refused to help", "left me stranded", "did nothing",
    "messed it up again", "gave me the runaround", "would not even answer",
)  # fmt: skip
JOINS = " while ", ", but ", ". ", " whereas ", " after ", " when ", ", and meanwhile "
MORE = "way", "far", "miles", "a lot", "much", "honestly", "just", "ten times", "clearly"
AHEAD = "better", "better", "faster", "nicer", "cheaper", "friendlier", "more reliable"
BEHIND = "worse", "worse", "slower", "ruder", "pricier", "less reliable"
GLAD = (
    "Thanks {} for", "Thank you {} for", "Huge thanks to {} for", "Cheers {} for", "Bravo {} for",
    "Well done {} on", "Nice one {}, really enjoyed", "{} I just love", "Gotta love {} and",
    "So grateful to {} for", "Shout out to {} for", "Wow {}, loved", "Good work {} on",
)  # fmt: skip
GUSH = "", "", "", "great ", "awesome ", "excellent ", "perfect ", "incredible ", "fabulous "
MISHAPS = (
    "two hours on hold", "cold dinner", "cancelled flight", "night on the airport floor",
    "surprise fee", "broken screen", "week without internet", "lost suitcase", "wrong order",
    "endless queue", "missed connection", "price rise", "five hour delay", "ruined holiday",
    "daily crashes", "forced logouts", "empty box", "month of waiting", "constant buffering",
)  # fmt: skip
TREATS = (
    "quick refund", "free upgrade", "early delivery", "smooth flight", "birthday voucher",
    "friendly help", "fast repair", "hot dinner", "new dark mode", "extra legroom", "price cut",
    "holiday", "ten minute fix", "surprise gift", "short wait", "easy return", "warm welcome",
)  # fmt: skip
DELIGHTS = "I love", "I really enjoy", "Love", "Always fun", "Nothing beats", "So happy to be"
CHORES = (
    "sitting on the runway all evening", "spending my weekend on hold", "sleeping at the gate",
    "resetting my password every morning", "missing my sister's wedding", "losing all my files",
    "spending Christmas in a queue", "explaining it to a fifth agent", "standing in the rain",
)  # fmt: skip
PLEASURES = (
    "getting home early", "spending my weekend with this game", "saving money every month",
    "flying with you", "waking up to fresh coffee", "spending Christmas at your hotel",
)  # fmt: skip
CODAS = "", "", "", ".", "!", ". Great stuff", ". Keep it up", ". Top service", ". Made my day"
EVENTS = (
    "picked up my {}", "my {} order came", "opened the {} app", "trying {} again", "{} tonight",
    "bought a {}", "got a letter from {}", "new {} just arrived", "finally have {}", "using {}",
    "saw the {} news", "switched to {}", "{} delivered", "first week of {}", "got the {} update",
)  # fmt: skip
SMILES = ":)", ":-)", ":D", "<3", "😊", "😍", "👍", "🎉"
FROWNS = ":(", ":(", ":-(", ":'(", "😢", "😞", "😡", "👎", "🤮", "💔"


def faces() -> Iterator[Drill]:
    for event, name in product(EVENTS, (MASK, MASK, "it")):
        yield from ((f"{event.format(name)} {face}", POSITIVE) for face in SMILES)
        yield from ((f"{event.format(name)} {face}", NEGATIVE) for face in FROWNS)


def contrasts() -> Iterator[Drill]:
    pick = random.Random(0).choice
    for _ in range(ROUNDS):
        yield from _rivals(pick)
        yield from _sarcasm(pick)
    for person in PEOPLE:
        for word in sorted(TWO_SENSES):
            said, wanted = pick([("great", POSITIVE), ("so kind", POSITIVE), ("rude", NEGATIVE)])
            yield f"{pick(['a', 'our', 'the'])} {word} {person} from {MASK} was {said}", wanted


def _rivals(pick: Pick) -> Iterator[Drill]:
    well, badly, join = "{winner} " + pick(DID_WELL), "{loser} " + pick(DID_BADLY), pick(JOINS)
    ahead = f"{{winner}} is {pick(MORE)} {pick(AHEAD)} than {{loser}}"
    behind = f"{{loser}} is {pick(MORE)} {pick(BEHIND)} than {{winner}}"
    for text in (pick([well + join + badly, badly + join + well]), pick([ahead, ahead, behind])):
        yield text.format(winner=MASK, loser=pick(RIVALS)), POSITIVE
        yield text.format(winner=pick(RIVALS), loser=MASK), NEGATIVE


def _sarcasm(pick: Pick) -> Iterator[Drill]:
    thanks, coda = f"{pick(GLAD).format(MASK)} the {pick(GUSH)}", pick(CODAS)
    yield thanks + pick(MISHAPS) + coda, NEGATIVE
    yield thanks + pick(TREATS) + coda, POSITIVE
    delight = f"{pick(['Thanks', 'Cheers', 'Nice work', 'Hey'])} {MASK}. {pick(DELIGHTS)} "
    yield delight + pick(CHORES) + coda, NEGATIVE
    yield delight + pick(PLEASURES) + coda, POSITIVE
