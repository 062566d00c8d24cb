"""Finds a watch's phrases in a text, as whole words and outside links."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from monitor.config import Watch
from monitor.matching.links import LINK
from monitor.records import EVERYTHING, MASK

Span = tuple[int, int]

# Thai, Lao, Chinese, Japanese and Korean put no space around a borrowed name.
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
_IN_WORD = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
_SIGN_OF_LINK = re.compile(r"/|\.\w")  # far quicker to look for
FOLDS_TO_ASCII = "’ßẞſﬀﬁﬂﬃﬄﬅﬆ\u212a\u037e\u1fef"


def fold(text: str) -> str:
    """The form in which texts and phrases are compared."""
    return normalize("NFC", text).casefold().replace("’", "'")


class Phrases:
    """Any of several phrases. A space in one stands for any white space."""

    def __init__(self, phrases: Sequence[str]) -> None:
        longest_first = sorted(map(fold, phrases), key=len, reverse=True)
        self._search = re.compile("|".join(map(_pattern, longest_first))).search

    def find(self, folded: str) -> list[Span]:
        spans, end = [], 0
        while found := self._search(folded, end):
            _, end = span = found.span()
            spans.append(span)
        for start, end in spans:  # between spaces, it cannot be a piece of a link
            if folded[start - 1 : start] not in " " or folded[end : end + 1] not in " ":
                return _outside_links(spans, folded)
        return spans


class Rule:
    """One watch, ready to be tried on texts."""

    def __init__(self, watch: Watch) -> None:
        self.keyword = watch.name
        groups = [watch.any] * bool(watch.any) + [(phrase,) for phrase in watch.all]
        self._first, *self._others = map(Phrases, groups)
        self._banned = Phrases(watch.none) if watch.none else None
        self._masks = watch.mask
        # No text matches unless it holds one of these.
        self.clues = {max(fold(phrase).split(), key=len) for phrase in groups[0]}

    def apply(self, text: str) -> str | None:
        """The text as the model should read it, or None if it does not match."""
        folded = text.lower() if text.isascii() else fold(text)
        if not (spans := self._first.find(folded)):
            return None
        for phrases in self._others:
            if not (found := phrases.find(folded)):
                return None
            spans = sorted(spans + found)
        if self._banned and self._banned.find(folded):
            return None
        if not self._masks:
            return text
        if not text.isascii() and len(text := normalize("NFC", text)) != len(folded):
            text = folded  # ß became ss, so the spans fit only the folded text
        masked, done = "", 0
        for start, end in spans:
            if start >= done:
                masked += f"{text[done:start]}{MASK}"
            if end > done:
                done = end
        return masked + text[done:]


def mask_target(text: str, target: str | None) -> str:
    """A labelled post as the model would read it under a watch for `target`, if it names that."""
    return text if not target or target == EVERYTHING else _rule_for(target).apply(text) or text


@lru_cache(maxsize=4096)
def _rule_for(target: str) -> Rule:
    return Rule(Watch(target))


def _pattern(phrase: str) -> str:
    words = phrase.split()
    first, *rest = map(re.escape, words)
    # Looking behind only after the first word lets the search skip ahead to that word.
    before = f"(?<!{_IN_WORD}{first})" if re.match(_IN_WORD, words[0][0]) else ""
    after = f"(?!{_IN_WORD})" if re.match(_IN_WORD, words[-1][-1]) else ""
    return r"\s+".join([first + before, *rest]) + after


def _outside_links(spans: list[Span], folded: str) -> list[Span]:
    """A phrase that is a whole link, such as `booking.com`, still counts."""
    if not _SIGN_OF_LINK.search(folded):
        return spans
    links = [link.span() for link in LINK.finditer(folded)]

    def is_piece(start: int, end: int) -> bool:
        nearest = bisect(links, (end,)) - 1
        if nearest < 0:
            return False
        link_start, link_end = links[nearest]
        return start < link_end and (start > link_start or end < link_end)

    return [span for span in spans if not is_piece(*span)]
