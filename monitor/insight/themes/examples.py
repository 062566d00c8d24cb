"""Picks posts to quote."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from monitor.matching.words import plain
from monitor.records import LABELS
from monitor.store.database import Database
from monitor.store.read.queries import Filter, Result
from monitor.store.read.samples import StoredPost, read_posts, read_sample
from monitor.store.write.reach import looked_up_since

READ = 400  # characters of each post
FAIR_LENGTH = 20  # words; a much shorter post explains little, and a longer one is about more


def typical_posts(database: Database, wanted: Filter) -> list[StoredPost]:
    """Examples of all that fit, whatever their theme."""
    posts = read_posts(database, read_sample(database, wanted, 2000).pick(200))
    shy = shy_authors(database, posts)
    return choose_examples([post for post in posts if post.author not in shy])


def shy_authors(database: Database, posts: Sequence[Result | StoredPost]) -> set[str | None]:
    """Those who ask not to be shown; and where profiles are looked up, those not yet known."""
    on_bluesky = [post for post in posts if post.source == "bluesky"]
    known = {post.author for post in on_bluesky if post.handle}
    if not known:  # they may be an archive's, or the look-ups may be behind
        since = looked_up_since(database)
        on_bluesky = [post for post in on_bluesky if since and (post.created_at or "") >= since]
    unknown = {post.author for post in on_bluesky} - known
    return unknown | {post.author for post in posts if post.hidden}


def choose_examples(posts: Sequence[StoredPost], count: int = 3) -> list[StoredPost]:
    """Typical of them all in mood and in words, by different authors, and no two alike."""
    if not posts:
        return []
    [(mood, _)] = Counter(post.sentiment for post in posts).most_common(1)
    words = [frozenset(text.split()) for text in plain([post.text[:READ] for post in posts])]
    used = Counter(chain.from_iterable(set(words)))

    def merit(item: tuple[StoredPost, frozenset[str]]) -> tuple[bool, float]:
        post, its = item
        shared = sum(used[word] ** 0.5 for word in sorted(its) if len(word) > 3)
        sureness = 1 - abs(post.score - (LABELS.index(mood) - 1)) / 2
        return post.sentiment == mood, sureness * shared / max(len(its), FAIR_LENGTH)

    chosen: list[tuple[StoredPost, frozenset[str]]] = []
    for post, its in sorted(zip(posts, words, strict=True), key=merit, reverse=True):
        if len(chosen) < count and not any(
            (post.author and post.author == other.author)
            or 2 * len(its & theirs) > len(its | theirs)
            for other, theirs in chosen
        ):
            chosen.append((post, its))
    return [post for post, _ in chosen]
