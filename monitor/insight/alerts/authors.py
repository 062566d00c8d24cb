"""Looks again at a window whose posts stand out, counting each author once."""

from statistics import median
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from monitor.insight.alerts.baseline import BLOCK, LEAST_EXPECTED
from monitor.store.read.activity import Integers, Stretch, read_authors

COMPARED = 3  # earlier windows


class Crowd(NamedTuple):
    posts: int
    authors: int
    negative: int  # authors, each going by their first post


class Authors:
    """Of one keyword on one source. Neighbouring windows share what was read."""

    def __init__(self, connection: Connection, stretch: Stretch) -> None:
        self._connection, self._stretch = connection, stretch
        self._blocks: dict[int, Integers] = {}
        self._crowds: dict[tuple[int, int], Crowd] = {}

    def crowd(self, start: int, end: int) -> Crowd:
        if (start, end) not in self._crowds:
            blocks = range(start // BLOCK, (end - 1) // BLOCK + 1)
            posts = np.hstack([self._block(block) for block in blocks])
            _, authors, negative = posts[:, (posts[0] >= start) & (posts[0] < end)]
            counted = authors < 0
            counted[np.unique(authors, return_index=True)[1]] = True
            crowd = Crowd(len(authors), int(counted.sum()), int(negative[counted].sum()))
            self._crowds[start, end] = crowd
        return self._crowds[start, end]

    def expected(self, start: int, end: int, posts: float) -> float:
        """How many authors usually write this many posts, going by the windows just before."""
        width, edge = end - start, start // BLOCK * BLOCK
        before = [self.crowd(edge - (n + 1) * width, edge - n * width) for n in range(COMPARED)]
        # The most varied window, lest a flood in another make an ordinary crowd look large.
        variety = max(crowd.authors / crowd.posts if crowd.posts else 1 for crowd in before)
        lately = min(posts, median(crowd.authors for crowd in before))
        return max(posts * variety, lately, LEAST_EXPECTED * width / BLOCK)

    def _block(self, block: int) -> Integers:
        if block not in self._blocks:
            stretch = self._stretch.during(block * BLOCK, (block + 1) * BLOCK)
            posts = read_authors(self._connection, stretch)
            self._blocks[block] = posts[:, posts[0].argsort(kind="stable")]
        return self._blocks[block]
