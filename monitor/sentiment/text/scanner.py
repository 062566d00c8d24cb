"""The compiled loops that take a post from characters to features. `features` sizes their buffers.

A post becomes a line of tokens, such as `not ¬good 🙁`. A feature is one of them, or a pair.
Models rely on each feature that an earlier release found, so a change here may only add new names.
"""

import numpy as np

from monitor.matching.links import BARE_ENDINGS, ENDINGS
from monitor.sentiment.compiling import Array, kernel
from monitor.sentiment.text import spelling
from monitor.sentiment.text.spelling import (
    APOSTROPHE,
    AT,
    DIGIT,
    HASH,
    JOINER,
    KIND_SHIFT,
    LOWER,
    MASKED,
    SILENT,
    SPACE,
    STOP,
    SYMBOL,
    UPPER,
    as_number,
)

MAX_WORD = 40
NEGATION_REACH = 4  # words that a negator marks
PAIRING_REACH = 8  # words that it pairs with, as in `cant… enough`
MARGIN = 8  # blanks after a post, so that looking ahead needs no check

# Every line opens with these tokens, for features to pair with.
PREFACE = np.array([*map(ord, f" {spelling.OPENING} {spelling.KEYWORD} {spelling.UNDONE} ")])
_NONE, _OPENING, _KEYWORD, _UNDONE, _FIRST = range(5)

_BLANK = SPACE << KIND_SHIFT | ord(" ")
_NEGATED, _ONWARD = ord(spelling.NEGATED), ord(spelling.ONWARD)
_NEGATORS, _CONTRASTS, _UNDOERS, _BARE_ENDINGS, _ENDINGS = (
    np.array([as_number(word) for word in words])
    for words in (
        *map(str.split, (spelling.NEGATORS, spelling.CONTRASTS, spelling.UNDOERS)),
        BARE_ENDINGS,
        ENDINGS,
    )
)
_RETWEET, _WWW = as_number("rt"), as_number("www")
_SPACE, _DOT, _DASH, _COLON, _SLASH, _CLOSE, _T, _NEWLINE = map(ord, " .-:/)t\n")
_BASE, _JOINT = 0x2545F4914F6CDD1D, 0x1E3779B97F4A7C15  # odd, to hash with


@kernel
def _kind(glyph: int) -> int:
    return glyph >> KIND_SHIFT


@kernel
def _char(glyph: int) -> int:
    return glyph & 0xFFFFFF


@kernel
def _pack(word: int, char: int) -> int:
    """A word's last eight characters, a byte each. One past Latin-1 must not spill over."""
    return word << 8 | min(char, 0xFF)


@kernel
def _among(word: int, words: Array) -> bool:
    found = False
    for at in range(len(words)):
        found |= word == words[at]
    return found


@kernel
def _find(table: Array, key: int) -> int:
    """The value beside the key in a sorted table, or 0."""
    low, high = 0, len(table) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if table[middle, 0] < key else (low, middle)
    value: int = table[low, 1]
    return value if table[low, 0] == key else 0


@kernel
def _past_link(text: Array, start: int, end: int, word: int) -> int:
    """Where the link that opens with this word ends, or `start` if there is none."""
    after = _char(text[end])
    found = after == _COLON and _char(text[end + 1]) == _SLASH == _char(text[end + 2])
    at, dot, ending = end, 0, 0
    while not found and at < start + 64:
        char = _char(text[at])
        if _kind(text[at]) > DIGIT:
            if dot:
                sentence = _kind(text[dot + 1]) == UPPER and _kind(text[dot + 2]) == LOWER
                known = _among(ending, _ENDINGS) or (at - dot == 3 and not sentence)
                found = word == _WWW or _among(ending, _BARE_ENDINGS) or (known and char == _SLASH)
            if (char != _DOT and char != _DASH) or _kind(text[at + 1]) > DIGIT:
                break
            if char == _DOT and _kind(text[at + 1]) < DIGIT:
                dot, ending, char = at, 0, 0
        at, ending = at + 1, _pack(ending, char)
    if not found:
        return start
    while _kind(text[at]) != SPACE and (_kind(text[at]) != SYMBOL or _char(text[at]) < 0x80):
        at += 1
    return at


@kernel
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


@kernel
def _emoticon(text: Array, at: int, emoticons: Array) -> tuple[int, int]:
    """The emoji for the longest emoticon here and its length, or 0 and 1."""
    emoji, length, face = 0, 1, _char(text[at])
    if face == _CLOSE and at > 0 and _kind(text[at - 1]) != SPACE:
        return emoji, length
    for ahead in range(1, 4):
        if _kind(text[at + ahead]) == SPACE:
            break
        face = _pack(face, _char(text[at + ahead]))
        found = _find(emoticons, face) if _kind(text[at + ahead + 1]) > DIGIT else 0
        if found:
            emoji, length = found, ahead + 1
    return emoji, length


@kernel
def _unstretch(line: Array, start: int, end: int, doubles: Array) -> tuple[int, int]:
    """Cuts each run of three or more letters to its usual length. Gives the new end and word."""
    bare = 0
    for at in range(start, end):
        if at == start or line[at] != line[at - 1]:
            bare = _pack(bare, line[at])
    doubled = _find(doubles, bare)
    at, written, word = start, start, 0
    while at < end:
        char, run = line[at], 0
        while at < end and line[at] == char:
            at, run = at + 1, run + 1
        for _ in range(run if run < 3 or char <= 0x39 else 1 + (doubled & 1)):
            line[written] = char
            written, word = written + 1, _pack(word, char)
        doubled >>= 1
    return written, word


@kernel
def _mix(running: int, value: int, base: int = _BASE) -> int:
    """A step of a hash. It is unsigned, as the compiler assumes that no signed sum overflows."""
    return int(np.int64(np.uint64(running) * np.uint64(base) + np.uint64(value)))


@kernel
def _hash(line: Array, start: int, end: int) -> int:
    running = 1
    for at in range(start, end):
        running = _mix(running, line[at])
    return running


@kernel
def _note(pairs: Array, count: int, first: int, second: int, wanted: bool) -> int:
    pairs[2 * count], pairs[2 * count + 1] = first, second
    return count + wanted


@kernel
def scan(
    codes: Array, glyphs: Array, emoticons: Array, doubles: Array, text: Array, line: Array,
    hashes: Array, pairs: Array,
) -> tuple[int, int]:  # fmt: skip
    """Writes a post's tokens to `line` and `hashes`, and its features to `pairs`.

    A feature is the numbers of two tokens, of which the first is 0 for a token alone.
    It gives the length of the line and the number of features.
    """
    size = 0
    for at in range(len(codes)):
        glyph = glyphs[min(codes[at], len(glyphs) - 1)]
        text[size] = glyph
        size += _kind(glyph) != SILENT
    for at in range(MARGIN):
        text[size + at] = _BLANK
    for at in range(len(PREFACE)):
        line[at] = PREFACE[at]
    hashes[_NONE] = 0
    for mark in range(_OPENING, _FIRST):
        hashes[mark] = _hash(line, 2 * mark - 1, 2 * mark)

    at, end, count, token, previous = 0, len(PREFACE), 0, _FIRST, _NONE
    negator, distance = _NONE, PAIRING_REACH  # the last negator, and the words since
    in_hashtag, after_keyword = False, False
    while at < size:
        kind, start, negates = _kind(text[at]), end, False
        if kind <= DIGIT:
            first = at
            line[end] = _NEGATED
            end += distance < NEGATION_REACH
            letters, word, stretched = end, 0, False
            running = _BASE + _NEGATED if letters > start else 1
            while True:
                char = _char(text[at])
                line[end], running = char, _mix(running, char)
                end, at, word = end + 1, at + 1, _pack(word, char)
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
                running = _hash(line, start, end)
            if word == _RETWEET or end - letters > MAX_WORD:
                end = start
                continue
            negates = _among(word, _NEGATORS)
            if distance < PAIRING_REACH:
                if negates or _among(word, _CONTRASTS):
                    for place in range(letters, end):
                        line[start + place - letters] = line[place]
                    end, distance = end - (letters - start), PAIRING_REACH
                    running = _hash(line, start, end)
                else:
                    count = _note(pairs, count, negator, token, distance > 0)
                    negator = _UNDONE if _among(word, _UNDOERS) else negator
                    distance += 1
        elif kind in (AT, MASKED):
            if _kind(text[at + (kind == AT)]) == MASKED:
                count = _note(pairs, count, _NONE, _KEYWORD, True)
                count = _note(pairs, count, _OPENING, _KEYWORD, token == _FIRST)
                count = _note(pairs, count, previous, _KEYWORD, previous != _NONE)
                after_keyword = True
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
                distance = PAIRING_REACH
            if not symbol and kind == STOP:
                previous, after_keyword = _NONE, False
            if not symbol or line[end - 2] == symbol:
                continue
            line[end] = symbol
            end, running = end + 1, _BASE + symbol
        count = _note(pairs, count, _NONE, token, True)
        count = _note(pairs, count, previous, token, previous != _NONE)
        count = _note(pairs, count, _KEYWORD, token, after_keyword)
        line[end], hashes[token] = _SPACE, running
        previous, token, end, after_keyword = token, token + 1, end + 1, False
        if negates:  # it is written again as `not…`, to pair with the words further on
            for place in range(start, end - 1):
                line[end + place - start] = line[place]
            end += end - start + 1
            line[end - 2], line[end - 1] = _ONWARD, _SPACE
            hashes[token] = _mix(running, _ONWARD)
            negator, token, distance = token, token + 1, 0
    return end, count if token > _FIRST else 0


@kernel
def _key(first: int, second: int) -> int:
    """A feature's hash, from those of its tokens."""
    key = _mix(first, second, _JOINT)
    return _mix(key ^ key >> 32, 0)


@kernel
def hash_names(lines: Array, keys: Array) -> None:
    """The key of each feature in a text that has a line for each."""
    count, first, second = 0, 0, 1
    for at in range(len(lines)):
        if lines[at] == _NEWLINE:
            keys[count] = _key(first, second)
            count, first, second = count + 1, 0, 1
        elif lines[at] == _SPACE:
            first, second = _mix(first, second, _JOINT), 1
        else:
            second = _mix(second, lines[at])


@kernel
def hash_posts(
    codes: Array, glyphs: Array, emoticons: Array, doubles: Array, text: Array, line: Array,
    hashes: Array, pairs: Array, keys: Array, ends: Array,
) -> int:  # fmt: skip
    """Writes the keys of each post's features, and gives their number.

    `ends` comes with each post's length, and leaves with where its keys end.
    """
    start, total = 0, 0
    for post in range(len(ends)):
        end = start + ends[post]
        _, count = scan(codes[start:end], glyphs, emoticons, doubles, text, line, hashes, pairs)
        for at in range(count):
            keys[total + at] = _key(hashes[pairs[2 * at]], hashes[pairs[2 * at + 1]])
        start, total = end, total + count
        ends[post] = total
    return total
