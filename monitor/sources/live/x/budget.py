"""The daily limit on billed posts. A post is charged before it is queued."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta

from monitor.formats import x
from monitor.sources.live import Incurable, Ledger
from monitor.sources.live.clock import Clock
from monitor.sources.live.http import Refusal

SEARCH_SHARE = 0.25
POSTS_PER_USER = 2  # what an expanded user costs


class Budget:
    def __init__(self, ledger: Ledger, limit: int, clock: Clock) -> None:
        self._ledger, self.limit, self._clock = ledger, limit, clock
        self._day = clock.now().date()
        self.spent = False  # as of the last look or charge

    def renewal(self) -> datetime:
        """The end of the day last looked at, which a stall may have left behind."""
        return datetime.combine(self._day + timedelta(days=1), time(), UTC)

    def look(self) -> None:
        self.spent = self._ledger.read(self._today()).posts >= self.limit

    def left_to_search(self) -> int:
        spend = self._ledger.read(self._today())
        return min(int(self.limit * SEARCH_SHARE) - spend.searched, self.limit - spend.posts)

    def charge(self, message: x.Message | None) -> None:
        """An unreadable line, None, may have been a post."""
        ids, more = _bill(message) if message else ([], 1)
        if ids or more:
            self._charge(self._today(), ids, more, searched=False)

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
        self._charge(day, ids, more - size, searched=True)
        return reply

    def _charge(self, day: date, ids: list[str], more: int, searched: bool) -> None:
        self.spent = self._ledger.charge(day, ids, more, searched).posts >= self.limit

    def _today(self) -> date:
        self._day = self._clock.now().date()
        return self._day


def _bill(message: x.Message) -> tuple[list[str], int]:
    """The ids of the message's posts, and what the rest of it costs."""
    ids, extra = [tweet.id for tweet in message.tweets], message.includes or x.Includes()
    unreadable = len(message.data) - len(ids) if isinstance(message.data, list) else 0
    ids += [str(post.id) for post in extra.tweets + extra.posts]
    return ids, unreadable + POSTS_PER_USER * len(extra.users)
