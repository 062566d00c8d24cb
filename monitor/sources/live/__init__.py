"""The contract that every live source keeps, Kafka too.

Source.follow ──► Link ──► Hub.batches
(one connection)  (bounded queue, positions, gaps)
"""

import logging
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum, auto
from threading import Event, Thread
from typing import ClassVar, Generic, NamedTuple, Protocol, TypeVar

from monitor.conditions import Spend
from monitor.config import Section, Watch
from monitor.errors import MonitorError, UsageError
from monitor.matching import split_star
from monitor.records import Checkpoint
from monitor.sources.live.link import Link

log = logging.getLogger(__name__)

LONGEST_RESET = timedelta(hours=24)  # a server that names a later time is not believed
LOOK_EVERY = 0.05  # seconds between the rounds of a job that runs beside a connection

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

    def wait(self, now: datetime, usual: float) -> timedelta:
        """Until the time that the server named, or else the usual number of seconds."""
        if self.until and now < self.until <= now + LONGEST_RESET:
            return self.until - now
        return timedelta(seconds=usual)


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
    # If so, each keyword is held at each connection or when it is added, and `follow` releases it.
    catches_up_by_keyword: ClassVar[bool] = False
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
    watches: Sequence[Watch]  # replaced, along with the link's keywords, when they change
    link: Link
    saved: Saved
    # Watches that its server refused, and those that the hub is to go back to.
    turned_down: tuple[Sequence[Watch], Sequence[Watch]] | None = None

    def __post_init__(self) -> None:
        """May check the settings, but connects nothing."""

    def check(self, watches: Sequence[Watch]) -> None:
        """Raises UsageError if it could not follow these in place of its own."""

    def follow(self) -> None:
        """Connects once, resumes from the link's positions, and feeds it until interrupted."""
        raise NotImplementedError

    def acknowledge(self, checkpoint: Checkpoint) -> None:
        """Hears of each commit, in order."""

    def close(self) -> None:
        """Runs after the last commit."""

    @contextmanager
    def beside(self, job: Callable[[Event], None]) -> Iterator[None]:
        """Repeats the job in a thread until the block ends, which sets the event that it is given.

        An Interruption is waited out there, and the connection stays. Any other error ends both.
        """
        link, done, errors = self.link, Event(), list[Exception]()

        def repeat() -> None:
            failures = 0
            while not done.is_set():
                try:
                    job(done)
                    failures = 0
                    done.wait(LOOK_EVERY)
                except Interruption as error:
                    if not (done.is_set() or link.closed.is_set()):
                        now, usual = link.clock.now(), self.waits[error.failure].after(failures)
                        log.warning("%s: catching up has to wait: %s", link.source, error)
                        link.clock.wait_until(now + error.wait(now, usual), done)
                        failures += 1
                except Exception as error:
                    errors.append(error)
                    done.set()
                    link.hang_up()

        thread = Thread(target=repeat, name=f"{link.source} catch-up", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            link.hang_up()
            thread.join()
            if errors:
                raise errors[0]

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


def warn_of_stars(source: str, watches: Sequence[Watch]) -> None:
    """For a source whose server does the matching, and knows no wildcard."""
    for phrase in dict.fromkeys(phrase for watch in watches for phrase in watch.any + watch.all):
        stem, goes_on = split_star(phrase.strip())
        if goes_on:
            log.warning("%s has no wildcard: for %s it is asked for %s alone", source, phrase, stem)
