"""The contract that every live source keeps, Kafka too.

Source.follow ──► Link ──► Hub.batches
(one connection)  (bounded queue, positions, gaps)
"""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum, auto
from typing import ClassVar, Generic, NamedTuple, Protocol, TypeVar

from monitor.conditions import Spend
from monitor.config import Section, Watch
from monitor.errors import MonitorError, UsageError
from monitor.records import Checkpoint
from monitor.sources.live.link import Link

S = TypeVar("S", bound=Section)


class Failure(Enum):
    DROPPED = auto()  # a connection that had been accepted
    NETWORK = auto()
    HTTP = auto()
    RATE_LIMIT = auto()
    BUDGET = auto()


class Incurable(MonitorError):
    """Waiting cannot cure it, so the source stops. The others go on."""


class Interruption(Exception):
    """Waiting may cure it."""

    def __init__(self, failure: Failure, cause: str, until: datetime | None = None) -> None:
        super().__init__(cause)
        self.failure, self.until = failure, until


class Backoff(NamedTuple):
    """Seconds to wait: from `first`, rising by `step` or else doubling, up to `longest`."""

    first: float
    longest: float
    step: float = 0

    def after(self, failures: int) -> float:
        """`failures` came before this one."""
        rise = self.step * failures if self.step else self.first * (2 ** min(failures, 32) - 1)
        return float(min(self.first + rise, self.longest))


class Ledger(Protocol):
    def read(self, day: date) -> Spend: ...

    def charge(self, day: date, ids: Collection[str], more: int, searched: bool) -> Spend: ...


class Saved(NamedTuple):
    """What the monitors of one database share."""

    database_id: str
    criteria: tuple[str, float]  # the language and threshold under which posts are stored
    positions: Callable[[], Mapping[str, str]]  # as they are now; the link has those at the start
    is_shared: Callable[[str], bool]  # whether another monitor is following this source
    ledger: Ledger


@dataclass
class Source(Generic[S]):
    """Reads in a thread of its own."""

    section: ClassVar[type[Section]] = Section  # the type of `settings`
    token_variable: ClassVar[str] = ""
    batch_age: ClassVar[float] = 0.2  # seconds
    steady: ClassVar[float] = 10  # seconds; a connection that lasts this long resets the waits
    waits: ClassVar[dict[Failure, Backoff]] = {
        Failure.DROPPED: Backoff(0.5, 60),
        Failure.NETWORK: Backoff(0.5, 60),
        Failure.HTTP: Backoff(5, 300),
        Failure.RATE_LIMIT: Backoff(60, 900),
        Failure.BUDGET: Backoff(60, 900),
    }

    settings: S
    watches: Sequence[Watch]
    link: Link
    saved: Saved

    def __post_init__(self) -> None:
        """May check the settings, but connects nothing."""

    def follow(self) -> None:
        """Connects once, resumes from the link's positions, and feeds it until interrupted."""
        raise NotImplementedError

    def acknowledge(self, checkpoint: Checkpoint) -> None:
        """Hears of each commit, in order."""

    def close(self) -> None:
        """Runs after the last commit."""

    @classmethod
    def read_token(cls) -> str:
        variable = cls.token_variable
        token = os.environ.get(variable, "").strip().removeprefix("Bearer ")
        if variable and not token:
            name = cls.__name__.lower()
            raise UsageError(f"{name} needs a token: set {variable} (see docs/live.md)")
        if not re.fullmatch("[!-~]*", token):
            raise UsageError(f"{variable} holds a space or an odd character: copy the token again")
        return token
