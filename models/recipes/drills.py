"""Invented, model-labelled posts for what the real ones have too few of."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from monitor.records import MASK
from monitor.training.groups import TWO_SENSES
from monitor.training.lexicon import EMOJI, valences

Drill = tuple[str, tuple[float, float, float]]  # a text, and a probability for each of LABELS
Pick = Callable[[Sequence[str]], str]

NEGATIVE, NEUTRAL, POSITIVE = (0.9, 0.1, 0), (0.05, 0.9, 0.05), (0, 0.08, 0.92)
RELIEVED = (0.02, 0.45, 0.53)
# The tests of behaviour use these, so no drill may.
HELD_OUT = {
    "annoying", "useless", "disgusting", "pathetic", "nasty", "ugly", "stupid", "painful",
    "wonderful", "fantastic", "brilliant", "beautiful", "superb", "lovely", "outstanding",
    "irritate", "frustrate", "delight", "inspire", "applaud", "commend",
}  # fmt: skip

PLAIN = (
    "", "the update", "just tried it", "my order is here", "this again", "new phone",
    "at the store", "saw the announcement", "so that happened", "first day with it",
    f"{MASK} update", f"back at {MASK}", f"{MASK} this week",
)  # fmt: skip
THINGS = (
    "it", "this", "that", "the app", "the service", "the food", "the new one", "my phone",
    "their website", "the ending", MASK, MASK, f"the {MASK} app", f"my {MASK}", f"{MASK} delivery",
)  # fmt: skip
NOTS = "is not", "was not", "isn't", "wasn't", "isn't really", "is never", "is not that", "aren't"
PRAISE = (
    "good", "great", "nice", "happy", "pleased", "impressed", "satisfied", "impressive", "fun",
    "helpful", "reliable", "worth", "amazing", "excellent", "perfect", "friendly", "useful",
    "cool", "awesome", "fair", "easy",
)  # fmt: skip
BLAME = (
    "bad", "terrible", "awful", "disappointed", "disappointing", "broken", "boring", "horrible",
    "slow", "expensive", "rude", "buggy", "dirty", "confusing", "overpriced", "hard", "late",
    "rubbish", "trash", "garbage", "unreliable", "a scam", "a waste", "a problem", "a mess",
)  # fmt: skip
LIKING = "like", "love", "enjoy", "recommend", "trust", "appreciate"
TROUBLES = "problem", "problems", "issue", "issues", "complaints", "regrets", "trouble", "errors"
PEOPLE = (
    "colleague", "landlord", "cousin", "flatmate", "boss", "doctor", "uncle", "aunt", "coworker",
    "roommate", "tenant", "classmate", "dentist", "manager", "barber", "partner", "niece", "coach",
)  # fmt: skip
FACTS = (
    "is on the left", "comes in two sizes", "starts in March", "has a new address",
    "closes at six", "is based in Leeds", "will be there on Friday", "is next to the station",
)  # fmt: skip


def drills(whole_lexicon: bool) -> Iterator[Drill]:
    """A linear model must meet the whole lexicon; one that knows the language needs a few words."""
    chance = random.Random(0)
    known = {word: valence for word, valence in valences().items() if word not in HELD_OUT}
    # Comparatives are left out, for the sake of "couldn't be happier".
    words = [w for w in known if w.isalpha() and not w.endswith("er")] if whole_lexicon else []
    praise = [*PRAISE * 8, *(word for word in words if known[word] >= 1.8)]
    blame = [*BLAME * 8, *(word for word in words if known[word] <= -1.2)]
    yield from _emoji(chance, 0.2)
    yield from _negations(chance.choice, praise, blame)
    yield from _idioms(chance.choice)
    for _ in range(5 * whole_lexicon):  # it also needs more of what is rare in real posts
        yield from _emoji(chance, 0.4)
        yield from _idioms(chance.choice)
        yield from _people(chance.choice)
        for thing, word in product(THINGS, ("big", "clear", "warm")):
            yield f"{thing} {chance.choice(NOTS)} {word} enough", NEGATIVE
    for thing in THINGS:
        yield from ((f"{thing} {fact}", NEUTRAL) for fact in FACTS)
    for person in ("my friend", "her son", "he", "the driver", "our teacher", "my sister"):
        for word in ("local", *sorted(TWO_SENSES)):
            yield f"{person} is {word}", NEUTRAL
            yield f"met a {word} person {chance.choice(['today', f'at {MASK}'])}", NEUTRAL


def _people(pick: Pick) -> Iterator[Drill]:
    """As a linear model reads them, to which a word for a group is no feature at all."""
    for person in PEOPLE:
        yield f"{pick(['my', 'my', 'our', 'the'])} {person} is {pick(sorted(TWO_SENSES))}", NEUTRAL


def _emoji(chance: random.Random, least: float) -> Iterator[Drill]:
    for emoji in "".join(EMOJI.values()):
        valence = valences()[emoji]
        lean = min(0.25 * abs(valence) + least, 1)
        for text in chance.sample(PLAIN, 8):
            yield f"{text} {emoji}", (lean * (valence < 0), 1 - lean, lean * (valence > 0))


def _negations(pick: Pick, praise: list[str], blame: list[str]) -> Iterator[Drill]:
    for words, plain, negated in ((praise, POSITIVE, NEGATIVE), (blame, NEGATIVE, RELIEVED)):
        for at, word in enumerate(words):
            yield f"{pick(THINGS)} {pick(NOTS)} {word}", negated
            if at % 3 == 0:
                yield f"{pick(THINGS)} {pick(['is', 'was', 'is really'])} {word}", plain
                doubt = pick(["no doubt", "without a doubt", "without doubt"])
                yield pick([f"{pick(THINGS)} is {doubt} {word}", f"{doubt} it is {word}"]), plain
    for thing in THINGS:
        for verb in LIKING:
            negator = pick(["don't", "didn't", "do not", "can't", "wouldn't"])
            yield f"i {negator} {verb} {thing}", NEGATIVE
        for verb in ("hate", "mind", "regret", "dislike"):
            yield f"i {pick(['dont', 'do not', 'didnt'])} {verb} {thing}", RELIEVED
        for trouble in TROUBLES:
            opening = pick(["no", "had no", "never had any", "without any"])
            yield f"{opening} {trouble} with {thing}", (0, 0.35, 0.65)


def _idioms(pick: Pick) -> Iterator[Drill]:
    for thing in THINGS:
        cannot = ["can't", "cannot", "i can't", "couldn't", "really can't"]
        for verb in ("recommend", "thank", "praise", "rate", "recommend"):
            yield f"{pick(cannot)} {verb} {thing} {pick(['', '', 'highly '])}enough", POSITIVE
        yield f"{pick(cannot)} get enough of {thing}", POSITIVE
        yield f"{pick(cannot)} recommend {thing}", NEGATIVE
        yield f"{thing} {pick(NOTS)} {pick(['good', 'fast', 'big'])} enough", NEGATIVE
        for verb in ("disappoint", "disappoint", "annoy", "crash", "let me down", "ruin my day"):
            yield f"{thing} never {pick(['fails', 'fails', 'ceases'])} to {verb}", NEGATIVE
        for verb in ("impress", "amaze", "please", "make me smile"):
            yield f"{thing} never {pick(['fails', 'fails', 'ceases'])} to {verb}", POSITIVE
        yield f"{thing} {pick(['never disappoints', 'did not disappoint'])}", POSITIVE
        yield f"couldn't be {pick(['happier', 'more pleased'])} with {thing}", POSITIVE
        yield f"{thing} couldn't be {pick(['worse', 'more boring', 'slower'])}", NEGATIVE
