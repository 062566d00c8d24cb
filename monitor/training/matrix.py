"""Posts as a sparse matrix of which features each one has."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from monitor.sentiment.features import find_features
from monitor.sentiment.kernels import Array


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

    def is_pair(self) -> Array:
        return np.array([" " in feature for feature in self.features], bool)


def balanced(labels: Array) -> Array:
    """Weights that give each label the same total, with a mean of 1."""
    counts = np.bincount(labels)
    weights: Array = len(labels) / np.count_nonzero(counts) / counts[labels]
    return weights
