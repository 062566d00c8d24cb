"""Writes a small model and its verdicts. It runs on 0.1.0 (66a4916), whose modules it names:

python tests/released/make_model.py tests/released/0.1.0
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
from monitor.sentiment.ensemble import load_ensemble
from monitor.sentiment.modelfile import write_model

from monitor.records import LABELS, MASK
from monitor.training import recipe
from monitor.training.examples import Examples

WORDS = {
    "negative": ["awful", "not good", "slooow", ":(", "never works", "#NotHappy", "can't log in"],
    "neutral": ["tuesday", "update", "at 9:30", "?", "no doubt", "www.example.com/a", "RT @al:"],
    "positive": ["love it", "isn't bad", "😍", "never fails", "thanks!", "café", "good enough"],
}
FILLER = [MASK, f"@{MASK}", f"{MASK}'s", "the", "my", "phone,", "but", "is", "really", "so."]


def invent(count, seed):
    chance = random.Random(seed)
    for label in chance.choices(list(WORDS), k=count):
        moods = label, label, chance.choice(list(WORDS))
        words = [chance.choice(WORDS[mood]) for mood in moods] + chance.sample(FILLER, 3)
        yield " ".join(chance.sample(words, len(words))), label


def main(folder):
    recipe.valences = lambda: {"good": 1.9, "bad": -2.5}  # the whole lexicon would take 1.2 MB
    texts, labels = zip(*invent(150, seed=0), strict=True)
    examples = Examples(list(texts), np.array([LABELS.index(label) for label in labels]))
    write_model(recipe.train(examples).model, folder / "model.pickle")

    ensemble, texts = load_ensemble(folder / "model.pickle"), [text for text, _ in invent(200, 1)]
    found = ensemble.judge(texts)
    columns = found.labels.tolist(), found.confidence.tolist(), found.scores.tolist()
    verdicts = {"name": ensemble.name, "verdicts": list(zip(texts, *columns, strict=True))}
    (folder / "verdicts.json").write_text(json.dumps(verdicts) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
