"""A post as a transformer reads it, in training and at work alike."""

import re
import unicodedata
from itertools import product
from typing import TYPE_CHECKING

from monitor.matching.links import LETTER, REST_OF_LINK
from monitor.records import MASK

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MAX_TOKENS = 128
MAX_CHARACTERS = 16 * MAX_TOKENS
KEYWORD = "@user"  # what models of social text know as a name that carries no mood

_NOISE = re.compile(
    # links, and what data sets leave in their place
    rf"(?<!{LETTER})(?:(?:https?://|www\.){REST_OF_LINK}*+|http(?!{LETTER}))"
    # handles, with Bluesky's and Mastodon's domains
    rf"|(?<!{LETTER})@{LETTER}+(?:[.@-]{LETTER}+)*"
    r"|[\ufe0f\ud800-\udfff]",
    re.IGNORECASE,
)
_MASKED = re.compile(f"[@#$]?{MASK}")
_APOSTROPHE = re.compile("[\u2018\u2019\u02bc`\u00b4]")
_HASHTAG = re.compile(r"#\w+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+")
_STRETCH = re.compile(r"([^\W\d_])\1{2,}", re.IGNORECASE)
_MAX_STRETCHES = 4  # in one word; each doubles the spellings to try


class Reader:
    """Turns text into token ids, leaving out what must not sway a label."""

    def __init__(self, tokenizer: "Tokenizer") -> None:
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        tokenizer.encode_special_tokens = True  # "[SEP]" in a post is only text
        self._tokenizer = tokenizer

    def ids(self, text: str) -> tuple[int, ...]:
        text = _NOISE.sub(" ", _APOSTROPHE.sub("'", text))
        text = unicodedata.normalize("NFKC", " ".join(text.split())[:MAX_CHARACTERS])
        text = _HASHTAG.sub(lambda tag: _HUMP.sub(" ", tag[0]), _MASKED.sub(KEYWORD, text))
        if _STRETCH.search(text):
            text = _WORD.sub(lambda word: self._unstretch(word[0]), text)
        return tuple(self._tokenizer.encode(text).ids)

    def _unstretch(self, word: str) -> str:
        """Pick the spelling that the vocabulary knows best: "love", but "good"."""
        parts = _STRETCH.split(word, _MAX_STRETCHES)  # every other part is a stretched letter
        if len(parts) == 1:
            return word
        choices = [(part, part * 2) if i % 2 else (part,) for i, part in enumerate(parts)]
        return min(map("".join, product(*choices)), key=self._rarity)

    def _rarity(self, word: str) -> tuple[int, list[int]]:
        ids = self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
        return len(ids), ids  # vocabularies list their commoner words first
