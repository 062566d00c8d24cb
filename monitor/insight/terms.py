"""Why the mood is what it is: the words that set some posts apart, and posts that show them.

They come from a sample of stored posts, as dropped posts have no text. Of a filter, the keywords,
sources and times apply.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from math import log, sqrt
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from monitor.insight.periods import DAY
from monitor.store.database import Database
from monitor.store.read.queries import FIRST, Filter
from monitor.store.read.samples import StoredPost, read_posts, read_sample
from monitor.store.read.sums import read_extent

SAMPLE = 2000  # posts
CHARACTERS_READ = 1000  # of each post
LEAST_AUTHORS = 2
LEAST_Z = 1.0
LEAST_RISING_Z = 2.5  # higher, as in calm times the right answer is that nothing is rising

# English words too common to explain anything.
_COMMON = """
about after again all also always am amp an and another any anyone are aren't around as at away
back be because been before being both but by can can't cannot cant come could couldn't did didn't
do does doesn't doing don't done dont down each else even ever every for from get gets getting go
goes going gonna got had has hasn't have haven't having he he'd he'll her here hers him his how
i'd i'll i'm i've if im in into is isn't it it'll its just know let like made make makes many may
me might more most much must my myself no nor not now of off oh ok on once one only onto or other
our ours out over own really rt said same say says see she should shouldn't since so some still
such than that the their them then there these they they'll they're they've thing things think
this those though through to too under until up url us user very via want was wasn't way we we'll
we're we've well were weren't what when where which while who whom whose why will with won't
would wouldn't yes yet you you'd you'll you're you've your yours
"""
STOPWORDS = frozenset(_COMMON.split())
_NOT_WORDS = re.compile(r"https?://\S+|www\.\S+|@[\w.@-]+")
_WORD = re.compile(r"[^\W\d_]\w+(?:'\w+)?")


class Term(Struct, gc=False):
    term: str
    share: float  # of the posts in question, the share that use it
    usual: float  # the same for the posts that they were compared with


class Reasons(Struct):
    terms: list[Term]
    posts: list[StoredPost]


class Sides(Struct):
    negative: Reasons
    positive: Reasons


class _Read(NamedTuple):
    post: StoredPost
    words: frozenset[str]


def behind_sides(database: Database, wanted: Filter, terms: int = 8, posts: int = 3) -> Sides:
    """What sets the negative posts, and the positive ones, apart from the rest."""
    sample = _read(database, wanted)

    def side(label: str, sign: int) -> Reasons:
        ours = [item for item in sample if item.post.sentiment == label]
        others = [item for item in sample if item.post.sentiment != label]
        found = _distinctive(ours, others, LEAST_Z)[:terms]
        return Reasons(found, _examples(ours, found, sign, posts))

    return Sides(side("negative", -1), side("positive", 1))


def rising_terms(database: Database, wanted: Filter, terms: int = 8) -> list[Term]:
    """What is said more in the last quarter of the filter's posts' time than before it."""
    if not (extent := read_extent(database, wanted)):
        return []
    start, end = extent
    split = end - (end - start) / 4
    recent = _read(database, replace(wanted, since=max(split, wanted.start)))
    earlier = _read(database, replace(wanted, until=split))
    return _distinctive(recent, earlier, LEAST_RISING_Z)[:terms] if earlier else []


def behind_change(
    database: Database, wanted: Filter, negative: bool, terms: int = 5, posts: int = 3
) -> Reasons:
    """What is said more within the filter's times than in the day before them."""
    start = wanted.start
    recent = _read(database, wanted)
    day_before = replace(wanted, since=start - min(DAY, start - FIRST), until=start)
    found = _distinctive(recent, _read(database, day_before), LEAST_RISING_Z)[:terms]
    complaints = [item for item in recent if negative and item.post.sentiment == "negative"]
    return Reasons(found, _examples(complaints or recent, found, -negative, posts))


def _read(database: Database, wanted: Filter) -> list[_Read]:
    """One post for each wording and author, so that neither a spammer nor a copy counts twice."""
    sample = read_posts(database, read_sample(database, wanted, SAMPLE).ids)
    ignored = {name: STOPWORDS | _words(name) for name in {post.keyword for post in sample}}
    read = (_Read(post, _words(post.text) - ignored[post.keyword]) for post in sample)
    return list({(item.post.author or item.post.id, item.words): item for item in read}.values())


def _words(text: str) -> frozenset[str]:
    text = unicodedata.normalize("NFKC", text[:CHARACTERS_READ]).casefold().replace("’", "'")
    return frozenset(word.removesuffix("'s") for word in _WORD.findall(_NOT_WORDS.sub(" ", text)))


def _distinctive(ours: Sequence[_Read], others: Sequence[_Read], least: float) -> list[Term]:
    """Ranked by the log-likelihood ratio of the two rates, as a z-score."""
    here, there = _use(ours), _use(others)
    ranked = []
    for word, count in here.items():
        share, usual = count / len(ours), there[word] / max(len(others), 1)
        if count >= LEAST_AUTHORS and share > 1.5 * usual:
            both = (count + there[word]) / (len(ours) + len(others))
            fit = count * log(share / both) + (there[word] * log(usual / both) if usual else 0)
            z = sqrt(2 * max(fit, 0)) if others else sqrt(count)
            if z >= least:
                ranked.append((-z, word, Term(word, round(share, 4), round(usual, 4))))
    return [term for _, _, term in sorted(ranked)]


def _use(posts: Iterable[_Read]) -> Counter[str]:
    """How many authors use each word."""
    said: dict[str | int, set[str]] = {}
    for post, words in posts:
        said.setdefault(post.author or post.id, set()).update(words)
    return Counter(chain.from_iterable(said.values()))


def _examples(
    posts: Sequence[_Read], terms: Sequence[Term], sign: int, count: int
) -> list[StoredPost]:
    """Strongly worded posts by different authors, each with a term that none before it showed."""
    unshown, chosen = {term.term for term in terms}, list[StoredPost]()
    while posts and len(chosen) < count:
        best = max(posts, key=lambda p: (min(len(p.words & unshown), 2), sign * p.post.score))
        chosen.append(best.post)
        unshown -= best.words
        posts = [item for item in posts if not _alike(item, best)]
    return chosen


def _alike(one: _Read, other: _Read) -> bool:
    same_author = one.post.author is not None and one.post.author == other.post.author
    return same_author or 3 * len(one.words & other.words) >= 2 * len(one.words | other.words)
