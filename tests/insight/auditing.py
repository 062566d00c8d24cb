"""Feeds whose truth is known, put through the real store and audited by a labeller who knows it.

Shared by the tests and by `tests/bench/intervals.py`.
"""

from datetime import timedelta
from typing import NamedTuple

import numpy as np

from monitor.app.audit import next_posts
from monitor.app.compare import compare_keywords, compare_periods
from monitor.app.label import save_labels
from monitor.insight.totals import keyword_totals
from monitor.records import Verdicts
from monitor.store.read.queries import Filter
from monitor.store.read.sums import KINDS
from tests.support import NOON, feed, post

START = NOON - timedelta(days=70)
MIDDLE = START + timedelta(days=30)


class Pool(NamedTuple):
    """Posts to draw feeds from."""

    truth: np.ndarray  # places in KINDS
    labels: np.ndarray
    confidence: np.ndarray
    probabilities: np.ndarray

    def pick(self, random, size, shares=None):
        """Places, at the pool's own shares or at these."""
        weights = shares and (np.array(shares) / np.bincount(self.truth)[:3])[self.truth]
        return random.choice(len(self.truth), size, p=shares and weights / weights.sum())


def invented_pool(random, size=20_000, lean=0.5):
    """The model leans positive, most of all where it is unsure."""
    truth = random.choice(3, size, p=[0.5, 0.3, 0.2])
    odds = np.exp(1.6 * np.eye(3)[truth] + random.normal(size=(size, 3)) + [-lean, 0, lean])
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    confidence = np.where(probabilities.max(axis=1) > 0.6, 1.0, 4 / 7)
    return Pool(truth, probabilities.argmax(axis=1), confidence, probabilities)


class Outcome(NamedTuple):
    error: float
    margin: float

    @property
    def holds(self):
        return abs(self.error) <= self.margin


class Trial:
    """One keyword in a database. It is its own judge, which looks each verdict up in the pool."""

    def __init__(self, db, keyword, pool, random, name="pool"):
        self.name = name
        self.db, self.keyword, self.pool, self.random = db, keyword, pool, random
        self.places, self.times = [], []

    def judge(self, texts, languages=()):
        places = [int(text.split()[-1]) for text in texts]
        return Verdicts(*(column[places] for column in self.pool[1:]), [self.name] * len(texts))

    def add(self, size, start=START, days=60, shares=None):
        """With no `start`, the posts have no time."""
        places = self.pool.pick(self.random, size, shares).tolist()
        seconds = np.sort(self.random.integers(days * 86_400, size=size)).tolist()
        times = [start and start + timedelta(seconds=second) for second in seconds]
        posts = [
            post(
                0,
                f"{self.keyword} {place}",
                post_id=f"{self.keyword}-{n}",
                created_at=time,
                author=None,
            )
            for n, (place, time) in enumerate(zip(places, times, strict=True), len(self.places))
        ]
        feed(self.db, posts, [self.keyword], judge=self)
        self.places += places
        self.times += times
        return self

    def audit(self, size, **times):
        posts = next_posts(self.db, Filter(keywords=[self.keyword], **times), size)
        labels = {each.key: KINDS[self.pool.truth[int(each.text.split()[-1])]] for each in posts}
        save_labels(self.db, labels, asked=True)
        return self

    def truth(self, since=None, until=None):
        kinds = self.pool.truth[
            [
                place
                for place, time in zip(self.places, self.times, strict=True)
                if (not since or time >= since) and (not until or time < until)
            ]
        ]
        return float(np.mean(kinds[kinds < 3] - 1))

    def row(self, **times):
        return keyword_totals(self.db, Filter(keywords=[self.keyword], **times))[0]

    def outcome(self, **times):
        row = self.row(**times)
        return Outcome(row.net - self.truth(**times), row.margin)

    def change(self):
        found = compare_periods(self.db, Filter(keywords=[self.keyword]), MIDDLE)
        true = self.truth(since=MIDDLE) - self.truth(until=MIDDLE)
        return Outcome(found.difference - true, found.margin)

    def against(self, other):
        found = compare_keywords(self.db, Filter(), self.keyword, other.keyword)
        return Outcome(found.difference - (self.truth() - other.truth()), found.margin)


# Each takes a maker of trials, the size of a feed and a number of labels.


def plain(new, size, labels):
    return new().add(size).audit(labels).outcome()


def one_sided(new, size, labels):
    return new().add(size, shares=[0.85, 0.1, 0.05]).audit(labels).outcome()


def tenfold(new, size, labels):
    """A quiet month is audited, and then again with a month of ten times the posts."""
    trial = new().add(size // 11, days=30).audit(labels // 4)
    return (
        trial.add(size // 11 * 10, MIDDLE, 30, [0.7, 0.2, 0.1])
        .audit(labels - labels // 4)
        .outcome()
    )


def part(new, size, labels):
    trial = new().add(size // 2, days=30).add(size // 2, MIDDLE, 30, [0.6, 0.25, 0.15])
    return trial.audit(labels).outcome(since=MIDDLE)


def before_and_after(new, size, labels):
    trial = new().add(size // 2, days=30).add(size // 2, MIDDLE, 30, [0.6, 0.25, 0.15])
    return trial.audit(labels).change()


def two_keywords(new, size, labels):
    one, other = new().add(size // 2), new().add(size // 2, shares=[0.6, 0.25, 0.15])
    return one.audit(labels).against(other.audit(labels))


SCENARIOS = plain, one_sided, tenfold, part, before_and_after, two_keywords
