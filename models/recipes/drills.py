"""Invented, model-labelled posts for what the real ones have too few of: emoji and negation."""

import random
from collections.abc import Iterator

from monitor.training.lexicon import EMOJI, valences

PLAIN = (
    "", "the update", "just tried it", "my order is here", "this again", "new phone",
    "at the store", "saw the announcement", "so that happened", "first day with it",
)  # fmt: skip
SUBJECTS = "", "it is", "this is", "that was", "the app is", "the service was", "they are"
PRAISE = (
    "good", "great", "nice", "happy", "pleased", "impressed", "satisfied", "impressive", "fun",
    "helpful", "reliable", "worth", "amazing", "excellent", "perfect", "friendly", "useful",
    "cool", "ok", "okay", "awesome", "fair", "easy",
)  # fmt: skip
BLAME = "bad", "terrible", "awful", "disappointed", "disappointing", "broken", "boring", "horrible"
LIKING = "like", "love", "enjoy", "recommend", "trust", "appreciate"
TROUBLES = "problem", "problems", "issue", "issues", "complaints", "regrets", "trouble", "errors"


def drills() -> Iterator[tuple[str, tuple[float, float, float]]]:
    """Texts, each with a probability for each of LABELS."""
    chance = random.Random(0)
    for emoji in "".join(EMOJI.values()):
        valence = valences()[emoji]
        lean = 0.25 * abs(valence) + 0.2
        for text in chance.sample(PLAIN, 8):
            yield f"{text} {emoji}", (lean * (valence < 0), 1 - lean, lean * (valence > 0))
    for subject in SUBJECTS:
        nots = ["not", "not very", "not really", "never"]
        for word in PRAISE:
            yield f"{subject} {chance.choice(nots)} {word}", (0.9, 0.1, 0)
            yield f"{chance.choice(['isnt', 'wasnt', 'arent', 'not'])} {word}", (0.9, 0.1, 0)
        for word in BLAME:
            yield f"{subject} not {word}", (0.05, 0.4, 0.55)
            yield f"{chance.choice(['isnt', 'wasnt', 'arent'])} {word}", (0.05, 0.4, 0.55)
    for word, valence in valences().items():
        # Comparatives are left out, for the sake of "couldn't be happier".
        if valence >= 2.5 and word.isalpha() and not word.endswith("er"):
            yield f"{chance.choice(SUBJECTS)} not {word}", (0.75, 0.25, 0)
            yield f"it {chance.choice(['isnt', 'wasnt'])} {word}", (0.75, 0.25, 0)
    for thing in ("", "it", "this", "them", "the update", "the new one"):
        for verb in LIKING:
            for negator in ("dont", "didnt", "do not", "cant", "wouldnt"):
                yield f"i {negator} {verb} {thing}", (0.9, 0.1, 0)
        for negator in ("dont", "do not", "didnt"):
            yield f"i {negator} hate {thing}", (0.1, 0.6, 0.3)
        for trouble in TROUBLES:
            for opening in ("no", "had no", "never had any", "without any"):
                yield f"{opening} {trouble} {thing and 'with'} {thing}", (0, 0.35, 0.65)
