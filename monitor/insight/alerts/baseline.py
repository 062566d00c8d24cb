"""What is usual for one keyword on one source, judged from the past alone.

Time is cut into blocks. A block in which the feed was down is NaN, and teaches nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from monitor.store.activity import Activity

Floats = NDArray[np.float64]

BLOCK = 15  # minutes; the lengths below are in blocks
DAY = 24 * 60 // BLOCK
WEEK = 7 * DAY
RECENT = 8
MEMORY = 2 * WEEK + DAY  # nothing older affects a baseline
LEAST_HISTORY = 7  # blocks with a post in them
LEAST_EXPECTED = 2.0  # posts in a block


class Usual(NamedTuple):
    """What to expect of windows of one width. `posts` is NaN where there is too little history."""

    posts: Floats
    burstiness: Floats  # the count's variance is posts + burstiness × posts^1.5
    negative: Floats  # a share
    herding: Floats  # that share's variance, as a multiple of what chance alone gives

    def at(self, places: NDArray[np.int64]) -> "Usual":
        return Usual(*(column[places] for column in self))


class Baseline:
    """Holds one item for each block, which depends only on the blocks before it."""

    def __init__(self, activity: Activity, gaps: Sequence[tuple[int, int]]) -> None:
        self.first_block = int(activity.minutes[0]) // BLOCK
        blocks = activity.minutes // BLOCK - self.first_block
        down = _down_blocks(activity.minutes, gaps)

        def per_block(values: NDArray[np.int64] | Floats | None) -> Floats:
            return np.where(down, np.nan, np.bincount(blocks, values, len(down)))

        self._posts, self._negative = per_block(activity.posts), per_block(activity.negative)
        self._ready = _trailing_sum(self._posts > 0, 2 * WEEK) >= LEAST_HISTORY
        self._cycle = _daily_cycle(self._posts)
        self._recent = _recent_median(self._posts)
        self._level = _recent_median(self._posts / self._cycle)
        # Each minute has one say, so that a flood of copies hardly moves the usual share.
        shares, minutes = per_block(activity.negative / activity.posts), per_block(None)
        self._share = np.maximum(
            _trailing_mean(shares, minutes, 2 * DAY, prior=0.4, weight=4),
            _trailing_mean(shares, minutes, 12, prior=0.1, weight=20) - 0.05,
        ).clip(0.05, 0.9)

    def usual(self, width: int) -> Usual:
        """For windows of `width` minutes that start in each block."""
        length = width // BLOCK
        cycle = _ahead(self._cycle, length + 1) / (length + 1)
        # A lull lowers no expectation: the return to normal is no surge.
        scaled = np.fmax(cycle * np.fmax(self._level - 0.1, 1), 0.7 * self._recent)
        expected = length * np.where(np.isnan(cycle), self._recent, scaled).clip(LEAST_EXPECTED)

        posts, negative = _ahead(self._posts, length), _ahead(self._negative, length)
        excess = (posts - expected) / expected**0.75
        burstiness = _past_variance(excess, length, less=expected**-0.5, prior=0.3)
        by_chance = np.where(posts > 0, posts, np.nan) * self._share * (1 - self._share)
        tilt = (negative - posts * self._share) / np.sqrt(by_chance)
        # Herding is taken as none until the history shows more than its own noise would.
        noise = 1.5 * np.sqrt(2 * length / (_trailing_sum(self._posts > 0, WEEK) + 4))
        herding = _past_variance(tilt, length, less=0, prior=1) - noise
        return Usual(
            np.where(self._ready, expected, np.nan),
            burstiness.clip(0.01),
            self._share,
            herding.clip(1),
        )


def _down_blocks(minutes: NDArray[np.int64], gaps: Sequence[tuple[int, int]]) -> NDArray[np.bool_]:
    """Blocks touched by a recorded gap, or by a silence too long for the pace before it."""
    places = np.flatnonzero(np.diff(minutes) > 8)
    steps = places.clip(max=30)
    pace = (minutes[places] - minutes[places - steps] + 1) / (steps + 1)
    silent = places[minutes[places + 1] - minutes[places] > 8 * pace]
    first = minutes[0] // BLOCK
    down = np.zeros(minutes[-1] // BLOCK - first + RECENT, bool)
    down[0] = True  # the feed began part of the way through it
    for start, end in (*gaps, *zip(minutes[silent] + 1, minutes[silent + 1], strict=True)):
        down[max(start // BLOCK - first, 0) : max((end - 1) // BLOCK - first + 1, 0)] = True
    return down


def _daily_cycle(posts: Floats) -> Floats:
    """The median over the past week at the same time of day."""
    nearby = [_shifted(posts, by) for by in range(-2, 3)]
    seen = sum(~np.isnan(counts) for counts in nearby)
    smooth = np.nansum(nearby, axis=0) / np.where(seen, seen, np.nan)
    # A daily spike, such as a broadcast, would be smoothed away and look new every day.
    typical = np.fmax(smooth, 0.6 * np.fmax.reduce(nearby[1:4]))
    days = np.stack([_shifted(typical, by) for by in range(DAY, WEEK + 1, DAY)], axis=1)
    return _medians(days).clip(LEAST_EXPECTED)


def _recent_median(values: Floats) -> Floats:
    """Of the last few known values, however long ago the feed went down."""
    known = ~np.isnan(values)
    padded = np.concatenate([np.full(RECENT, np.nan), values[known]])
    return _medians(sliding_window_view(padded, RECENT)).take(np.cumsum(known) - known)


def _past_variance(errors: Floats, length: int, less: Floats | float, prior: float) -> Floats:
    """The week's mean square of errors, each capped so that one incident hides no other."""
    known = _shifted(~np.isnan(errors) * 1.0, length - 1)
    sizes = _shifted(np.abs(errors), length - 1)  # an error is known once its window ends
    typical = _trailing_mean(sizes, known, WEEK, prior=prior**0.5, weight=4)
    squares = np.minimum(sizes, 5 * typical) ** 2 - less
    return _trailing_mean(squares, known, WEEK, prior=prior, weight=4 * length)


def _medians(rows: Floats) -> Floats:
    """As `np.nanmedian`, at a fraction of its cost."""
    ordered, places = np.sort(rows, axis=1), np.arange(len(rows))
    known = np.count_nonzero(ordered == ordered, axis=1)
    middle: Floats = ordered[places, (known - 1) // 2] + ordered[places, known // 2]
    return middle / 2


def _trailing_mean(
    sums: Floats, counts: Floats, length: int, prior: float, weight: float
) -> Floats:
    return (_trailing_sum(sums, length) + prior * weight) / (_trailing_sum(counts, length) + weight)


def _trailing_sum(values: Floats | NDArray[np.bool_], length: int) -> Floats:
    before = np.zeros(len(values))
    np.cumsum(np.where(values == values, values, 0)[:-1], out=before[1:])
    return before - _shifted(before, length, fill=0)


def _ahead(values: Floats, length: int) -> Floats:
    return sum((_shifted(values, -by) for by in range(1, length)), values)


def _shifted(values: Floats, by: int, fill: float = np.nan) -> Floats:
    """Each item is the one `by` places earlier."""
    padding = np.full(min(abs(by), len(values)), fill, float)
    if by < 0:
        return np.concatenate([values[len(padding) :], padding])
    return np.concatenate([padding, values[: len(values) - len(padding)]])
