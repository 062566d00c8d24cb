"""Finds sets of phrases in many stored texts at once, as whole words in any letter case.

One definition serves to find themes, to count their posts and to list them, so the three agree.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from string import ascii_lowercase, digits
from unicodedata import category, normalize

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation
from numpy.typing import NDArray

from monitor.matching.folding import UNSPACED, compose

_AT_ONCE = 2000  # texts
_SHORT = 1000  # characters; normalising a longer text whole can take the square of its length
_BETWEEN_TEXTS = b"\xff"  # never part of UTF-8
_IN_WORD = (ascii_lowercase + digits + "_@").encode()  # so `@refund` is not the word `refund`
_SPACED = bytes(byte if byte in _IN_WORD or byte > 127 else 32 for byte in range(256))
_LINK = re.compile(rb"://[^ \xff]*"), re.compile(rb"\.[a-z]{2,6}/[^ \xff]*")
_BLANKS = bytes.maketrans(b"\t\n\r", b"   ")
_BEYOND_ASCII = re.compile(rb"[\x80-\xfe][\x80-\xfe]*")
_UNSPACED = re.compile(f"(?![\uac00-\ud7af])[{UNSPACED}]")  # Korean parts its words


def plain(texts: Sequence[str]) -> list[str]:
    """Folded words with a space between them, or more where punctuation parts them too."""
    return [text.decode() for text in _plain(texts).split(_BETWEEN_TEXTS)[1:-1]]


def _plain(texts: Sequence[str]) -> bytes:
    encoded = [(normalize("NFC", t) if len(t) < _SHORT else compose(t)).encode() for t in texts]
    joined = b" \xff ".join(chain([b""], encoded, [b""])).lower().translate(_BLANKS)
    for link in _LINK:
        joined = link.sub(b"", joined)
    joined = _BEYOND_ASCII.sub(lambda run: _fold(run[0]), joined)
    codes = np.frombuffer(joined, np.uint8)
    blank = codes == 32
    return np.delete(codes, np.flatnonzero(blank[1:] & blank[:-1])).tobytes().translate(_SPACED)


@lru_cache(maxsize=4096)
def _fold(run: bytes) -> bytes:
    return "".join(map(_fold_character, run.decode())).encode()


@lru_cache(maxsize=20_000)
def _fold_character(character: str) -> str:
    """An emoji is a word of its own, and so is each character of a script with no spaces."""
    kind = category(character)
    in_word = kind[0] in "LMN" and character != "\ufe0f"
    if kind == "So" or (in_word and _UNSPACED.match(character)):
        return f" {character} "
    if in_word:
        return normalize("NFKC", character).casefold()
    return "." if kind[0] in "PS" else " "


class PhraseSets:
    """A phrase that ends in `*` may run on to the end of its last word."""

    def __init__(self, sets: Sequence[Sequence[str]]) -> None:
        every = [(phrase, number) for number, phrases in enumerate(sets) for phrase in phrases]
        owners = [
            (f" {words.strip()}{'' if phrase.endswith('*') else ' '}".encode(), number)
            for (phrase, number), words in zip(every, plain([p for p, _ in every]), strict=True)
            if words.strip()
        ]
        self._count = len(sets)
        self._search = BytesAhoCorasick(
            [pattern for pattern, _ in owners], implementation=Implementation.DFA
        )
        self._owners = np.array([number for _, number in owners], dtype=np.intp)

    def find(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """For each text and each set, whether the text holds one of the set's phrases."""
        found = np.zeros((len(texts), self._count), dtype=bool)
        for first in range(0, len(texts), _AT_ONCE):
            joined = _plain(texts[first : first + _AT_ONCE])
            hits = self._search.find_matches_as_indexes(joined, overlapping=True)
            pattern, start, _ = np.fromiter(chain.from_iterable(hits), np.intp).reshape(-1, 3).T
            starts = np.flatnonzero(np.frombuffer(joined, np.uint8) == _BETWEEN_TEXTS[0])
            found[first + starts.searchsorted(start) - 1, self._owners[pattern]] = True
        return found


phrase_sets = lru_cache(maxsize=16)(PhraseSets)
