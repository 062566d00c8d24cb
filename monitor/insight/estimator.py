"""Turns sums over posts into shares of negative, neutral and positive.

It counts labels. Mean probabilities are further off, and a correction for the model's confusion
gains little and would hold for one model only (docs/reports.md).
"""

from math import sqrt
from typing import NamedTuple

from monitor.store.read.sums import Sums

WHOLE = 10_000  # shares are whole parts of this, so that the three add up exactly


class Estimate(NamedTuple):
    negative: float
    neutral: float
    positive: float
    net: float
    margin: float  # half the width of a 95% interval for `net`, from sampling alone


def estimate(sums: Sums) -> Estimate:
    """Needs at least one post."""
    posts = sums.posts
    negative = round(WHOLE * sums.negative / posts)
    positive = min(round(WHOLE * sums.positive / posts), WHOLE - negative)
    return Estimate(
        negative / WHOLE,
        (WHOLE - negative - positive) / WHOLE,
        positive / WHOLE,
        (positive - negative) / WHOLE,
        round(WHOLE * _margin(sums)) / WHOLE,
    )


def _margin(sums: Sums) -> float:
    """Two more posts on each side keep a handful of like posts from looking certain."""
    posts = sums.posts + 4
    variance = (sums.positive + sums.negative + 4) / posts
    variance -= ((sums.positive - sums.negative) / posts) ** 2
    return 1.96 * sqrt(variance / sums.posts)
