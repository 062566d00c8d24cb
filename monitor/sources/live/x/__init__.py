"""X's filtered stream. The position is a time, from which recent search fills a hole."""

import logging
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NoReturn

import requests

from monitor.conditions import State
from monitor.config import Watch, XSettings
from monitor.formats import x
from monitor.formats.parsing import Malformed
from monitor.records import Event, Outcome, Skipped
from monitor.sources.live import Backoff, Failure, Incurable, Interruption, Source, warn_of_stars
from monitor.sources.live.http import Refusal
from monitor.sources.live.x.api import Api
from monitor.sources.live.x.budget import Budget
from monitor.sources.live.x.catch_up import CatchUp
from monitor.sources.live.x.rules import RuleRefused, Rules, build_rules, filter_for, sync_rules

log = logging.getLogger(__name__)

EMPTY_AFTER = timedelta(seconds=1)  # a line that took this long to come was not lying in a buffer
CHECK_RULES_EVERY = timedelta(minutes=5)


class X(Source[XSettings]):
    section = XSettings
    token_variable = "X_BEARER_TOKEN"
    catches_up_by_keyword = True
    # X's own advice, and doubling waits for a stream that keeps closing: it allows 50 connections
    # in 15 minutes.
    steady = 60
    waits = Source.waits | {
        Failure.DROPPED: Backoff(0.25, 320),
        Failure.NETWORK: Backoff(0.25, 16, step=0.25),
        Failure.HTTP: Backoff(5, 320),
    }

    def __post_init__(self) -> None:
        self._api = Api(self.settings, self.read_token())
        self._has_named_cost = False
        self._accepted = self.watches
        self.check(self.watches)

    def check(self, watches: Sequence[Watch]) -> None:
        self._rules_for(watches)
        warn_of_stars("x", watches)

    def follow(self) -> None:
        limit = self.settings.max_posts_per_day
        if not self._has_named_cost:
            self._has_named_cost = True
            cost = limit * self.settings.price_per_post
            log.info("x: at most %s posts a day, which can cost $%s", f"{limit:,}", f"{cost:,.2f}")
        self._budget = Budget(self.saved.ledger, limit, self.link)
        self._budget.pause_if_spent()
        self._rule_ids = self._former_ids = set[str]()
        try:
            self._send_rules()
            self._api.open_stream(self._read)
        except Refusal as refusal:
            if refusal.status == 403:
                cure = "check in X's console that the app's plan has the filtered stream"
                raise Incurable(f"X denies access, {refusal}: {cure}") from None
            if refusal.status == 400:
                cure = "check the keywords and x.rule_filter"
                raise Incurable(f"X refused the request, {refusal}: {cure}") from None
            raise

    def _rules_for(self, watches: Sequence[Watch]) -> Rules:
        rule_filter = filter_for(self.saved.criteria[0], self.settings.rule_filter)
        return {watch.name: build_rules(watch, rule_filter) for watch in watches}

    def _send_rules(self) -> None:
        self._sent = watches = self.watches
        try:
            self._sync(watches)
            self._accepted = watches
        except (RuleRefused, Refusal) as error:
            if watches is self._accepted or (isinstance(error, Refusal) and error.status != 400):
                raise
            log.error("x: the new rules failed: %s; the old watches stay in force", error)
            self.turned_down = watches, self._accepted
            self._sync(self._accepted)

    def _sync(self, watches: Sequence[Watch]) -> None:
        self._rules, self._former_ids = self._rules_for(watches), self._rule_ids
        # Rules tagged for this database may be those of another monitor that shares it.
        shared = self.saved.is_shared(self.link.source)
        owner = f"sentiment-monitor:{self.saved.database_id}:"
        self._rule_ids = sync_rules(self._api, self._rules, owner, may_delete=not shared)

    def _read(self, response: requests.Response) -> NoReturn:
        link = self.link
        with link.interruptible(response.raw.shutdown):
            link.report(State.LIVE)
            connected = self._rules_seen = self._rules_asked = link.clock.now()
            timed = self._with_times(self._api.read_lines(response), connected)
            catch_up = CatchUp(self._api, self._budget, self._rules, link)
            while True:
                if self.watches is not self._sent:  # X applies new rules to the open stream
                    before = self._rules
                    self._send_rules()
                    # Between the old rule and the new, a changed watch had none.
                    asked = self._rules_for(self._sent)
                    link.hold(word for word in before if asked.get(word) != before[word])
                    catch_up = CatchUp(self._api, self._budget, self._rules, link)
                catch_up.search_if_due()
                self._budget.pause_if_spent()  # by a search
                self._check_rules()
                line, sent = next(timed)
                created = self._deliver(line) if line.strip() else None
                link.put([], max(sent, min(created or sent, link.clock.now())))

    def _with_times(
        self, lines: Iterator[bytes], reached: datetime
    ) -> Iterator[tuple[bytes, datetime]]:
        """Pairs each line with the time that the stream has surely reached.

        A keep-alive has no time of its own, and after a stall it may have lain long in a buffer.
        """
        while True:
            asked = self.link.clock.now()
            line = next(lines)
            now = self.link.clock.now()
            if now - asked < EMPTY_AFTER:  # short waits may be chance, so they count for little
                reached = min(now, reached + 2 * (now - asked))
            elif now - asked <= self.settings.idle_timeout:  # or else this process was suspended
                reached = now
            yield line, reached

    def _deliver(self, line: bytes) -> datetime | None:
        """Returns the time of the line's post, if it has one."""
        message: x.Message | None = None
        events: list[Event]
        try:
            message = x.parse(line)
            events = x.events(message)
        except Malformed as error:
            events = [error.skipped()]
        matched = {rule.id for rule in message.matching_rules} if message else set()
        if matched and matched.isdisjoint(self._rule_ids) and matched.isdisjoint(self._former_ids):
            events = [Skipped(Outcome.NOT_MATCHED)]  # another program's
        if line.lstrip().startswith(b"{"):  # anything else, such as a proxy's page, was no post
            self._budget.charge(message)
        self.link.put(events)
        self._budget.pause_if_spent()
        for notice in message.errors if message and not message.tweets else ():
            if reason := notice.get("disconnect_type"):
                raise Interruption(Failure.DROPPED, f"X ended the stream: {reason!s:.100}")
        return x.time_of(message.tweets[0].id) if message and message.tweets else None

    def _check_rules(self) -> None:
        """Many programs start by deleting every rule of the app, and the stream does not say so."""
        if (now := self.link.clock.now()) < self._rules_asked + CHECK_RULES_EVERY:
            return
        self._rules_asked = now
        try:
            held = {rule.id for rule in self._api.list_rules()}
        except Interruption:
            return
        if not self._rule_ids <= held:
            cause = "another program deleted this monitor's rule"
            for keyword in self.link.keywords:
                self.link.note_gap(keyword, self._rules_seen, now, cause)
            raise Interruption(Failure.DROPPED, cause)  # the next connection adds it again
        self._rules_seen = now
