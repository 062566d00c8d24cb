"""Posts as a sparse matrix of which features each one has."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from monitor.sentiment.compiling import Array
from monitor.sentiment.text.features import find_features
from monitor.sentiment.text.spelling import NEGATED
from monitor.training.groups import GROUPS

TYPICAL = 6.0  # √(1 + the number of features) in a tweet


class Presence(NamedTuple):
    features: list[str]
    matrix: csr_array  # a row for each post and a column for each feature

    @classmethod
    def of(cls, texts: Iterable[str], known: Sequence[str] = ()) -> Self:
        """The first columns are the `known` features, whether or not they occur."""
        columns = defaultdict[str, int](count(len(known)).__next__, zip(known, count()))
        indices, ends = array("i"), array("i", [0])
        for text in texts:
            indices.extend(map(columns.__getitem__, find_features(text)))
            ends.append(len(indices))
        ones, shape = np.ones(len(indices), np.float32), (len(ends) - 1, len(columns))
        return cls(list(columns), csr_array((ones, np.array(indices), np.array(ends)), shape))

    def counts(self) -> Array:
        return np.bincount(self.matrix.indices, minlength=len(self.features))

    def keep(self, columns: Array) -> Self:
        return type(self)([self.features[at] for at in columns], self.matrix[:, columns])

    def may_count(self) -> Array:
        """False for each feature that names a group of people."""
        words = (feature.replace(NEGATED, "").replace("'s", "") for feature in self.features)
        return np.array([GROUPS.isdisjoint(each.split()) for each in words], bool)

    def is_pair(self) -> Array:
        return np.array([" " in feature for feature in self.features], bool)


def length_scale(known: Array) -> Array:
    """What a feature counts for in a post with this many: 1 in a tweet, less in a longer post."""
    scale: Array = TYPICAL / np.sqrt(known + 1)
    return scale


def normalised(matrix: csr_array) -> csr_array:
    return diags_array(length_scale(matrix.sum(axis=1))) @ matrix


def balanced(labels: Array) -> Array:
    """Weights that give each label the same total, with a mean of 1."""
    counts = np.bincount(labels)
    weights: Array = len(labels) / np.count_nonzero(counts) / counts[labels]
    return weights
