"""What posts are about. A theme is a set of phrases, and its posts are those that hold one.

Only stored posts have a say, as dropped and pruned ones have no text.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from math import sqrt

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from monitor.config import ThemeSettings
from monitor.insight.themes.examples import choose_examples, shy_authors
from monitor.insight.themes.finding import find_themes
from monitor.matching.words import PhraseSets
from monitor.store.database import Database
from monitor.store.read.queries import FIRST, Filter
from monitor.store.read.samples import Sample, StoredPost, read_posts, read_sample
from monitor.store.read.watches import read_watches

EXACT = 100_000  # stored posts; a range with more is sampled
SAMPLE = 30_000
EARLIER_SAMPLE = 5000
STUDIED = 3000  # posts in which themes are looked for
CONSIDERED = 100  # posts of each, as examples
LEAST_EARLIER = 20  # posts; fewer are nothing to compare with
RISING = 3.0  # standard errors; in calm times the right answer is that nothing is rising
_SIGNS = {"negative": -1, "neutral": 0, "positive": 1}


class Theme(Struct):
    theme: str
    phrases: tuple[str, ...]
    posts: int
    share: float  # of the posts that fit the filter
    net: float | None
    change: float | None  # in `share`, on the period before; None if there is nothing to go by
    rising: bool  # whether that is a rise beyond chance
    own: bool  # defined in the settings
    examples: list[StoredPost]


class Themes(Struct):
    """The largest first. A post can be in several."""

    themes: list[Theme]
    posts: int  # that fit the filter and have their text
    covered: float  # the share of them that is in some theme
    sampled: bool  # whether the counts are estimates


def read_themes(
    database: Database,
    wanted: Filter,
    own: Sequence[ThemeSettings] = (),
    limit: int = 8,
    earlier: Filter | None = None,
    size: int | None = None,
) -> Themes:
    """The user's own, and up to `limit` more. `earlier` is by default the period before.

    A `size` asks for a quick look: about so many stored posts, and no period before.
    """
    sample = read_sample(database, wanted, size or SAMPLE, size or EXACT)
    studied = read_posts(database, sample.pick(STUDIED))
    defined = [*own, *find_themes(studied, _names(database, sample), own, limit)]
    phrases = PhraseSets([theme.phrases for theme in defined])
    holds, total, weight = phrases.find(sample.texts), max(len(sample.ids), 1), sample.weight
    ids, signs = np.array(sample.ids), np.array([*map(_SIGNS.get, sample.sentiments)])

    earlier = None if size else earlier or period_before(wanted)
    held = phrases.find(read_sample(database, earlier, EARLIER_SAMPLE).texts if earlier else [])
    comparable = len(holds) > 0 and len(held) >= LEAST_EARLIER

    themes, shy = [], shy_authors(database, studied)
    for theme, now, then in zip(defined, holds.T, held.T, strict=True):
        count, share = int(now.sum()), float(now.sum()) / total
        members = read_posts(database, ids[now][:: count // CONSIDERED + 1].tolist())
        unquoted = shy | shy_authors(database, members)
        themes.append(
            Theme(
                theme.name,
                theme.phrases,
                round(count * weight),
                round(share, 4),
                round(float(signs[now].mean()), 4) if count else None,
                round(share - float(then.mean()), 4) if comparable else None,
                comparable and _rise(count, len(now), int(then.sum()), len(then)) >= RISING,
                theme in own,
                choose_examples([post for post in members if post.author not in unquoted]),
            )
        )
    themes.sort(key=lambda theme: (-theme.posts, theme.theme))
    covered = float(holds.any(axis=1).sum()) / total
    return Themes(themes, round(len(holds) * weight), round(covered, 4), weight != 1)


def define_themes(
    database: Database, wanted: Filter, own: Sequence[ThemeSettings] = ()
) -> list[ThemeSettings]:
    """Every theme that `read_themes` can find, with no counts."""
    sample = read_sample(database, wanted, SAMPLE, EXACT)
    return find_themes(read_posts(database, sample.pick(STUDIED)), _names(database, sample), own)


def period_before(wanted: Filter) -> Filter | None:
    """As long as the filter's range, and ending where that starts."""
    if not wanted.since or wanted.since == FIRST:
        return None
    length = (wanted.until or datetime.now(UTC)) - wanted.since
    if length <= timedelta(0):
        return None
    start = wanted.since - min(length, wanted.since - FIRST)
    return replace(wanted, since=start, until=wanted.since)


def _names(database: Database, sample: Sample) -> set[str]:
    """The keywords, and the phrases that they are matched by."""
    names = set(sample.keywords)
    for keyword, definitions in read_watches(database).items():
        if keyword in sample.keywords and (watch := definitions[-1].watch):
            names.update(watch.any, watch.all)
    return names


def _rise(count: int, among: int, earlier_count: int, earlier_among: int) -> float:
    """The difference of two shares, in standard errors."""
    both = (count + earlier_count) / (among + earlier_among)
    error = sqrt(both * (1 - both) * (1 / among + 1 / earlier_among))
    return (count / among - earlier_count / earlier_among) / error if error else 0.0
