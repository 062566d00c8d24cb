"""Finds themes: the term that most posts use, with those that keep it company; then the next."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.config import ThemeSettings
from monitor.insight.themes.vocabulary import CHARACTERS_READ, Reading, find_subjects
from monitor.matching.words import PhraseSets
from monitor.records import EVERYTHING
from monitor.store.read.samples import StoredPost

MOST = 20  # themes
CANDIDATES = 500  # terms
LEAST_AUTHORS = 3
COMPANIONS = 6
TOGETHER = 0.5  # a companion has at least this share of its posts in the theme,
LIFT = 2.5  # which is this many times what chance would give,
ENOUGH = 0.7  # or this share,
SURE = 4.0  # and this many standard deviations above chance
ALIKE = 0.5  # a term with this share of its posts in one theme starts no other
NESTED = 0.65  # the same for a listed subject, which is known to be a matter of its own
COLLECTED_BY = 0.6
NAMING = 0.4  # a pair names the theme if this share of the first term's posts use it

Flags = NDArray[np.bool_]


class _Candidate(NamedTuple):
    theme: ThemeSettings
    stems: frozenset[str]  # none for a subject, which is whole and joins no other


def find_themes(
    posts: Sequence[StoredPost],
    keywords: Collection[str],
    own: Sequence[ThemeSettings],
    limit: int = MOST,
) -> list[ThemeSettings]:
    """Those beyond the user's own, the same each time."""
    subjects = _beyond(find_subjects(posts), own)
    reading = Reading(posts, keywords)
    counts = Counter(chain.from_iterable(reading.terms))
    # With no keyword, a word in most posts is the one that the file was collected by.
    most = len(posts) * (COLLECTED_BY if EVERYTHING in keywords else 1)
    names = {stem for term, count in counts.items() if count > most for stem in term}
    usable = (term for term in counts if counts[term] >= LEAST_AUTHORS and names.isdisjoint(term))
    terms = sorted(usable, key=lambda term: (-counts[term], term))
    stems = {reading.as_theme(term): frozenset(term) for term in terms[:CANDIDATES]}
    themes = [*subjects, *_beyond([*stems], [*own, *subjects])]

    texts = [post.text[:CHARACTERS_READ] for post in posts]
    uses = PhraseSets([theme.phrases for theme in (*own, *themes)]).find(texts).T
    uses = _once_an_author(uses, posts)
    candidates = [_Candidate(theme, stems.get(theme, frozenset())) for theme in themes]
    return [*islice(_grow(candidates, uses[len(own) :], uses[: len(own)]), min(limit, MOST))]


def _beyond(themes: Sequence[ThemeSettings], taken: Sequence[ThemeSettings]) -> list[ThemeSettings]:
    """Those whose name and commonest phrase are not taken."""
    names = {theme.name.casefold() for theme in taken}
    phrases = PhraseSets([[phrase for theme in taken for phrase in theme.phrases]])
    clashes = phrases.find([theme.phrases[0] for theme in themes])[:, 0]
    return [theme for theme in compress(themes, ~clashes) if theme.name not in names]


def _once_an_author(uses: Flags, posts: Sequence[StoredPost]) -> Flags:
    """Leaves each author's first use of a term, so that one account makes no theme."""
    said: dict[str, Flags] = {}
    for post, its in zip(posts, uses.T, strict=True):
        if post.author:
            before = said.get(post.author, np.False_)
            said[post.author] = its | before
            its &= ~before
    return uses


def _grow(candidates: Sequence[_Candidate], uses: Flags, taken: Flags) -> Iterator[ThemeSettings]:
    """`uses` has the posts of each candidate, and `taken` those of each theme so far."""
    by_post, sizes = np.ascontiguousarray(uses.T), uses.sum(axis=1)

    def within(posts: Flags) -> NDArray[np.int64]:
        return np.asarray(by_post[posts].sum(axis=0))

    joiners = np.array([bool(candidate.stems) for candidate in candidates])
    alike = np.where(joiners, ALIKE, NESTED) * sizes
    starters, covered = sizes > 0, np.asarray(taken.any(axis=0))
    for members in taken:
        starters &= within(members) < alike
    uncovered = sizes - within(covered)
    while (gains := starters * uncovered).max(initial=0) >= LEAST_AUTHORS:
        first = int(gains.argmax())
        inside, chance = within(uses[first]), uses[first].mean()
        expected = chance * sizes
        surprise = (inside - expected) / np.sqrt(expected * (1 - chance) + 0.5)
        least = np.clip(LIFT * chance, TOGETHER, ENOUGH) * sizes
        group, members = [first], uses[first]
        for other in np.flatnonzero(joiners & (inside >= least) & (surprise >= SURE)).tolist():
            if len(group) <= COMPANIONS and (uses[other] & ~members).any():
                group.append(other)
                members = members | uses[other]
        joiners[group] = False
        starters &= within(members) < alike
        uncovered -= within(members & ~covered)
        covered |= members

        # `gift card` says more than `card`, where that is what many mean.
        pairs = (t for t in range(len(sizes)) if t != first and _holds(candidates, t, first))
        named = next((t for t in pairs if sizes[t] >= NAMING * sizes[first]), first)
        phrases = chain.from_iterable(candidates[t].theme.phrases for t in group)
        yield ThemeSettings(candidates[named].theme.name, tuple(dict.fromkeys(phrases)))


def _holds(candidates: Sequence[_Candidate], pair: int, word: int) -> bool:
    return frozenset() < candidates[word].stems <= candidates[pair].stems
