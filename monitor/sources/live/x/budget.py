"""The daily limit on billed posts. A post is charged before it is queued."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta

from monitor.formats import x
from monitor.sources.live import Failure, Incurable, Interruption, Ledger
from monitor.sources.live.http import Refusal
from monitor.sources.live.link import Link

SEARCH_SHARE = 0.25
POSTS_PER_USER = 2  # what an expanded user costs
CAPPED_UNTIL = "capped until"  # the cursor that keeps a search out of a capped period
CAPPED = "the daily limit on posts was reached"


class Budget:
    """Lasts for one connection."""

    def __init__(self, ledger: Ledger, limit: int, link: Link) -> None:
        self._ledger, self._limit, self._link = ledger, limit, link
        # As of the last charge, whose day a stall may have left behind.
        self._day = self._today()
        self._spend = ledger.read(self._day)

    def pause_if_spent(self) -> None:
        if self._spend.posts < self._limit:
            return
        renewal = datetime.combine(self._day + timedelta(days=1), time(), UTC)
        self._link.begin(self._link.clock.now())
        for keyword in self._link.keywords:
            self._link.save_cursor(keyword, CAPPED_UNTIL, renewal.isoformat())
        cause = (
            f"{CAPPED} ({self._limit:,}), so it waits until 00:00 UTC; to go on, raise "
            "x.max_posts_per_day (MONITOR_X__MAX_POSTS_PER_DAY) and start again"
        )
        raise Interruption(Failure.BUDGET, cause, renewal)

    def left_to_search(self) -> int:
        spend = self._ledger.read(self._today())
        return min(int(self._limit * SEARCH_SHARE) - spend.searched, self._limit - spend.posts)

    def charge(self, message: x.Message | None) -> None:
        """An unreadable line, None, may have been a post."""
        ids, more = _bill(message) if message else ([], 1)
        if ids or more:
            self._day = self._today()
            self._spend = self._ledger.charge(self._day, ids, more, searched=False)

    def search(self, size: int, fetch: Callable[[], x.Message]) -> x.Message:
        """Charges a full page ahead, in case the reply never reaches us, then its true cost."""
        day = self._today()
        self._ledger.charge(day, (), size, searched=True)
        try:
            reply = fetch()
        except (Refusal, Incurable):  # a failed request is free
            self._ledger.charge(day, (), -size, searched=True)
            raise
        ids, more = _bill(reply)
        self._day, self._spend = day, self._ledger.charge(day, ids, more - size, searched=True)
        return reply

    def _today(self) -> date:
        return self._link.clock.now().date()


def _bill(message: x.Message) -> tuple[list[str], int]:
    """The ids of the message's posts, and what the rest of it costs."""
    ids, extra = [tweet.id for tweet in message.tweets], message.includes or x.Includes()
    unreadable = len(message.data) - len(ids) if isinstance(message.data, list) else 0
    ids += [str(post.id) for post in extra.tweets + extra.posts]
    return ids, unreadable + POSTS_PER_USER * len(extra.users)
