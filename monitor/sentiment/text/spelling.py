"""What the scanner knows of written English: characters, emoticons, negators, double letters."""

import unicodedata
from importlib.resources import files
from itertools import chain, groupby, product

import numpy as np
from numpy.typing import NDArray

from monitor.records import MASK

# A glyph is a character in its plainest form, with its kind in the top byte.
LOWER, UPPER, DIGIT, APOSTROPHE, SPACE, JOINER, STOP, SYMBOL, HASH, AT, MASKED, SILENT = range(12)
KIND_SHIFT = 24
NEGATED = "¬"  # starts the name of a word that follows a negator
# Marks, which only pair with a word. No character of a post is read as one.
OPENING, KEYWORD, ONWARD, UNDONE = "^", "@", "…", "¬"

NEGATORS = (
    "aint arent barely cannot cant couldnt didnt doesnt dont hadnt hardly hasnt havent isnt "
    "neither never no nobody none nor not nothing shouldnt wasnt werent without wont wouldnt"
)
CONTRASTS = "although because but cause except however only though unless until"
# What follows these is not denied: "no doubt good", "never fails to annoy", "can't say how glad".
UNDOERS = "cease ceases deny doubt fail failed fails how stop stops"

MOUTHS = {"🙂": ")]", "🙁": "([", "😀": "d", "😛": "p", "😕": "/\\", "😐": "|", "😘": "*"}
EMOTICONS = {
    eyes + nose + mouth: emoji
    for emoji, mouths in MOUTHS.items()
    for eyes, nose, mouth in product(":=", ("", "-"), mouths)
} | {
    **dict.fromkeys((";)", ";-)", ";d", ";p"), "😉"),
    **dict.fromkeys((":'(", ":'-(", ";(", ";_;"), "😢"),
    **dict.fromkeys(("(:", "(-:", ":')", ":o)", "^_^", "^^", "^.^"), "🙂"),
    **dict.fromkeys(("-_-", "-__-", "-.-", ">_<", ">.<"), "😑"),
    **dict.fromkeys(("<3", "<33", "<333"), "❤"),
    "):": "🙁",
    ">:(": "😠",
    "</3": "💔",
}

_KINDS = {
    APOSTROPHE: "'`´‘’ʼ′",
    JOINER: '-_/\\*^<>=&$~"“”«»‐‑' + NEGATED,
    SYMBOL: "!?%+",
    HASH: "#",
    AT: "@",
    MASKED: MASK,
    SILENT: "🏻🏼🏽🏾🏿♀♂",
}
_LETTER_RANGES = (0, 0x530), (0x1E00, 0x2190), (0xFE00, 0xFF60), (0x1D400, 0x1D800)
_EMOJI_RANGES = (0x2190, 0x2C00), (0x1F000, 0x1FB00)


def as_number(word: str) -> int:
    """Its last eight characters, a byte each, as the scanner packs them."""
    return int.from_bytes(word.encode()[-8:])


def glyph_table() -> NDArray[np.int32]:
    """The glyph of each code point. The last entry stands for all higher ones."""
    glyphs = np.arange(0x20000, dtype=np.int32)
    for start, end in _EMOJI_RANGES:
        glyphs[start:end] |= SYMBOL << KIND_SHIFT
    glyphs[0xD800:0xF900] = glyphs[0xFFF0:0x10000] = glyphs[-1] = SPACE << KIND_SHIFT | ord(" ")
    codes = [*chain.from_iterable(range(*ends) for ends in _LETTER_RANGES), *range(0x3000, 0x3003)]
    glyphs[codes] = [_glyph(chr(code)) for code in codes]
    for kind, characters in _KINDS.items():
        for character in characters:
            glyphs[ord(character)] = kind << KIND_SHIFT | ord(
                "'" if kind == APOSTROPHE else character
            )
    for code in codes:  # so that ！ and ‼ are read as !
        plain = glyphs[code] & 0xFFFFFF
        if code > 0x2000 and glyphs[code] >> KIND_SHIFT == STOP and plain < 0x80:
            glyphs[code] = glyphs[plain]
    return glyphs


def _glyph(character: str) -> int:
    plain = unicodedata.normalize("NFKD", character)[0]
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        kind = SILENT
    elif category[0] in "ZC":
        kind = SPACE
    elif category[0] == "L":
        kind = UPPER if plain.isupper() else LOWER
    else:
        kind = DIGIT if category == "Nd" else STOP
    return kind << KIND_SHIFT | ord(plain.lower()[0])


def emoticon_table() -> NDArray[np.int64]:
    """Sorted rows of an emoticon and the emoji that it is read as."""
    return np.array(sorted((as_number(face), ord(emoji)) for face, emoji in EMOTICONS.items()))


def doubles_table() -> NDArray[np.int64]:
    """Sorted rows of a word without its repeats, and a bit for each letter that is double.

    They tell that `gooood` is `good`, while `looove` is `love`.
    """
    doubles: dict[int, int] = {}
    for word in files(__package__).joinpath("doubled.txt").read_text("utf-8").split():
        runs = [(letter, len(list(run))) for letter, run in groupby(word)]
        key = as_number("".join(letter for letter, _ in runs))
        bits = sum(1 << place for place, (_, length) in enumerate(runs) if length > 1)
        doubles[key] = doubles.get(key, 0) | bits
    return np.array(sorted(doubles.items()))
