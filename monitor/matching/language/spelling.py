"""Whether texts are spelt like English: logistic regression on each run of four bytes."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

BITS = 17
SCALE, BIAS_SCALE = 32, 8  # what the file's bytes are divided by
_OTHER_SCRIPT = 0xFF


def _plain(byte: int) -> int:
    """Keeps of UTF-8 only the letters a to z, and where an accented or foreign one starts."""
    if 0xC3 <= byte <= 0xED and byte != 0xE2:  # which starts punctuation and symbols
        return byte if byte <= 0xCD else _OTHER_SCRIPT
    return byte | 0x20 if bytes([byte]).isalpha() else 0x20


_PLAIN = bytes(map(_plain, range(256)))


def odds_against_english(texts: Sequence[str]) -> NDArray[np.float64]:
    """Log odds for each text; infinite for one with a letter of another script."""
    if not texts:
        return np.empty(0)
    plain, slots, starts = hash_runs(texts)
    weights = _weights()
    odds = np.add.reduceat(weights.take(slots), starts, dtype=np.int32) / SCALE
    odds += weights[-1] / BIAS_SCALE
    if _OTHER_SCRIPT in plain:
        odds[np.maximum.reduceat(np.frombuffer(plain, np.uint8), starts) == _OTHER_SCRIPT] = np.inf
    return odds


def hash_runs(texts: Sequence[str]) -> tuple[bytes, NDArray[np.uint32], NDArray[np.intp]]:
    """The texts' plain bytes, a slot for each run of four, and where each text's slots start."""
    pieces = list(map(str.encode, texts))
    # Three spaces keep a run from touching two texts, so none depends on its batch.
    plain = b"   ".join([b"", *pieces, b""]).translate(_PLAIN)
    slots = np.ndarray(len(plain) - 3, "<u4", plain, strides=1) * np.uint32(0x9E3779B1)
    slots >>= 32 - BITS
    lengths = np.fromiter(map(len, pieces), np.intp, len(pieces)) + 3
    return plain, slots, lengths.cumsum() - lengths


@cache
def _weights() -> NDArray[np.int8]:
    """One for each slot, and then the bias."""
    file = files("monitor.models").joinpath("languages/english.bin")
    return np.frombuffer(file.read_bytes(), np.int8)
