"""Turns posts into terms: the words and pairs of words that could name a subject."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple
from unicodedata import normalize

from Stemmer import Stemmer

from monitor.config import ThemeSettings
from monitor.languages import ENGLISH
from monitor.matching.words import PhraseSets, plain
from monitor.store.read.samples import StoredPost

CHARACTERS_READ = 600  # of each post
SURE_SHARE = 0.1  # of a subject's mentions; with fewer, its looser words mean something else
_ACCENT = re.compile("[\u0300-\u036f]")
_WORDS = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))

Term = tuple[str, ...]  # the stem of a word, or of two that stand together


def find_subjects(posts: Sequence[StoredPost]) -> list[ThemeSettings]:
    """The listed subjects that these posts speak of, with the phrases in use, commonest first."""
    listed = {
        name: [[" ".join(phrase.split()) for phrase in part.split(",")] for part in parts]
        for name, parts in _WORDS["subjects"].items()
    }
    phrases = [phrase for sure, loose in listed.values() for phrase in sure + loose]
    texts = [post.text[:CHARACTERS_READ] for post in posts]
    counts = PhraseSets([[phrase] for phrase in phrases]).find(texts).sum(axis=0)
    used = dict(zip(phrases, counts.tolist(), strict=True))
    found = []
    for name, (sure, loose) in listed.items():
        surely, maybe = (sum(map(used.__getitem__, part)) for part in (sure, loose))
        meant = sure + loose if surely >= SURE_SHARE * (surely + maybe) else sure
        if surely:
            in_use = sorted(filter(used.get, meant), key=lambda phrase: -used[phrase])
            found.append(ThemeSettings(name, tuple(in_use)))
    return found


class Word(NamedTuple):
    stem: str
    vague: bool


class Reading:
    """The terms of some posts, and the ways that each term was spelt."""

    def __init__(self, posts: Sequence[StoredPost], keywords: Collection[str]) -> None:
        self.spellings: defaultdict[Term, Counter[str]] = defaultdict(Counter)
        codes = [post.language for post in posts]
        languages = {code: _Language(code, keywords) for code in set(codes)}
        texts = plain([post.text[:CHARACTERS_READ] for post in posts])
        self.terms = [
            frozenset(self._terms(text, languages[code]))
            for text, code in zip(texts, codes, strict=True)
        ]

    def as_theme(self, term: Term) -> ThemeSettings:
        spellings = tuple(spelt for spelt, _ in self.spellings[term].most_common())
        return ThemeSettings(spellings[0], spellings)

    def _terms(self, text: str, language: "_Language") -> Iterator[Term]:
        before, spelt_before = None, ""
        for spelt in text.split(" "):
            if word := language[spelt]:
                if not word.vague:
                    self.spellings[word.stem,][spelt] += 1
                    yield (word.stem,)
                if before:
                    self.spellings[before.stem, word.stem][f"{spelt_before} {spelt}"] += 1
                    yield before.stem, word.stem
            before, spelt_before = word, spelt


class _Language(dict[str, Word | None]):
    """Gives None for a word that says nothing of the subject. English turns up in any language."""

    def __init__(self, code: str, keywords: Collection[str]) -> None:
        self._english = Stemmer("en", maxCacheSize=0).stemWord
        self._stem, self._common = _stemmer(code), _common_stems(code)
        names = [text.replace("@", "").split() for text in plain([*keywords])]
        self._keywords = {word for name in names for word in name}
        self._names = "".join(f" {''.join(name)}" for name in names)
        self._long_names = tuple(name for name in self._names.split() if len(name) > 3)

    def __missing__(self, spelt: str) -> Word | None:
        self[spelt] = word = self._read(spelt)
        return word

    def _read(self, spelt: str) -> Word | None:
        stem, short = self._english(spelt), len(spelt.encode()) < 3 or len(spelt) < 2
        if short or spelt[0].isdigit() or "@" in spelt or spelt in self._keywords:
            return None
        if (own_stem := self._stem(spelt)) in self._common:
            return None
        if stem in _english_stems("filler") or stem in _english_stems("feeling"):
            return None
        # Of the keyword `@acmebank`, `acme` and `acmebanking` are names, and `bank` is half of one.
        if f" {spelt}" in self._names or spelt.startswith(self._long_names):
            return None
        in_name = len(stem) > 3 and stem in self._names
        return Word(own_stem, in_name or stem in _english_stems("vague"))


@lru_cache
def _english_stems(kind: str) -> frozenset[str]:
    return frozenset(Stemmer("en").stemWords(_WORDS[kind].split()))


def _stemmer(code: str) -> Callable[[str], str]:
    """Accents are dropped too, as many people leave them out."""
    stem = str
    with suppress(KeyError):  # Snowball covers some thirty languages
        stem = Stemmer(code, maxCacheSize=0).stemWord
    return lambda word: _ACCENT.sub("", normalize("NFD", stem(word)))


@lru_cache
def _common_stems(code: str) -> frozenset[str]:
    if code == ENGLISH:  # the library's list has subjects in it, such as `website` and `bill`
        return frozenset()
    from stopwordsiso import stopwords

    words = " ".join(plain([*stopwords(code), _WORDS["feeling_in"].get(code, "")])).split()
    return frozenset(map(_stemmer(code), words))
