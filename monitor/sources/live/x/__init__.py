"""X's filtered stream. The position is a time, from which recent search fills a hole."""

import logging
import os
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import NoReturn

import requests

from monitor.config import Watch, XSettings
from monitor.formats import x
from monitor.formats.parsing import Malformed
from monitor.records import Event, Outcome, Skipped
from monitor.sources.live.clock import Clock
from monitor.sources.live.http import Refusal
from monitor.sources.live.link import NEVER, Link
from monitor.sources.live.retry import Backoff, Failure, Incurable, Interruption, Policy
from monitor.sources.live.x.api import Api
from monitor.sources.live.x.budget import Budget
from monitor.sources.live.x.catch_up import CAPPED, CAPPED_UNTIL, CatchUp
from monitor.sources.live.x.rules import RuleCheck, build_rules, sync_rules
from monitor.store.database import Database
from monitor.store.state.health import State, read_heartbeats, this_machine
from monitor.store.state.spend import SpendLedger

log = logging.getLogger(__name__)

EMPTY_AFTER = timedelta(seconds=1)  # a line that took this long to come was not lying in a buffer


class X:
    # X's own advice, and doubling waits for a stream that keeps closing: it allows 50 connections
    # in 15 minutes.
    policy = Policy(
        steady=60,
        dropped=Backoff(0.25, 320),
        network=Backoff(0.25, 16, step=0.25),
        http=Backoff(5, 320),
    )

    def __init__(
        self, settings: XSettings, watches: Sequence[Watch], token: str, database: Database
    ) -> None:
        self._settings, self._database = settings, database
        self._api = Api(settings, token)
        self._rules = build_rules(watches, settings.rule_filter)
        self._budget: Budget | None = None

    def follow(self, link: Link) -> NoReturn:
        budget = self._budget = self._budget or self._open_budget(link)
        if budget.is_spent():
            raise _cap(link, budget)
        owner = f"sentiment-monitor:{self._database.id}:"
        try:
            ids = sync_rules(self._api, self._rules, owner, may_delete=self._is_alone(link))
            self._api.stream(partial(self._read, link, budget, ids))
        except Refusal as refusal:
            if refusal.status == 403:
                cure = "check in X's console that the app's plan has the filtered stream"
                raise Incurable(f"X denies access, {refusal}: {cure}") from None
            if refusal.status == 400:
                cure = "check the keywords and x.rule_filter"
                raise Incurable(f"X refused the request, {refusal}: {cure}") from None
            raise

    def _open_budget(self, link: Link) -> Budget:
        limit = self._settings.max_posts_per_day
        cost = limit * self._settings.price_per_post
        log.info("x: at most %s posts a day, which can cost $%s", f"{limit:,}", f"{cost:,.2f}")
        return Budget(SpendLedger(self._database), limit, link.clock)

    def _is_alone(self, link: Link) -> bool:
        """Rules tagged for this database may be those of another monitor that shares it."""
        return not any(
            beat.source == link.source
            and (beat.machine, beat.pid) != (this_machine(), os.getpid())
            and beat.is_running(link.clock.now())
            for beat in read_heartbeats(self._database)
        )

    def _read(
        self,
        link: Link,
        budget: Budget,
        rule_ids: set[str],
        response: requests.Response,
        lines: Iterator[bytes],
    ) -> NoReturn:
        with link.interruptible(response.raw.shutdown):
            link.report(State.LIVE)
            timed = _with_times(lines, link.clock, link.clock.now(), self._settings.idle_timeout)
            catch_up = CatchUp(self._api, budget, self._rules, link)
            rule_check, reached = RuleCheck(self._api, rule_ids, link), NEVER
            while True:
                if catch_up.is_done():
                    link.put([], reached)
                if budget.spent:  # by a search
                    raise _cap(link, budget)
                rule_check.run_if_due()
                line, sent = next(timed)
                created = _deliver(link, budget, rule_ids, line) if line.strip() else None
                reached = max(sent, min(created or sent, link.clock.now()))


def _with_times(
    lines: Iterator[bytes], clock: Clock, connected: datetime, idle_timeout: timedelta
) -> Iterator[tuple[bytes, datetime]]:
    """Pairs each line with the time that the stream has surely reached.

    A keep-alive has no time of its own, and after a stall it may have lain long in a buffer.
    """
    reached = connected
    while True:
        asked = clock.now()
        line = next(lines)
        now = clock.now()
        if now - asked < EMPTY_AFTER:  # short waits may be chance, so they count for little
            reached = min(now, reached + 2 * (now - asked))
        elif now - asked <= idle_timeout:  # any longer, and this process was suspended
            reached = now
        yield line, reached


def _deliver(link: Link, budget: Budget, rule_ids: set[str], line: bytes) -> datetime | None:
    """Returns the time of the line's post, if it has one."""
    message: x.Message | None = None
    events: list[Event]
    try:
        message = x.parse(line)
        events = x.events(message)
    except Malformed as error:
        events = [error.skipped()]
    matched = {rule.id for rule in message.matching_rules} if message else set()
    if matched and rule_ids.isdisjoint(matched):
        events = [Skipped(Outcome.NOT_MATCHED)]  # another program's
    if line.lstrip().startswith(b"{"):  # anything else, such as a proxy's page, was no post
        budget.charge(message)
    link.put(events)
    if budget.spent:
        raise _cap(link, budget)
    for notice in message.errors if message and not message.tweets else ():
        if reason := notice.get("disconnect_type"):
            raise Interruption(Failure.DROPPED, f"X ended the stream: {reason!s:.100}")
    return x.time_of(message.tweets[0].id) if message and message.tweets else None


def _cap(link: Link, budget: Budget) -> Interruption:
    now = link.clock.now()
    link.begin(now)
    for keyword in link.keywords:
        link.save_cursor(keyword, CAPPED_UNTIL, budget.renewal().isoformat())
    cause = (
        f"{CAPPED} ({budget.limit:,}), so it waits until 00:00 UTC; to go on, raise "
        "x.max_posts_per_day (MONITOR_X__MAX_POSTS_PER_DAY) and start again"
    )
    return Interruption(Failure.BUDGET, cause, budget.renewal())
