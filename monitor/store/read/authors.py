"""Who is heard."""

import heapq
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from monitor.records import LABELS
from monitor.store.database import Database
from monitor.store.read.queries import Filter, find_rows

RANKINGS = ("reach", "followers", "posts")
_COLUMNS = (
    *("source", "author", "handle", "hidden", "post_id", "fingerprint"),
    *("sentiment", "likes", "reposts", "followers", "repost"),
)


class Author(Struct, gc=False):
    author: str  # the handle, where it is known
    source: str
    posts: int = 0
    reach: int = 0  # the likes and reposts of their own posts
    followers: int | None = None
    net: float = 0.0
    hidden: int = 0  # 1 if they ask not to be shown to people who are logged out


def top_authors(
    database: Database, wanted: Filter, limit: int, sort: str = "reach", among: int | None = None
) -> list[Author]:
    """`among` bounds the cost: only so many posts are read, by reach and then the newest."""
    found: dict[tuple[str, str], Author] = {}
    seen: set[int] = set()  # a post that names two keywords has two rows
    for row in find_rows(database, replace(wanted, counted=True), _COLUMNS, among, "reach"):
        source, name, handle, hidden, post_id, fingerprint, sentiment = row[:7]
        likes, reposts, followers, repost = row[7:11]
        if not name or (post := hash((source, post_id, fingerprint))) in seen:
            continue
        seen.add(post)
        author = found.get((source, name)) or found.setdefault((source, name), Author(name, source))
        author.author = handle or author.author
        author.posts += 1
        author.reach += 0 if repost else (likes or 0) + (reposts or 0)
        author.net += LABELS.index(sentiment) - 1
        author.hidden |= hidden
        if followers is not None:
            author.followers = max(followers, author.followers or 0)

    ranks = attrgetter(sort, *RANKINGS)
    top = heapq.nlargest(limit, found.values(), key=lambda one: [n or 0 for n in ranks(one)])
    return [replace(author, net=round(author.net / author.posts, 4)) for author in top]
