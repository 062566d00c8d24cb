"""A seeded feed with a daily cycle and bursty counts, and incidents to put in it."""

from datetime import UTC, datetime, timedelta

import numpy as np

from monitor.records import Post

START = datetime(2026, 3, 2, tzinfo=UTC)
DAY = 1440


def at(minute):
    return START + timedelta(minutes=float(minute))


class Simulation:
    """`rate` and `share` (negative) have an item per minute: change them, then draw the posts.

    The cycle is lowest at 03:00 and highest at 15:00. Every `hold` minutes, the rate is multiplied
    by a new gamma variate with a mean of 1 and a variance of `1 / shape`.
    """

    def __init__(self, seed, minutes, rate=4.0, share=0.2, cycle=0.6, shape=20, hold=5):
        self.random = np.random.default_rng(seed)
        bursts = self.random.gamma(shape, 1 / shape, minutes // hold + 1).repeat(hold)[:minutes]
        daily = 1 - cycle * np.cos(2 * np.pi * (np.arange(minutes) - 180) / DAY)
        self.rate, self.share = rate * daily * bursts, np.full(minutes, share)

    def counts(self):
        posts = self.random.poisson(self.rate)
        return posts, self.random.binomial(posts, self.share)

    def posts(self, authors=100_000, source="x"):
        minutes = np.arange(len(self.rate)).repeat(self.random.poisson(self.rate))
        times = np.sort(minutes + self.random.random(len(minutes)))
        negative = self.random.random(len(minutes)) < self.share[minutes]
        names = self.random.integers(authors or 1, size=len(minutes))
        return [
            Post(
                source,
                str(number),
                "acme is bad, another outage" if bad else "acme is good",
                at(time),
                f"user{name}" if authors else None,
            )
            for number, (time, bad, name) in enumerate(zip(times, negative, names, strict=True))
        ]


def flood(minute, minutes=5, text="acme is bad, buy my coin"):
    """One account pastes 500 copies."""
    return [
        Post("x", f"copy{minute}-{n}", text, at(minute + minutes * n / 500), "spammer")
        for n in range(500)
    ]
