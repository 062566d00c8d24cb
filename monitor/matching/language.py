"""Tells each post's language: by its tag, its script or its words. In doubt, it is English."""

import re
import unicodedata
from collections.abc import Sequence

from monitor.languages import ENGLISH, declared_language
from monitor.matching.links import LINK

# Runs of two or more, since a lone foreign letter is more often part of a face: ¯\_(ツ)_/¯
_OTHER_LETTER = "[\u0370-\u1cff\u1f00-\u1fff\u3040-\u9fff\uac00-\ud7af]"
_OTHER_SCRIPT = re.compile(f"{_OTHER_LETTER}{_OTHER_LETTER}+")  # searches faster than {2,}
_LATIN = re.compile("[a-z\u00c0-\u024f]")
_TAG = re.compile(r"^rt\b|[@#$][\w.-]+")
_SCRIPTS = {"HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "THAI": "th", "ARABIC": "ar"}


def tell_languages(texts: Sequence[str], tags: Sequence[str | None] = ()) -> list[str]:
    """A code for each text. `tags` are what the posts declare, if anything."""
    declared = map(declared_language, tags or [None] * len(texts))
    return [
        _by_script(text) if tag in (None, ENGLISH) else tag
        for text, tag in zip(texts, declared, strict=True)
    ]


def _by_script(text: str) -> str:
    if text.isascii() or not _OTHER_SCRIPT.search(text):
        return ENGLISH
    prose = _TAG.sub(" ", LINK.sub(" ", text.lower()))
    letters = "".join(_OTHER_SCRIPT.findall(prose))
    if len(letters) <= len(_LATIN.findall(prose)):
        return ENGLISH
    return _SCRIPTS.get(unicodedata.name(letters[-1], "?").split()[0], "other")
