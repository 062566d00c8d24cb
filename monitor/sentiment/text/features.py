"""A post's features: its words, emoji and pairs of them, as `kernels.scan` finds them."""

from collections.abc import Collection
from itertools import accumulate, chain, pairwise

import numpy as np

from monitor.sentiment.text import spelling
from monitor.sentiment.vote import kernels
from monitor.sentiment.vote.kernels import Array

MAX_CHARACTERS = 25_000  # X's longest post; the model reads no further
SPELLING = spelling.glyph_table(), spelling.emoticon_table(), spelling.doubles_table()


def find_features(text: str) -> dict[str, bool]:
    """The NLTK featureset of a text, such as `{"not": True, "¬bad": True, "not ¬bad": True}`."""
    codes = to_codes(text[:MAX_CHARACTERS])
    buffers = _, line, spans = scan_buffers(len(codes))
    size, count = kernels.scan(codes, *SPELLING, *buffers)
    tokens = line[:size].tobytes().decode("utf-32")
    ends = iter(spans[:count].tolist())
    return {tokens[start : next(ends)]: True for start in ends}


def to_codes(text: str) -> Array:
    return np.frombuffer(bytearray(text, "utf-32", "surrogatepass"), np.int32, offset=4)


def scan_buffers(characters: int) -> tuple[Array, Array, Array]:
    """The `text`, `line` and `spans` in which the scanner reads a post of this length."""
    return (
        np.empty(characters + kernels.MARGIN, np.int32),
        np.empty(3 * characters, np.int32),
        np.empty(4 * characters, np.int32),
    )


def pack(names: Collection[str]) -> tuple[Array, Array]:
    """The `line` and `spans` that stand for these features."""
    spans = chain.from_iterable(pairwise(accumulate(map(len, names), initial=0)))
    return to_codes("".join(names)), np.fromiter(spans, np.int32, 2 * len(names))
