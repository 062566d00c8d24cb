"""Asks for labels on random posts, from which reports correct the model."""

from numbers import Integral
from pathlib import Path
from typing import Any

from msgspec import Struct

from monitor.app.filters import Names, Time, make_filter
from monitor.app.keywords import named_keywords
from monitor.app.label import open_for_labels, save_labels
from monitor.config import load_settings
from monitor.errors import UsageError
from monitor.insight.drawing import draw
from monitor.store.database import Database
from monitor.store.read.lookup import Key
from monitor.store.read.queries import Filter
from monitor.store.read.sums import Range
from monitor.store.state.audits import read_drawn_texts, read_draws

COLUMNS = ("keyword", "source", "post_id", "text", "label")
MAX_SIZE = 100_000


class Question(Struct):
    """A drawn post, without the model's verdict."""

    keyword: str
    source: str
    post_id: str
    fingerprint: int
    text: str

    @property
    def key(self) -> Key:
        return Key(self.keyword, self.source, self.post_id, self.fingerprint)


class Answer(Struct):
    post: Question
    label: str


class Progress(Struct):
    labelled: int
    waiting: int


def audit(
    *,
    keywords: Names = None,
    size: int = 100,
    since: Time = None,
    until: Time = None,
    db: str | Path | None = None,
    config: str | Path | None = None,
) -> list[dict[str, Any]]:
    """The next `size` random posts of each keyword. Fill in their `label`, and call `label`."""
    wanted = make_filter(keywords, None, since, until)
    with open_for_labels(load_settings(config, db=db)) as database:
        posts = next_posts(database, wanted, size)
    return [{name: getattr(post, name, "") for name in COLUMNS} for post in posts]


def next_posts(database: Database, wanted: Filter, size: int) -> list[Question]:
    """For each keyword, those that are waiting for a label, and then new ones up to `size`.

    Of the filter, only the keywords and times apply. There are fewer if the sample is used up.
    """
    if not (isinstance(size, Integral) and 1 <= size <= MAX_SIZE):
        raise UsageError(f"--size cannot be {size!r}: give a whole number from 1 to {MAX_SIZE:,}")
    keywords = named_keywords(database, wanted.keywords)
    if not wanted.keywords and len(keywords) > 1:
        raise UsageError(f"name the keyword to audit, as in -k {keywords[0]}")
    posts = []
    for keyword in keywords:
        if (lacking := size - len(_waiting(database, keyword, wanted))) > 0:
            draw(database, keyword, wanted, int(lacking))
        posts += _waiting(database, keyword, wanted)[:size]
    return posts


def answer(database: Database, post: Question, label: str) -> None:
    """It counts as a random label only if the post was drawn."""
    save_labels(database, {post.key: label}, asked=True)


def undo(database: Database, keyword: str) -> Question | None:
    """Takes back the last answer, and gives its post, which is waiting again."""
    for last in last_answers(database, keyword, 1):
        save_labels(database, {last.post.key: None})
        return last.post
    return None


def last_answers(database: Database, keyword: str, limit: int) -> list[Answer]:
    """The latest first. A post that was pruned since has an empty text."""
    [keyword] = named_keywords(database, [keyword])
    texts = read_drawn_texts(database, keyword)
    draws = sorted(read_draws(database, keyword), key=lambda each: -(each.answered or 0))
    return [
        Answer(Question(*d.key, texts.get(d.key, "")), d.label) for d in draws[:limit] if d.label
    ]


def progress(database: Database, keyword: str) -> Progress:
    [keyword] = named_keywords(database, [keyword])
    labelled = sum(bool(each.label) for each in read_draws(database, keyword))
    return Progress(labelled, len(_waiting(database, keyword, Filter())))


def _waiting(database: Database, keyword: str, wanted: Filter) -> list[Question]:
    texts, span = read_drawn_texts(database, keyword), Range.of(wanted)
    return [
        Question(*each.key, texts[each.key])
        for each in read_draws(database, keyword)
        if not each.label and each.key in texts and span.holds(each.millis)
    ]
