"""The language rule: the model reads English."""

import re
from functools import lru_cache

from monitor.matching.links import LINK

_ENGLISH = {"en", "eng", "english"}
# Tags that name no language; the q-codes are X's for posts of only tags, handles or media.
_UNKNOWN = {"", "und", "zxx", "mul", "art", "qam", "qct", "qht", "qme", "qst"}
_UNKNOWN |= {"unknown", "undefined", "none", "null", "nan", "n/a", "-"}

# Runs of two or more, since a lone foreign letter is more often part of a face: ¯\_(ツ)_/¯
_OTHER_LETTER = "[\u0370-\u1cff\u1f00-\u1fff\u3040-\u9fff\uac00-\ud7af]"
_OTHER_SCRIPT = re.compile(f"{_OTHER_LETTER}{_OTHER_LETTER}+")  # searches faster than {2,}
_LATIN = re.compile("[a-z\u00c0-\u024f]")
_TAG = re.compile(r"^rt\b|[@#$][\w.-]+")


def is_english(lang: str | None, text: str) -> bool:
    """False for a post declared to be in another language, or plainly in another script."""
    if not _may_be_english(lang):
        return False
    if text.isascii() or not _OTHER_SCRIPT.search(text):
        return True
    prose = _TAG.sub(" ", LINK.sub(" ", text.lower()))
    return sum(map(len, _OTHER_SCRIPT.findall(prose))) <= len(_LATIN.findall(prose))


@lru_cache(maxsize=256)
def _may_be_english(lang: str | None) -> bool:
    tag = (lang or "").strip().lower()
    return tag in _UNKNOWN or re.split("[-_ ]", tag)[0] in _ENGLISH
