"""Names the language of a text that is not English, by its script or its commonest words."""

import re
import unicodedata
from collections import Counter
from functools import cache
from importlib.resources import files

from monitor.languages import ENGLISH
from monitor.matching.folding import fold
from monitor.matching.links import LINK, SIGN_OF_LINK

UNNAMED = "other"

# Scripts by their first word in Unicode's names, and the language that each most often is.
_SCRIPTS = {
    "ARABIC": "ar", "ARMENIAN": "hy", "BENGALI": "bn", "CJK": "zh", "CYRILLIC": "ru",
    "DEVANAGARI": "hi", "ETHIOPIC": "am", "GEORGIAN": "ka", "GREEK": "el", "GUJARATI": "gu",
    "GURMUKHI": "pa", "HANGUL": "ko", "HEBREW": "he", "KANNADA": "kn", "KHMER": "km", "LAO": "lo",
    "MALAYALAM": "ml", "MYANMAR": "my", "SINHALA": "si", "TAMIL": "ta", "TELUGU": "te",
    "THAI": "th",
}  # fmt: skip
_OTHER_LETTER = "[\u0370-\u1cff\u1f00-\u1fff\u3040-\u9fff\uac00-\ud7af]"
# Runs of two or more, since a lone foreign letter is more often part of a face: ¯\_(ツ)_/¯
_OTHER_SCRIPT = re.compile(f"{_OTHER_LETTER}{_OTHER_LETTER}+")  # searches faster than {2,}
_DENSE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")  # each of these says as much as two letters
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
_LATIN = re.compile("[a-z\u00df-\u024f\u1e00-\u1eff]")
_NOT_LATIN = re.compile("[\u0250-\u1dff\u1f00-\U0010ffff]+")
_NOT_PROSE = re.compile(r"^rt\b|\bhttp\b|[@#$][\w.-]+")
_WORD = re.compile(r"\b[^\W\d_]+\b")
_RARE_LETTER = re.compile("[\u00df-\u06ff\u1e00-\u1eff]")


def prose_of(text: str) -> str:
    """Folded, without links, handles and tags."""
    text = fold(text)
    return _NOT_PROSE.sub(" ", LINK.sub(" ", text) if SIGN_OF_LINK.search(text) else text)


def latin_words(prose: str) -> list[str]:
    """Each once, so that a chant proves no more than its word."""
    latin = prose if prose.isascii() else _NOT_LATIN.sub(" ", prose)
    return list(dict.fromkeys(_WORD.findall(latin)))


def by_script(prose: str) -> str | None:
    """None unless most of it is in a script other than the Latin."""
    if prose.isascii() or not (runs := _OTHER_SCRIPT.findall(prose)):
        return None
    letters = "".join(runs)
    if len(letters) + len(_DENSE.findall(letters)) <= len(_LATIN.findall(prose)):
        return None
    if _KANA.search(letters):
        return "ja"
    script = unicodedata.name(max(runs, key=len)[0], "?").split()[0]
    return by_words(runs, _SCRIPTS.get(script, UNNAMED))[0]


def by_words(words: list[str], usual: str = UNNAMED) -> tuple[str, int]:
    """Naive Bayes' choice, and its lead over English in bits. `usual` wins a tie."""
    weights, totals = _weights(), Counter({usual: 0})
    for sign in sorted(signs_of(words) & weights.keys()):
        for language, weight in weights[sign]:
            totals[language] += weight
    best = max(totals, key=totals.__getitem__)
    return best, totals[best] - totals[ENGLISH]


def signs_of(words: list[str]) -> set[str]:
    """The words, their endings, and those of their letters that English lacks."""
    endings = [f"-{word[-3:]}" for word in words if len(word) > 4]
    return {*words, *endings, *_RARE_LETTER.findall("".join(words))}


@cache
def _weights() -> dict[str, list[tuple[str, int]]]:
    table = files("monitor.models").joinpath("languages/words.tsv").read_text("utf-8")
    weights: dict[str, list[tuple[str, int]]] = {}
    for language, weight, *signs in map(str.split, table.splitlines()):
        for sign in signs:
            weights.setdefault(sign, []).append((language, int(weight)))
    return weights
