"""What a live source says of itself: its state, how far it has read, and what it has cost."""

from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

USUAL_LAG = timedelta(seconds=90)  # keep-alives and the delay of a search fit inside it


class State(StrEnum):
    CONNECTING = "connecting"
    CATCHING_UP = "catching up"
    LIVE = "live"
    CAPPED = "capped"  # waiting for the next day's budget
    DOWN = "down"  # and retrying
    FAILED = "failed"  # and waiting cannot cure it
    STOPPED = "stopped"  # on purpose
    DEAD = "dead"  # never written: the monitor ended without a word


class Condition(NamedTuple):
    state: State
    detail: str = ""


class Spend(NamedTuple):
    posts: int = 0
    searched: int = 0  # the part of `posts` that catching up took


def position_name(source: str, keyword: str, cursor: str = "") -> str:
    """With no `cursor`, the position is the time up to which every post is stored or in a gap."""
    return f"{source}{cursor and f'[{cursor}]'} {keyword}"
