"""What is usual for one keyword on one source, going by the past alone.

Time is cut into blocks. A block in which the feed was down is NaN, and teaches nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from monitor.store.read.activity import Activity, Integers

Floats = NDArray[np.float64]

BLOCK = 15  # minutes; the lengths below are in blocks
DAY = 24 * 60 // BLOCK
WEEK = 7 * DAY
RECENT = 8
MEMORY = 2 * WEEK + DAY  # nothing older affects a baseline
LEAST_HISTORY = 7  # blocks with a post in them
LEAST_EXPECTED = 2.0  # posts in a block
SHARES = (0.05, 0.9)  # the bounds of a usual negative share


class Usual(NamedTuple):
    """What to expect of windows of one width. `posts` is NaN where there is too little history."""

    posts: Floats
    burstiness: Floats  # the count's variance is posts + burstiness × posts^1.5
    negative: Floats  # a share
    herding: Floats  # that share's variance, as a multiple of what chance alone gives

    def at(self, places: Integers) -> "Usual":
        return Usual(*(column[places] for column in self))


class Baseline:
    """Holds one item for each block, which depends only on the blocks before it."""

    def __init__(self, activity: Activity, gaps: Sequence[tuple[int, int]]) -> None:
        self.first_block = int(activity.minutes[0]) // BLOCK
        blocks = activity.minutes // BLOCK - self.first_block
        down = _down_blocks(activity.minutes, gaps)

        def per_block(values: Integers | Floats | None) -> Floats:
            return np.where(down, np.nan, np.bincount(blocks, values, len(down)))

        self._posts, self._negative = per_block(activity.posts), per_block(activity.negative)
        self._ready = _trailing_sum(self._posts > 0, 2 * WEEK) >= LEAST_HISTORY
        self._fresh = _trailing_sum(~down, 12) >= 5
        self._cycle = _daily_cycle(self._posts)
        self._recent = _recent_median(self._posts)
        self._level = _recent_median(self._posts / self._cycle)
        # Each minute has one say, so that a flood of copies hardly moves the usual share.
        shares, minutes = per_block(activity.negative / activity.posts), per_block(None)
        settled = _trailing_mean(shares, minutes, 2 * DAY, prior=0.4, weight=4)
        self._settled_share = settled.clip(*SHARES)
        self._share = _raised_share(settled, shares, minutes).clip(*SHARES)

    def usual(self, width: int) -> Usual:
        """For windows of `width` minutes that start in each block."""
        length = width // BLOCK
        posts, expected = _ahead(self._posts, length), self._expected_posts(length)
        excess = np.abs(posts - expected) / expected**0.75
        burstiness = _past_variance(excess, length, outlier=7, prior=0.3, less=expected**-0.5)
        return Usual(
            np.where(self._ready, expected, np.nan),
            burstiness.clip(0.01),
            self._share,
            self._herding(posts, length),
        )

    def _expected_posts(self, length: int) -> Floats:
        cycle = _ahead(self._cycle, length + 1) / (length + 1)
        # A lull lowers no expectation: the return to normal is no surge.
        scaled = np.fmax(cycle * np.fmax(self._level - 0.1, 1), 0.7 * self._recent)
        # Until this time of day has been seen, only the last few hours can say what is usual.
        lately = np.where(self._fresh, self._recent, np.nan)
        expected: Floats = np.where(np.isnan(cycle), lately, scaled).clip(LEAST_EXPECTED)
        return length * expected

    def _herding(self, posts: Floats, length: int) -> Floats:
        posts = np.where(posts > 0, posts, np.nan)
        share = _ahead(self._negative, length) / posts
        # Neither a lasting swing nor the calm after a short one is a sign of herding.
        miss = np.minimum(np.abs(share - self._share), np.abs(share - self._settled_share))
        tilt = miss * np.sqrt(posts / (self._share * (1 - self._share)))
        # It is taken as none until the history shows more than its own noise would.
        noise = 1.5 * np.sqrt(2 * length / (_trailing_sum(self._posts > 0, WEEK) + 4))
        herding: Floats = _past_variance(tilt, length, outlier=4.5, prior=1) - noise
        return herding.clip(1)


def _down_blocks(minutes: Integers, gaps: Sequence[tuple[int, int]]) -> NDArray[np.bool_]:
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
    typical = np.fmax(smooth, 0.8 * np.fmax.reduce(nearby[1:4]))
    days = np.stack([_shifted(typical, by) for by in range(DAY, WEEK + 1, DAY)], axis=1)
    return _medians(days).clip(LEAST_EXPECTED)


def _raised_share(settled: Floats, shares: Floats, minutes: Floats) -> Floats:
    """The share over the last 3 or 12 hours, where that is clearly above the settled one."""
    raised = settled.copy()
    for length in (DAY // 8, DAY // 2):
        seen = _trailing_sum(minutes, length).clip(1)
        lately = _trailing_sum(shares, length) / seen
        np.maximum(raised, lately, out=raised, where=lately > settled + 1 / np.sqrt(seen))
    return raised


def _recent_median(values: Floats) -> Floats:
    """Of the last few known values, however long ago the feed went down."""
    known = ~np.isnan(values)
    padded = np.concatenate([np.full(RECENT, np.nan), values[known]])
    earlier: Integers = np.cumsum(known) - known
    return _medians(sliding_window_view(padded, RECENT))[earlier]


def _past_variance(
    errors: Floats, length: int, outlier: float, prior: float, less: Floats | float = 0
) -> Floats:
    """The week's mean square of errors, from which `less` is taken.

    One that is `outlier` times the typical is left out, lest an incident hide the next.
    """
    sizes = _shifted(errors, length - 1)  # an error is known once its window ends
    typical = _trailing_mean(np.sqrt(sizes), sizes >= 0, WEEK, prior=prior**0.25, weight=4) ** 2
    ordinary = sizes <= outlier * typical
    squares = np.where(ordinary, sizes**2 - less, 0)
    return _trailing_mean(squares, ordinary, WEEK, prior=prior, weight=4 * length)


def _medians(rows: Floats) -> Floats:
    """As `np.nanmedian`, at a fraction of its cost."""
    ordered, places = np.sort(rows, axis=1), np.arange(len(rows))
    known = np.count_nonzero(ordered == ordered, axis=1)
    middle: Floats = ordered[places, (known - 1) // 2] + ordered[places, known // 2]
    return middle / 2


def _trailing_mean(
    sums: Floats, counts: Floats | NDArray[np.bool_], length: int, prior: float, weight: float
) -> Floats:
    return (_trailing_sum(sums, length) + prior * weight) / (_trailing_sum(counts, length) + weight)


def _trailing_sum(values: Floats | NDArray[np.bool_], length: int) -> Floats:
    sums = np.zeros(len(values))
    np.copyto(sums[1:], values[:-1], where=(values == values)[:-1])
    sums = sums.cumsum()
    sums[length:] -= sums[:-length]
    return sums


def _ahead(values: Floats, length: int) -> Floats:
    """The sum of each item and those after it."""
    return sum((_shifted(values, -by) for by in range(1, length)), values)


def _shifted(values: Floats, by: int) -> Floats:
    """Each item is the one `by` places earlier."""
    if not by:
        return values
    shifted = np.full(len(values), np.nan)
    if by > 0:
        shifted[by:] = values[:-by]
    else:
        shifted[:by] = values[-by:]
    return shifted
