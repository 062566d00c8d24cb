"""The records that pass between the layers, in the order that a post meets them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from msgspec import Struct

from monitor.languages import language_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

LABELS = ("negative", "neutral", "positive")
PLAIN_SOURCE = "file"  # the source of records that name no platform
EVERYTHING = "*"  # the keyword of posts replayed with no watch
MASK = "\x1a"  # ASCII's "substitute": it stands for the keyword, so that no mood is read into it
AND = " + "  # joins the names of the models of one judge


class Outcome(StrEnum):
    """Where a record went. Each record read has exactly one."""

    STORED = "stored"
    UNSURE = "unsure"
    DUPLICATE = "duplicate"
    NOT_MATCHED = "not matched"
    OTHER_LANGUAGE = "other language"
    EDIT = "edit"
    DELETION = "deletion"
    NOT_A_POST = "not a post"
    MALFORMED = "malformed"


def by_name(counts: Counter[Outcome]) -> dict[str, Any]:
    """As the Python API gives them: `read`, `stored`, `not_matched` and so on."""
    return {"read": counts.total()} | {outcome.name.lower(): counts[outcome] for outcome in Outcome}


class Post(Struct, array_like=True, tag=0, gc=False, omit_defaults=True):
    """One version of a post. Its strings hold no lone surrogate, and its time has a zone."""

    source: str
    post_id: str  # the same for every version
    text: str
    created_at: datetime | None = None
    author: str | None = None
    lang: str | None = None  # as declared, until matching tells that it is another
    url: str | None = None
    version: int = 0  # 0 for the original; a later edit has a higher number, below 2**63 - 1
    alias: str | None = None  # another id that a deletion may call it by
    likes: int | None = None  # these three are from 0 to 2**63 - 1
    reposts: int | None = None
    followers: int | None = None
    repost: bool = False
    reply: bool = False
    handle: str | None = None  # the author's name, where `author` is an id
    hidden: bool = False  # its author asks not to be shown to people who are logged out
    former: tuple[str, datetime | None] | None = None  # text and time, if 0.1.0 read them otherwise
    misfiled: str | None = None  # its text as one of X's, if 0.1.0 may have taken it for that


class Deletion(Struct, array_like=True, tag=1, gc=False):
    """Erases the post that has this id or alias."""

    source: str
    post_id: str


class AccountDeletion(Struct, array_like=True, tag=2, gc=False):
    """Erases every post whose id starts with the account's prefix, such as `at://did:plc:a/`."""

    source: str
    prefix: str


class Skipped(Struct, array_like=True, tag=3, gc=False):
    """A record that gives nothing to score. A malformed one says where it was, and why."""

    outcome: Outcome
    problem: str = ""


Event = Post | Deletion | AccountDeletion | Skipped


class Gap(Struct, frozen=True):
    """A period in which posts were missed. One with the same start extends the earlier one."""

    source: str
    start: datetime
    end: datetime
    cause: str
    keyword: str | None = None  # None for each of the monitor's watches


class Checkpoint(Struct):
    """What a source wants saved in the same transaction as a batch's rows."""

    feed: str  # whose counts the batch adds to: a live source's name, or "replay"
    positions: dict[str, str] = {}
    gaps: list[Gap] = []
    bytes_read: int = 0  # since the last batch, for the progress bar


class Batch(Struct):
    """What every source yields: events in feed order, closed on size or on age."""

    events: list[Event]
    checkpoint: Checkpoint


class Selection(Struct):
    """What matching leaves of a batch. The first four lists have one item per matched keyword."""

    places: list[int]  # the post's number in the feed
    posts: list[Post]
    keywords: list[str]
    texts: list[str]  # as the model should read them
    # Deletions and unmatched edits by place, each with its outcome if it finds nothing to edit.
    withdrawals: dict[int, tuple[Post | Deletion | AccountDeletion, Outcome]]
    outcomes: dict[Outcome, int]  # as far as matching can tell; the store settles the rest
    problems: list[str]
    checkpoint: Checkpoint
    characters: int = 0  # in `texts`
    skipped: list[tuple[Post, str]] = []  # matched that keyword, in a language not asked for
    unmatched: list[Post] = []  # only while dropped posts await matching under a new definition

    @property
    def languages(self) -> list[str]:
        return [language_of(post.lang) for post in self.posts]


class Verdicts(NamedTuple):
    """A model's word on a batch of texts, with one item per text."""

    labels: NDArray[np.int64]  # indexes into LABELS
    confidence: NDArray[np.float64]
    probabilities: NDArray[np.float64]  # calibrated, with a column for each of LABELS
    models: Sequence[str]  # the name of the model that decided

    @property
    def scores(self) -> NDArray[np.float64]:
        """P(positive) − P(negative), to the four places that are stored."""
        return (self.probabilities[:, 2] - self.probabilities[:, 0]).round(4)

    def reach(self, threshold: float) -> list[bool]:
        """Which are sure enough to be stored."""
        sure: list[bool] = (self.confidence >= threshold).tolist()
        return sure


class Judge(Protocol):
    """Anything that scores texts. A text's verdict never depends on the rest of its batch."""

    @property
    def name(self) -> str: ...

    def judge(self, texts: Sequence[str], languages: Sequence[str] = ()) -> Verdicts:
        """`languages` has a code for each text, or is empty if they are all English."""


def models_of(judge: Judge) -> list[str]:
    """The names that its verdicts can bear."""
    return judge.name.split(AND)


class Receipt(Struct):
    """Proof that a batch is committed, and what became of it."""

    outcomes: dict[Outcome, int]
    selection: Selection
    verdicts: Verdicts
