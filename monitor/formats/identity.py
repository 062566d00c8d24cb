"""What a plain record is known by: its own id, else its link, else its content."""

import re
from collections.abc import Sequence
from typing import Any

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from monitor.formats.parsing import MAX_ID_BYTES, Malformed, checked_id
from monitor.records import PLAIN_SOURCE, Post
from monitor.times import is_missing

_LONGEST_LINK = MAX_ID_BYTES - 20
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+")
_PLATFORM_ID = re.compile(r"[1-9]\d{9,}$|at://|https?://|tag:|t[13]_")
_X_LINK = re.compile(r"https?://(?:\w+\.)?(?:twitter|x)\.com/[\w/]{1,30}/status(?:es)?/(\d{10,19})")


class Copies:
    """Counts equal posts in one file, in sorted runs of eight bytes a post."""

    def __init__(self) -> None:
        self.runs: list[Any] = []

    def before(self, hashes: list[int]) -> list[int]:
        """How often each has come so far."""
        import numpy as np

        order = (new := np.array(hashes, np.uint64)).argsort(kind="stable")
        run = new[order]
        counts = np.arange(len(run)) - run.searchsorted(run)
        for earlier in self.runs:
            counts += earlier.searchsorted(run, "right") - earlier.searchsorted(run)
        while self.runs and len(self.runs[-1]) <= 2 * len(run):
            run = np.concatenate([self.runs.pop(), run])
            run.sort(kind="stable")
        self.runs.append(run)
        new[order] = counts
        return list(new.tolist())


def exact_id(value: object) -> str | None:
    """None for an id that is missing, or that was rounded and so may be other posts' too."""
    if isinstance(value, str):
        value = value.strip()
        if value.endswith(".0") and value[:-2].isdigit():  # a column that passed through floats
            return value[:-2] if len(value) < 18 else None
        return None if is_missing(value) or _ROUNDED.fullmatch(value) else checked_id(value)
    if isinstance(value, float):
        return str(value).removesuffix(".0") if abs(value) < 2**53 else None
    if type(value) is int or value is None:
        return None if value is None else checked_id(str(value))
    raise Malformed(f"the id is neither a string nor a number: {str(value)[:40]}")


def name_by_link(post: Post) -> None:
    link = post.url or ""
    if post.source == "x" and (status := _X_LINK.match(link)):
        post.post_id = status[1]
    elif "/" in link and len(link.encode()) < _LONGEST_LINK:
        post.post_id = link if post.source == PLAIN_SOURCE else _with_content(link, post)


def name_by_content(posts: Sequence[Post], copies: Copies) -> None:
    """The time comes first, as ids that come in order are the quickest to store."""
    times = [max(post.created_at.timestamp(), 0) if post.created_at else 0 for post in posts]
    hashes = [
        xxh3_64_intdigest(f"{post.author or ''}\0{post.text}".encode(), int(time * 1000))
        for post, time in zip(posts, times, strict=True)
    ]
    for post, time, content, count in zip(posts, times, hashes, copies.before(hashes), strict=True):
        post.post_id = f"{int(time):010}-{content:016x}" + (f"-{count + 1}" if count else "")


def qualify(post: Post) -> None:
    """On a platform the id alone identifies a post, and the next file may count from 1 too."""
    if post.source != PLAIN_SOURCE and post.post_id and not _PLATFORM_ID.match(post.post_id):
        post.post_id = _with_content(post.post_id[:100], post)


def _with_content(name: str, post: Post) -> str:
    text = post.former[0] if post.former else post.text
    return f"{name}~{xxh3_64_hexdigest(f'{post.created_at} {text}'.encode())}"
