"""Invented labelled posts, noisy enough that voters trained on them disagree."""

import json
import random

import numpy as np

from monitor.records import LABELS
from monitor.training.examples import Examples

WORDS = {
    "negative": ["awful", "broken", "slow", "rude", "hate", "refund", "crashed", "overpriced"],
    "neutral": ["tuesday", "update", "schedule", "meeting", "report", "version", "listed", "due"],
    "positive": ["love", "great", "smooth", "friendly", "superb", "thanks", "delighted", "bargain"],
}
FILLER = ["the", "a", "my", "new", "acme", "phone", "store", "today", "and", "is", "was", "it"]


def invent(count, labels=tuple(WORDS), seed=0, words=WORDS, noise=0.25):
    chance = random.Random(seed)
    posts = []
    for number in range(count):
        label = labels[number % len(labels)]
        moods = [chance.choice(labels) if chance.random() < noise else label for _ in range(3)]
        text = [chance.choice(words[mood]) for mood in moods] + chance.sample(FILLER, 4)
        chance.shuffle(text)
        posts.append((" ".join(text), label))
    return posts


def examples(*args, **options):
    texts, labels = zip(*invent(*args, **options), strict=True)
    return Examples(list(texts), np.array([LABELS.index(label) for label in labels]))


def write_jsonl(path, posts):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps({"text": t, "label": label}) + "\n" for t, label in posts))
    return path
