"""How far a window stands out: the log of the odds for an incident over business as usual."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monitor.insight.alerts.baseline import BLOCK, Baseline, Floats, Usual
from monitor.store.read.activity import Activity, Integers

WIDTHS = (15, 60)  # minutes; the longer window catches what is too thin for the shorter
LEAST_AUTHORS = 15
SURGE = 3.0  # the incidents that we weigh against the usual: volume times this,
SWING = 0.3  # and the negative share plus this
SURGE_BAR = 9.0  # together, the bars give about 0.4 false alerts a month at 4 posts a minute
SWING_BAR = 7.8
LINGERING = 0.4  # a strength that raises nothing, but keeps an incident open


class Windows(NamedTuple):
    """Windows of one width, in order. A strength of 1 is enough for an alert."""

    width: int
    ends: Integers  # the minute after each window's last
    surge: Floats
    swing: Floats
    usual: Usual


def unusual_windows(activity: Activity, gaps: Sequence[tuple[int, int]]) -> list[Windows]:
    """Tries a window ending at every minute that has a post, and keeps those that stand out."""
    posts_before = np.concatenate([[0], activity.posts.cumsum()])
    negative_before = np.concatenate([[0], activity.negative.cumsum()])
    ends = activity.minutes + 1
    baseline, found = None, []
    for width in WIDTHS:
        firsts = activity.minutes.searchsorted(ends - width)
        posts = posts_before[1:] - posts_before[firsts]
        if posts.max(initial=0) < LEAST_AUTHORS:
            continue
        negative = negative_before[1:] - negative_before[firsts]
        baseline = baseline or Baseline(activity, gaps)
        blocks = ((ends - width) // BLOCK - baseline.first_block).clip(0)
        usual = baseline.usual(width)
        surge, swing = strengths(posts, negative, usual, blocks)
        kept = np.flatnonzero(np.maximum(surge, swing) >= LINGERING)
        found.append(Windows(width, ends[kept], surge[kept], swing[kept], usual.at(blocks[kept])))
    return found


def strengths(
    posts: Integers, negative: Integers, usual: Usual, places: Integers
) -> tuple[Floats, Floats]:
    """Of a surge and of a swing, for windows whose expectations are at `places` in `usual`."""
    # Counts are negative binomial, as posts come in bursts.
    shape = np.sqrt(usual.posts) / usual.burstiness
    spread = np.log((shape + SURGE * usual.posts) / (shape + usual.posts))
    surge = posts * (np.log(SURGE) - spread)[places] - (shape * spread)[places]

    swung = np.minimum(usual.negative + SWING, (2 + usual.negative) / 3)
    for_swing = np.log(swung / usual.negative) / usual.herding
    against = np.log((1 - usual.negative) / (1 - swung)) / usual.herding
    swing = negative * for_swing[places] - (posts - negative) * against[places]

    known = (posts >= LEAST_AUTHORS) & ~np.isnan(surge)
    return np.where(known, surge / SURGE_BAR, 0), np.where(known, swing / SWING_BAR, 0)
