"""What a live source says of itself: its state, how far it has read, and what it has cost."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

USUAL_LAG = timedelta(seconds=90)  # keep-alives and the delay of a search fit inside it
HISTORY = "history"  # the name of the cursor that holds a keyword's History


class State(StrEnum):
    CONNECTING = "connecting"
    CATCHING_UP = "catching up"
    LIVE = "live"
    CAPPED = "capped"  # waiting for the next day's budget
    DOWN = "down"  # and retrying
    FAILED = "failed"  # and waiting cannot cure it
    STOPPED = "stopped"  # on purpose
    NOT_FOLLOWED = "not followed"  # its keywords were removed, which is no outage
    DEAD = "dead"  # never written: the monitor ended without a word


ENDED = (State.FAILED, State.STOPPED, State.NOT_FOLLOWED)


class Condition(NamedTuple):
    state: State
    detail: str = ""


class History(NamedTuple):
    """The time before a keyword was first followed, of which a source was asked for the posts."""

    start: datetime
    end: datetime

    @property
    def text(self) -> str:
        return "/".join(moment.isoformat(timespec="milliseconds") for moment in self)

    @classmethod
    def parse(cls, text: str | None) -> "History | None":
        return cls(*map(datetime.fromisoformat, text.split("/"))) if text else None


class Spend(NamedTuple):
    posts: int = 0
    searched: int = 0  # the part of `posts` that catching up took


def position_name(source: str, keyword: str, cursor: str = "") -> str:
    """With no `cursor`, the position is the time up to which every post is stored or in a gap."""
    return f"{source}{cursor and f'[{cursor}]'} {keyword}"
