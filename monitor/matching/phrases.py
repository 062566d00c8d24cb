"""Finds a watch's phrases in a text, as whole words and outside links."""

import re
from bisect import bisect
from collections.abc import Sequence
from unicodedata import normalize

from monitor.config import Watch
from monitor.records import MASK

Span = tuple[int, int]

# Thai, Lao, Chinese, Japanese and Korean put no space around a borrowed name.
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
_IN_WORD = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
LINK = re.compile(
    r"(?:https?://|\bwww\.)\S+"
    r"|(?<![\w.@-])(?:[\w-]++\.)+(?:[a-z]{2,}/\S*|(?:com|org|net)\b(?!\.\w))"
)


def fold(text: str) -> str:
    """The form in which texts and phrases are compared."""
    return normalize("NFC", text).casefold().replace("’", "'")


class Phrases:
    """Any of several phrases. A space in one stands for any white space."""

    def __init__(self, phrases: Sequence[str]) -> None:
        longest_first = sorted(map(fold, phrases), key=len, reverse=True)
        self._scan = re.compile("|".join(map(_pattern, longest_first))).finditer

    def find(self, folded: str) -> list[Span]:
        spans, spaced = [], True
        for found in self._scan(folded):
            start, end = span = found.span()
            spans.append(span)
            if folded[start - 1 : start] not in " " or folded[end : end + 1] not in " ":
                spaced = False
        return spans if spaced else _outside_links(spans, folded)


class Rule:
    """One watch, ready to be tried on texts."""

    def __init__(self, watch: Watch) -> None:
        self.keyword = watch.name
        self._needed = [Phrases([phrase]) for phrase in watch.all]
        if watch.any:
            self._needed.insert(0, Phrases(watch.any))
        self._banned = Phrases(watch.none) if watch.none else None
        self._masks = watch.mask
        # No text matches unless it holds one of these.
        self.clues = {max(fold(phrase).split(), key=len) for phrase in watch.any or watch.all[:1]}

    def apply(self, text: str, folded: str) -> str | None:
        """The text as the model should read it, or None if it does not match."""
        spans: list[Span] = []
        for phrases in self._needed:
            if not (found := phrases.find(folded)):
                return None
            spans += found
        if self._banned and self._banned.find(folded):
            return None
        if not self._masks:
            return text
        text = normalize("NFC", text)
        if len(text) != len(folded):  # ß became ss, so the spans fit only the folded text
            text = folded
        pieces, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                pieces.append(text[done:start])
            if end > done:
                done = end
        pieces.append(text[done:])
        return MASK.join(pieces)


def _pattern(phrase: str) -> str:
    words = phrase.split()
    first, *rest = map(re.escape, words)
    # Looking behind only after the first word lets the search skip ahead to that word.
    before = f"(?<!{_IN_WORD}{first})" if re.match(_IN_WORD, words[0][0]) else ""
    after = f"(?!{_IN_WORD})" if re.match(_IN_WORD, words[-1][-1]) else ""
    return r"\s+".join([first + before, *rest]) + after


def _outside_links(spans: list[Span], folded: str) -> list[Span]:
    """A phrase that is a whole link, such as `booking.com`, still counts."""
    links = [link.span() for link in LINK.finditer(folded)]

    def is_piece(start: int, end: int) -> bool:
        nearest = bisect(links, (end,)) - 1
        if nearest < 0:
            return False
        link_start, link_end = links[nearest]
        return start < link_end and (start > link_start or end < link_end)

    return [span for span in spans if not is_piece(*span)]
