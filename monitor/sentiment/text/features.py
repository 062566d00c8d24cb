"""A post's features, by name or by key: its words, emoji and pairs of them."""

from collections.abc import Sequence

import numpy as np

from monitor.sentiment.compiling import Array
from monitor.sentiment.text import scanner, spelling

MAX_CHARACTERS = 25_000  # X's longest post; the model reads no further
MOST_FEATURES = 3  # for each character of a post
SPELLING = spelling.glyph_table(), spelling.emoticon_table(), spelling.doubles_table()


def find_features(text: str) -> dict[str, bool]:
    """The NLTK featureset of a text, such as `{"not": True, "¬bad": True, "not ¬bad": True}`."""
    codes = to_codes(text[:MAX_CHARACTERS])
    buffers = _, line, _, pairs = scan_buffers(len(codes))
    size, count = scanner.scan(codes, *SPELLING, *buffers)
    tokens = line[:size].tobytes().decode("utf-32").split(" ")
    places = iter(pairs[: 2 * count].tolist())
    return {
        f"{tokens[first]} {tokens[second]}" if first else tokens[second]: True
        for first, second in zip(places, places, strict=True)
    }


def keys_of_names(lines: str) -> Array:
    """A hash for each line, which names a feature."""
    keys = np.empty(lines.count("\n") + 1, np.int64)
    scanner.hash_names(to_codes(lines + "\n"), keys)
    return keys


def keys_of_texts(texts: Sequence[str], lengths: list[int]) -> tuple[Array, Array]:
    """The same hashes for the features of each text in turn, and where each text's end."""
    codes, buffers = to_codes("".join(texts)), scan_buffers(max(lengths, default=0))
    keys, ends = np.empty(MOST_FEATURES * len(codes), np.int64), np.array(lengths, np.int64)
    count = scanner.hash_posts(codes, *SPELLING, *buffers, keys, ends)
    return keys[:count], ends


def to_codes(text: str) -> Array:
    return np.frombuffer(bytearray(text, "utf-32", "surrogatepass"), np.int32, offset=4)


def scan_buffers(characters: int) -> tuple[Array, Array, Array, Array]:
    """The `text`, `line`, `hashes` and `pairs` in which the scanner reads a post of this length."""
    room = characters + scanner.MARGIN
    return (
        np.empty(room, np.int32),
        np.empty(4 * room, np.int32),  # at worst, each `No` of #NoNoNo becomes `no no… `
        np.empty(room, np.int64),
        np.empty(2 * MOST_FEATURES * room, np.uint32),
    )
