"""Fills the hole before a connection by recent search, as far as the budget goes."""

import logging
from datetime import datetime, timedelta
from functools import partial

from monitor.formats import x
from monitor.sources.live import Failure, Interruption
from monitor.sources.live.http import Refusal
from monitor.sources.live.link import NEVER, Link
from monitor.sources.live.x.api import Api
from monitor.sources.live.x.budget import CAPPED, CAPPED_UNTIL, Budget
from monitor.sources.live.x.rules import Rules

log = logging.getLogger(__name__)

DELAY = timedelta(seconds=30)  # how long a post may take to reach the stream, or the search
WINDOW = timedelta(days=7, minutes=-5)
RETRY_AFTER = timedelta(minutes=1)
SMALLEST_PAGE, LARGEST_PAGE = 10, 100


class CatchUp:
    """Search trails the present, so it takes two rounds: one at once, and one after DELAY."""

    def __init__(self, api: Api, budget: Budget, rules: Rules, link: Link) -> None:
        self._api, self._budget, self._rules, self._link = api, budget, rules, link
        self._end = self._due = link.clock.now()  # the stream has whatever is later
        self._behind = []
        held = [keyword for keyword in link.held() if keyword in rules]
        if link.history:
            link.begin(self._end, held)
        for keyword in held:
            if capped := self._capped_until(keyword):
                link.miss(keyword, min(capped, self._end), CAPPED)
                link.save_cursor(keyword, CAPPED_UNTIL, min(capped, self._end).isoformat())
            link.miss(keyword, self._end - WINDOW, "further back than X's search reaches")
            if link.covered(keyword) and (capped or NEVER) < self._end:
                self._behind.append(keyword)
        link.begin(self._end, held)
        link.release(set(held).difference(self._behind))

    def search_if_due(self) -> None:
        """A keyword stays held, with its position before the hole, until that is filled."""
        now = self._link.clock.now()
        if self._behind and now >= self._due:
            self._due = self._end + DELAY
            try:
                for keyword in list(self._behind):
                    self._fill(keyword, now)
            except Interruption as interruption:
                self._due = min(max(interruption.until or now, now + RETRY_AFTER), now + WINDOW)
                log.warning("x: the search for missed posts will be tried again: %s", interruption)

    def _fill(self, keyword: str, now: datetime) -> None:
        link, last_round = self._link, now >= self._end + DELAY
        covered = link.covered(keyword) or self._end
        start = max(covered - DELAY, now - WINDOW, self._capped_until(keyword) or NEVER)
        if not last_round and start > now - DELAY:
            return
        end = self._end + timedelta(seconds=1) if last_round else None  # X takes whole seconds
        # Each keyword that still waits leaves the others their share.
        waiting = len(self._behind) - self._behind.index(keyword)
        share = max(self._budget.left_to_search() // waiting, SMALLEST_PAGE)
        try:
            values = self._rules[keyword]
            missed = max(self._search(value, start, end, share // len(values)) for value in values)
            cause = "catching up may take only a quarter of the daily limit on posts"
        except Refusal as refusal:
            if refusal.failure is Failure.RATE_LIMIT or refusal.status >= 500:
                raise
            missed, cause = self._end, f"X refused the search, {refusal}"
        link.miss(keyword, min(missed, self._end), cause)
        link.cover(keyword, self._end if last_round else now - DELAY)
        if last_round or missed >= self._end:
            self._behind.remove(keyword)
            link.release([keyword])

    def _search(self, query: str, start: datetime, end: datetime | None, share: int) -> datetime:
        """Newest first. Returns the time before which it could not afford to read, or NEVER."""
        page, reached = None, self._end
        share = max(share, SMALLEST_PAGE)
        while (size := min(share, self._budget.left_to_search(), LARGEST_PAGE)) >= SMALLEST_PAGE:
            fetch = partial(self._api.search, query, start, end, size, page)
            reply = self._budget.search(size, fetch)
            if reply.tweets:
                self._link.put(x.events(reply))
                reached = x.time_of(str(reply.tweets[-1].id)) or reached
            if not (page := reply.meta.next_token if reply.meta else None):
                return NEVER
            share -= max(len(reply.tweets), 1)
        return reached

    def _capped_until(self, keyword: str) -> datetime | None:
        saved = self._link.cursor(keyword, CAPPED_UNTIL)
        return datetime.fromisoformat(saved) if saved else None
