"""Finds a watch's phrases in a text, as whole words and outside links."""

import re
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache

from monitor.config import Watch
from monitor.matching.folding import UNSPACED, compose, fold
from monitor.matching.links import LINK, SIGN_OF_LINK
from monitor.records import EVERYTHING, MASK

Span = tuple[int, int]

_IN_WORD = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff])"
# Such classes take milliseconds to compile, so the phrases' own patterns hold none.
_inside_word = re.compile(
    rf"(?<={_IN_WORD}){_IN_WORD}|(?<=[\u0e01-\u0e2e])[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]"
).match  # a Thai vowel or tone mark is part of the letter under it
_rest_of_word = re.compile(f"{_IN_WORD}++").match


def split_star(phrase: str) -> tuple[str, bool]:
    r"""The phrase's own text, and whether its last word may go on, as in `acme*` but not `A\*`."""
    phrase = phrase.strip()
    if phrase.endswith(r"\*"):
        return f"{phrase[:-2]}*", False
    return (phrase[:-1], True) if re.search(r"[^\s*]\*$", phrase) else (phrase, False)


class Phrases:
    """Any of several phrases. A space in one stands for any white space."""

    def __init__(self, phrases: Sequence[str]) -> None:
        stems = [(fold(stem).split(), goes_on) for stem, goes_on in map(split_star, phrases)]
        stems.sort(key=lambda stem: (len(" ".join(stem[0])), stem[1]), reverse=True)
        # No text matches unless it holds one of these.
        self.clues = {max(words, key=len) for words, _ in stems}
        self._pattern = re.compile(
            "|".join(r"\s+".join(map(re.escape, words)) + "()" * star for words, star in stems)
        )

    def find(self, folded: str) -> list[Span]:
        spans, at, spaced = [], 0, True
        while found := self._pattern.search(folded, at):
            start, at = found.span()
            # Between spaces, it is a piece of neither a word nor a link.
            if folded[start - 1 : start] not in " " or folded[at : at + 1] not in " ":
                spaced = False
                if not (at := self._end_of_words(found, folded)):
                    at = start + 1
                    continue
            spans.append((start, at))
        return spans if spaced or not spans else _outside_links(spans, folded)

    def _end_of_words(self, found: re.Match[str], folded: str) -> int:
        """Where the longest phrase that starts there ends, if it is of whole words; else 0."""
        start, end = found.span()
        if _inside_word(folded, start):
            return 0
        if found.lastindex:  # its star
            return rest.end() if (rest := _rest_of_word(folded, end)) else end
        if not _inside_word(folded, end):
            return end
        shorter = self._pattern.match(folded, start, end - 1)
        return self._end_of_words(shorter, folded) if shorter else 0


class Rule:
    """One watch, ready to be tried on texts."""

    def __init__(self, watch: Watch) -> None:
        self.keyword = watch.name
        groups = [watch.any] * bool(watch.any) + [(phrase,) for phrase in watch.all]
        self._first, *self._others = map(Phrases, groups)
        self._banned = Phrases(watch.none) if watch.none else None
        self._masks = watch.mask
        self.clues = self._first.clues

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
        if not text.isascii() and len(text := compose(text)) != len(folded):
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


def _outside_links(spans: list[Span], folded: str) -> list[Span]:
    """A phrase that is a whole link, such as `booking.com`, still counts."""
    first, last = folded.rfind(" ", 0, spans[0][0]) + 1, folded.find(" ", spans[-1][1])
    if last < 0:
        last = len(folded)
    if not SIGN_OF_LINK.search(folded, first, last):
        return spans
    links = [link.span() for link in LINK.finditer(folded, first, last)]

    def is_piece(start: int, end: int) -> bool:
        nearest = bisect(links, (end,)) - 1
        if nearest < 0:
            return False
        link_start, link_end = links[nearest]
        return start < link_end and (start > link_start or end < link_end)

    return [span for span in spans if not is_piece(*span)]
