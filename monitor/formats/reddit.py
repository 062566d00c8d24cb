"""Reddit comments and submissions, as its API and the Pushshift dumps write them."""

from typing import Any

from msgspec import Struct

from monitor.formats.parsing import ShortId, read_count, read_time, unescape
from monitor.records import Post

SOURCE = "reddit"
_SITE = "https://www.reddit.com"
_PLACEHOLDERS = ("[deleted]", "[removed]")


class Thing(Struct, gc=False):
    id: ShortId
    created_utc: int | float | str
    body: str | None = None
    title: str | None = None
    selftext: str | None = None
    author: str | None = None
    permalink: str | None = None
    link_id: str | None = None
    score: Any = None

    def __post_init__(self) -> None:
        if self.body is None and self.title is None:
            raise ValueError("a Reddit post needs a body or a title")


def to_post(thing: Thing) -> Post:
    if thing.title is None:
        prefix, text = "t1_", thing.body or ""
    else:
        prefix, text = "t3_", thing.title
        if (rest := thing.selftext or thing.body) and rest not in _PLACEHOLDERS:
            text += "\n\n" + rest
    bare_id = thing.id.removeprefix(prefix)
    author = None if thing.author in _PLACEHOLDERS else thing.author
    created_at = read_time(thing.created_utc)
    post = Post(SOURCE, prefix + bare_id, unescape(text), created_at, author)
    post.url, post.likes, post.reply = (
        _link(thing, bare_id),
        read_count(thing.score),
        prefix == "t1_",
    )
    return post


def _link(thing: Thing, bare_id: str) -> str | None:
    """Older dumps have no permalink."""
    if thing.permalink:
        return _SITE + thing.permalink if thing.permalink.startswith("/") else thing.permalink
    if thing.title is not None:
        return f"{_SITE}/comments/{bare_id}/"
    if thing.link_id:
        return f"{_SITE}/comments/{thing.link_id.removeprefix('t3_')}/_/{bare_id}/"
    return None
