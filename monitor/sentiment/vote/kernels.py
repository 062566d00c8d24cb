"""The compiled loops that take a post from characters to a verdict, with the GIL released.

They share a file because Numba renews a cached function only when its own file changes.
They check no bounds: `features` sizes their buffers and `modelfile` checks their matrices.

A post's features are spans of one line, such as `not ¬good 🙁`: each token, and each pair.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from monitor.sentiment.text.spelling import (
    APOSTROPHE,
    AT,
    CONTRASTS,
    DIGIT,
    HASH,
    JOINER,
    KIND_SHIFT,
    LOWER,
    MASKED,
    NEGATED,
    NEGATORS,
    SILENT,
    SPACE,
    STOP,
    SYMBOL,
    UPPER,
    as_number,
)

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

MAX_WORD = 40
MAX_NAME = 127
NEGATION_REACH = 4  # words
MARGIN = 8  # blanks after a post, so that looking ahead needs no check

_BLANK = SPACE << KIND_SHIFT | ord(" ")
_NEGATED = ord(NEGATED)
_NEGATORS = np.array([as_number(word) for word in NEGATORS.split()])
_CONTRASTS = np.array([as_number(word) for word in CONTRASTS.split()])
_RETWEET, _WWW, _COM, _ORG, _NET = map(as_number, ("rt", "www", ".com", ".org", ".net"))
_SPACE, _DOT, _DASH, _COLON, _SLASH, _CLOSE, _T = map(ord, " .-:/)t")

_BASE = 0x2545F4914F6CDD1D
_POWERS = np.array([pow(_BASE, n, 2**64) for n in range(MAX_NAME + 2)], np.uint64).view(np.int64)
_ROW_BITS = 0xFFFFFF  # a slot holds a row's number, under the top of its name's hash
_MAX_PROBES = 500


def _kernel(function: Function) -> Function:
    # The kernels allocate nothing, so they can do without Numba's reference counts.
    jit = partial(numba.njit, nogil=True, error_model="numpy", forceinline=True, _nrt=False)
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # nowhere to keep a cache, so each process compiles its own
        return cast(Function, jit()(function))


def _prefetch_code(_typing: Any, array: Any, offset: Any) -> Any:
    """Starts to load the memory this many bytes into an array. Any offset is harmless."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = cgutils.pointer_add(builder, data, arguments[1], cgutils.voidptr_t)  # type: ignore[no-untyped-call]
        options = [cgutils.int32_t(n) for n in (0, 3, 1)]  # to read, to keep close, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(option.type for option in options)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")  # type: ignore[no-untyped-call]
        builder.call(hint, [address, *options])

    return numba.void(array, offset), emit


_prefetch = cast(Callable[[Array, int], None], intrinsic(_prefetch_code))


@_kernel
def _kind(glyph: int) -> int:
    return glyph >> KIND_SHIFT


@_kernel
def _char(glyph: int) -> int:
    return glyph & 0xFFFFFF


@_kernel
def _find(table: Array, key: int) -> int:
    """The value beside the key in a sorted table, or 0."""
    low, high = 0, len(table) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if table[middle, 0] < key else (low, middle)
    value: int = table[low, 1]
    return value if table[low, 0] == key else 0


@_kernel
def _past_link(text: Array, start: int, end: int, word: int) -> int:
    """Where the link that opens with this word ends, or `start` if there is none."""
    after = _char(text[end])
    found = after == _COLON and _char(text[end + 1]) == _SLASH == _char(text[end + 2])
    at, tail, dotted = end, 0, False
    while not found and at < start + 64:
        char = _char(text[at])
        if _kind(text[at]) > DIGIT:
            ending = tail & 0xFFFFFFFF
            found = dotted and (char == _SLASH or word == _WWW)
            found |= (ending == _COM) | (ending == _ORG) | (ending == _NET)
            if (char != _DOT and char != _DASH) or _kind(text[at + 1]) > DIGIT:
                break
            dotted |= char == _DOT and _kind(text[at + 1]) < DIGIT
        tail = tail << 8 | char
        at += 1
    if not found:
        return start
    while _kind(text[at]) != SPACE and (_kind(text[at]) != SYMBOL or _char(text[at]) < 0x80):
        at += 1
    return at


@_kernel
def _past_name(text: Array, at: int) -> int:
    """Where a handle such as `@al.bsky.social`, or the masked keyword, ends with any `'s`."""
    handle = _kind(text[at]) == AT
    while True:
        at += 1
        kind, char = _kind(text[at]), _char(text[at])
        joins = kind == APOSTROPHE or (handle and (kind == AT or char in (_DOT, _DASH)))
        joins &= _kind(text[at + 1]) <= DIGIT
        if not (joins or kind <= DIGIT or (handle and (kind == MASKED or char == 0x5F))):
            return at


@_kernel
def _emoticon(text: Array, at: int, emoticons: Array) -> tuple[int, int]:
    """The emoji for the longest emoticon here and its length, or 0 and 1."""
    emoji, length, face = 0, 1, _char(text[at])
    if face == _CLOSE and at > 0 and _kind(text[at - 1]) != SPACE:
        return emoji, length
    for ahead in range(1, 4):
        if _kind(text[at + ahead]) == SPACE:
            break
        face = face << 8 | _char(text[at + ahead])
        found = _find(emoticons, face) if _kind(text[at + ahead + 1]) > DIGIT else 0
        if found:
            emoji, length = found, ahead + 1
    return emoji, length


@_kernel
def _unstretch(line: Array, start: int, end: int, doubles: Array) -> tuple[int, int]:
    """Cuts each run of three or more letters to its usual length. Gives the new end and word."""
    bare = 0
    for at in range(start, end):
        if at == start or line[at] != line[at - 1]:
            bare = bare << 8 | line[at]
    doubled = _find(doubles, bare)
    at, written, word = start, start, 0
    while at < end:
        char, run = line[at], 0
        while at < end and line[at] == char:
            at, run = at + 1, run + 1
        for _ in range(run if run < 3 or char <= 0x39 else 1 + (doubled & 1)):
            line[written] = char
            written, word = written + 1, word << 8 | char
        doubled >>= 1
    return written, word


@_kernel
def scan(
    codes: Array, glyphs: Array, emoticons: Array, doubles: Array, text: Array, line: Array,
    spans: Array,
) -> tuple[int, int]:  # fmt: skip
    """Writes a post's tokens to `line` and its features to `spans`, and gives both lengths.

    For n code points, `text` needs n + MARGIN items, `line` 3n and `spans` 4n.
    """
    size = 0
    for at in range(len(codes)):
        glyph = glyphs[min(codes[at], len(glyphs) - 1)]
        text[size] = glyph
        size += _kind(glyph) != SILENT
    for at in range(MARGIN):
        text[size + at] = _BLANK

    at, end, count, previous, reach, in_hashtag = 0, 0, 0, -1, 0, False
    while at < size:
        kind, start = _kind(text[at]), end
        if kind <= DIGIT:
            first = at
            line[end] = _NEGATED
            end += reach > 0
            letters, word, stretched = end, 0, False
            while True:
                char = _char(text[at])
                line[end] = char
                end, at, word = end + 1, at + 1, word << 8 | char
                stretched |= (word ^ word >> 8) & 0xFFFF == 0
                kind = _kind(text[at])
                if kind > DIGIT:
                    if kind != APOSTROPHE or _kind(text[at + 1]) > UPPER:
                        break
                    at += _char(text[at + 1]) == _T  # so don't is dont, but he'll is not hell
                elif in_hashtag and kind == UPPER and _kind(text[at - 1]) == LOWER:
                    break
            if kind == SPACE:
                at, in_hashtag = at + 1, False
            elif kind > SPACE:
                past = _past_link(text, first, at, word)
                if past > first:
                    at, end = past, start
                    continue
            if stretched:
                end, word = _unstretch(line, letters, end, doubles)
            if word == _RETWEET or end - letters > MAX_WORD:
                end = start
                continue
            negates, contrasts = False, False
            for place in range(len(_NEGATORS)):
                negates |= word == _NEGATORS[place]
            for place in range(len(_CONTRASTS)):
                contrasts |= word == _CONTRASTS[place]
            if reach > 0 and (negates or contrasts):
                end -= 1
                for place in range(start, end):
                    line[place] = line[place + 1]
            reach = NEGATION_REACH if negates else 0 if contrasts else max(reach - 1, 0)
        elif kind in (AT, MASKED):
            at = _past_name(text, at)
            continue
        else:
            symbol, length = 0, 1
            if kind == SYMBOL:
                symbol = _char(text[at])
            elif kind in (JOINER, STOP):
                symbol, length = _emoticon(text, at, emoticons)
            at, in_hashtag = at + length, kind == HASH
            if symbol > 0 or kind == STOP:
                reach = 0
            if not symbol:
                previous = -1 if kind == STOP else previous
                continue
            if end > 0 and line[end - 2] == symbol:
                continue
            line[end] = symbol
            end += 1
        spans[count], spans[count + 1], spans[count + 2], spans[count + 3] = (
            start, end, previous, end,
        )  # fmt: skip
        count += 4 if previous >= 0 else 2
        line[end] = _SPACE
        previous, end = start, end + 1
    return end, count


@_kernel
def _hash(line: Array, spans: Array, sums: Array, keys: Array) -> None:
    """A polynomial hash, so that one pass over the line serves all of its spans."""
    sums[0] = total = 0
    for at in range(len(line)):
        sums[at + 1] = total = total * _BASE + line[at] + 1
    for place in range(len(spans) // 2):
        start, end = spans[2 * place], spans[2 * place + 1]
        key = sums[end] - sums[start] * _POWERS[min(end - start, MAX_NAME + 1)]
        keys[place] = (key ^ key >> 32) * _BASE


@_kernel
def _home(slots: Array, key: int) -> int:
    return key >> 36 & len(slots) - 1


@_kernel
def _slot(slots: Array, key: int) -> int:
    """The slot that holds the key, or else the free one where it would go."""
    at = _home(slots, key)
    for _ in range(_MAX_PROBES):
        if (slots[at] == 0) | ((slots[at] ^ key) & ~_ROW_BITS == 0):
            break
        at = at + 1 & len(slots) - 1
    return at


@_kernel
def index(line: Array, spans: Array, sums: Array, keys: Array, slots: Array) -> None:
    """Fills a hash table, whose size is a power of two, with the rows of these names."""
    _hash(line, spans, sums, keys)
    for row in range(len(keys)):
        slots[_slot(slots, keys[row])] = keys[row] & ~_ROW_BITS | row + 1


@_kernel
def weigh(
    line: Array, spans: Array, slots: Array, weights: Array, biases: Array, sums: Array,
    rows: Array, seen: Array, margins: Array,
) -> int:  # fmt: skip
    """Sums the weights of a post's known features, each once, and leaves them listed in `rows`.

    `sums` needs one more item than `line`, `rows` one per feature, `seen` a clear bit per row.
    """
    _hash(line, spans, sums, rows)
    for place in range(len(spans) // 2):
        _prefetch(slots, 8 * _home(slots, rows[place]))
    for place in range(len(spans) // 2):
        rows[place] = slots[_slot(slots, rows[place])] & _ROW_BITS
        width = weights.strides[0]
        for back in (width, width // 2, 1):
            _prefetch(weights, rows[place] * width - back)
    known = 0
    for place in range(len(spans) // 2):
        row = rows[place]
        rows[known] = row - 1
        known += (row > 0) & (seen[row >> 3] >> (row & 7) & 1 == 0)
        seen[row >> 3] |= 1 << (row & 7)
    seen[0] = 0
    length = np.sqrt(known + 1.0)
    for column in range(len(margins)):
        usual = biases[1, column] + biases[2, column] * length
        margins[column] = usual if known else biases[0, column]
    for place in range(known):
        row = rows[place]
        seen[row + 1 >> 3] = 0
        for column in range(len(margins)):
            margins[column] += weights[row, column]
    return known


@_kernel
def elect(tally: Array, scores: Array) -> int:
    """The most-voted label. The scores settle a tie."""
    best = 0
    for label in range(1, len(tally)):
        tied = tally[label] == tally[best]
        if tally[label] > tally[best] or (tied and scores[label] > scores[best]):
            best = label
    return best


@_kernel
def decide(
    margins: Array, known: int, calibration: Array, votes: Array, tally: Array, chances: Array
) -> int:
    """Fills in each voter's vote, their tally and the probabilities, and gives the winner."""
    for label in range(3):
        tally[label] = 0
    for voter in range(len(votes)):
        # Its margins are negative over neutral, negative over positive, neutral over positive.
        first, second, third = margins[3 * voter], margins[3 * voter + 1], margins[3 * voter + 2]
        votes[voter] = ((first < 0) & (third >= 0)) + 2 * ((second < 0) & (third < 0))
        tally[votes[voter]] += 1
    damping = 1 / np.sqrt(known + 1.0)
    for label in range(3):
        whole, damped = 0.0, 0.0
        for column in range(len(margins)):
            whole += margins[column] * calibration[label, column]
            damped += margins[column] * calibration[label, len(margins) + column]
        chances[label] = whole + damped * damping + calibration[label, -1]
    top, total = max(chances[0], chances[1], chances[2]), 0.0
    for label in range(3):
        chances[label] = np.exp(chances[label] - top)
        total += chances[label]
    for label in range(3):
        chances[label] /= total
    return elect(tally, chances)


@_kernel
def judge(
    codes: Array, lengths: Array, glyphs: Array, emoticons: Array, doubles: Array, text: Array,
    line: Array, spans: Array, slots: Array, weights: Array, biases: Array, sums: Array,
    rows: Array, seen: Array, margins: Array, calibration: Array, tally: Array, votes: Array,
    chances: Array, labels: Array, shares: Array,
) -> None:  # fmt: skip
    """Scans, weighs and decides each post in turn, so that a batch lets go of the GIL once."""
    start = 0
    for post in range(len(lengths)):
        end = start + lengths[post]
        size, count = scan(codes[start:end], glyphs, emoticons, doubles, text, line, spans)
        known = weigh(line[:size], spans[:count], slots, weights, biases, sums, rows, seen, margins)
        labels[post] = decide(margins, known, calibration, votes[post], tally, chances[post])
        shares[post] = tally[labels[post]] / votes.shape[1]
        start = end
