"""Hashes what posts say, with links, handles, numbers, spacing and letter case set aside."""

from collections.abc import Sequence

import numpy as np

from monitor.sentiment.compiling import Array, kernel

_END = 0xFF  # never part of UTF-8
_FNV_BASIS, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_AT, _SLASH, _H, _T, _P = b"@/htp"


def _table(members: bytes) -> Array:
    return np.isin(np.arange(256), list(members))


_WORD = b"abcdefghijklmnopqrstuvwxyz0123456789_"
_IGNORED = _table(b"0123456789., \t\r\n")
_IN_WORD, _IN_HANDLE = _table(_WORD), _table(_WORD + b".@-")
_IN_LINK = _table(bytes(range(33, 127)))


def hash_words(texts: Sequence[str]) -> Array:
    data = b"\xff".join([*map(str.encode, texts), b""]).lower()
    hashes = np.empty(len(texts), np.uint64)
    _hash(np.frombuffer(data, np.uint8), hashes)
    return hashes


@kernel
def _hash(data: Array, hashes: Array) -> None:
    at = 0
    for post in range(len(hashes)):
        value = _FNV_BASIS
        while data[at] != _END:
            byte = data[at]
            at += 1
            if byte == _AT:
                while _IN_HANDLE[data[at]]:
                    at += 1
            elif (byte == _H and data[at] == _T and data[at + 1] == _T and data[at + 2] == _P) or (
                byte == _SLASH and _follows_domain(data, at - 2)
            ):
                while _IN_LINK[data[at]]:
                    at += 1
            elif not _IGNORED[byte]:
                value = (value ^ np.uint64(byte)) * _FNV_PRIME
        hashes[post] = value
        at += 1


@kernel
def _follows_domain(data: Array, at: int) -> bool:
    """Whether the word that ends here follows a dot, as in `example.org/path` but not `and/or`."""
    while at > 0 and _IN_WORD[data[at]]:
        at -= 1
    return at > 0 and bool(data[at] == ord("."))
