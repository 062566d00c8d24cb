"""Turns sums over posts into shares of negative, neutral and positive."""

from math import sqrt
from typing import NamedTuple

from monitor.store.schema.posts import SCALE
from monitor.store.sums import Sums


class Estimate(NamedTuple):
    negative: float
    neutral: float
    positive: float
    net: float
    margin: float  # half the width of a 95% interval for `net`, from sampling alone


def estimate(sums: Sums) -> Estimate:
    """Needs at least one post."""
    posts = sums.posts
    # In whole parts of SCALE, so that the three add up exactly.
    net, opinionated = sums.score / posts, SCALE - sums.neutrality / posts
    negative = max(round((opinionated - net) / 2), 0)
    positive = min(max(round((opinionated + net) / 2), 0), SCALE - negative)
    return Estimate(
        negative / SCALE,
        (SCALE - negative - positive) / SCALE,
        positive / SCALE,
        (positive - negative) / SCALE,
        _margin(sums),
    )


def _margin(sums: Sums) -> float:
    """One more post on each side keeps a handful of like posts from looking certain."""
    posts = sums.posts + 2
    variance = (sums.positive + sums.negative + 2) / posts
    variance -= ((sums.positive - sums.negative) / posts) ** 2
    return round(1.96 * sqrt(variance / posts) * SCALE) / SCALE
