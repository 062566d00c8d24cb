"""Invented labelled posts, noisy enough that voters trained on them disagree."""

import random

WORDS = {
    "negative": ["awful", "broken", "slow", "rude", "hate", "refund", "crashed", "overpriced"],
    "neutral": ["tuesday", "update", "schedule", "meeting", "report", "version", "announced", "listed"],
    "positive": ["love", "great", "smooth", "friendly", "superb", "thanks", "delighted", "bargain"],
}
FILLER = ["the", "a", "my", "new", "acme", "phone", "store", "today", "and", "is", "was", "it", "this", "app", "of", "with"]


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
