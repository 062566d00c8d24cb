"""The form in which texts and phrases are compared."""

import re
from unicodedata import normalize

# Scripts that put no space around a name: Thai, Lao, Tibetan, Burmese, Khmer, Chinese, Japanese
# and, before its particles, Korean.
UNSPACED = (
    "\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u3001-\u9fff\uac00-\ud7af\uf900-\ufaff\uff61-\uff9f"
    "\U00020000-\U0003ffff"
)
FOLDS_TO_ASCII = "’ßẞſﬀﬁﬂﬃﬄﬅﬆ\u212a\u037e\u1fef" + "".join(map(chr, range(0xFF01, 0xFF5F)))

_OTHER_WIDTH = re.compile("[\uff01-\uff9f][\uff9e\uff9f]?")  # ＡＮＡ, ｿﾆｰ
# Ordering a run of accents takes the square of its length, so a long text goes piece by piece.
_PIECE_LENGTH = 512
_PIECE = re.compile(rf".{{1,{_PIECE_LENGTH}}}[\W\u1160-\u11ff]{{0,32}}", re.DOTALL)


def compose(text: str) -> str:
    """Each letter as one character, of the usual width."""
    text = _OTHER_WIDTH.sub(lambda run: normalize("NFKC", run[0]), text)
    if len(text) <= _PIECE_LENGTH:
        return normalize("NFC", text)
    return "".join(normalize("NFC", piece) for piece in _PIECE.findall(text))


def fold(text: str) -> str:
    return text.lower() if text.isascii() else compose(text).casefold().replace("’", "'")
