"""The one reconnect policy. A source makes one connection at a time, and says why it ended."""

import logging
from collections import Counter
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NoReturn, Protocol

from msgspec import Struct

from monitor.errors import MonitorError
from monitor.sources.live.link import Link
from monitor.store.state.health import Condition, State

log = logging.getLogger(__name__)

LONGEST_RESET = timedelta(hours=24)  # a server that names a later time is not believed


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


class Backoff(Struct, frozen=True):
    """Seconds to wait: from `first`, rising by `step` or else doubling, up to `longest`."""

    first: float
    longest: float
    step: float = 0

    def after(self, failures: int) -> float:
        """`failures` came before this one."""
        rise = self.step * failures if self.step else self.first * (2 ** min(failures, 32) - 1)
        return float(min(self.first + rise, self.longest))


class Policy(Struct, frozen=True):
    """One service's waits. A connection that lasts `steady` seconds clears the count."""

    steady: float
    dropped: Backoff
    network: Backoff
    http: Backoff
    rate_limit: Backoff = Backoff(60, 900)

    def wait(self, failure: Failure, failures: int) -> float:
        match failure:
            case Failure.DROPPED:
                return self.dropped.after(failures - 1) if failures else 0.0
            case Failure.NETWORK:
                return self.network.after(failures)
            case Failure.HTTP:
                return self.http.after(failures)
        return self.rate_limit.after(failures)


class Source(Protocol):
    @property
    def policy(self) -> Policy: ...

    def follow(self, link: Link) -> NoReturn:
        """Connects once, resumes from the link's positions, and feeds it until interrupted."""


def keep_following(source: Source, link: Link) -> None:
    """Returns once the link is closed."""
    failures: Counter[Failure] = Counter()
    while not link.closed.is_set():
        began = link.clock.now()
        try:
            source.follow(link)
        except Interruption as interruption:
            if link.closed.is_set():
                return
            now, failure = link.clock.now(), interruption.failure
            worked = link.condition.state in (State.LIVE, State.CATCHING_UP)
            if worked and (now - began).total_seconds() >= source.policy.steady:
                failures.clear()
            resume = now + timedelta(seconds=source.policy.wait(failure, failures[failure]))
            if interruption.until and now < interruption.until <= now + LONGEST_RESET:
                resume = interruption.until
            failures[failure] += 1
            _announce(link, interruption, (resume - now).total_seconds())
        link.clock.wait_until(resume, link.closed)


def _announce(link: Link, interruption: Interruption, wait: float) -> None:
    state = State.DOWN if wait else State.CONNECTING
    if interruption.failure is Failure.BUDGET:
        state = State.CAPPED
        log.warning("%s: %s", link.source, interruption)
    else:
        when = f"in {wait:.3g} s" if wait < 1000 else f"in {wait / 60:.0f} min"
        log.warning("%s: %s; trying again %s", link.source, interruption, when if wait else "now")
    link.condition = Condition(state, str(interruption))
