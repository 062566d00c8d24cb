"""The daily limit on billed posts. A post is charged before it is queued."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta

from monitor.formats import x
from monitor.sources.live.clock import Clock
from monitor.sources.live.http import Refusal
from monitor.store.spend import Spend, SpendLedger

SEARCH_SHARE = 0.25
POSTS_PER_USER = 2  # what an expanded user costs
REMEMBERED = 100_000  # ids; a repeat of one forgotten is counted again


class Budget:
    def __init__(self, ledger: SpendLedger, limit: int, clock: Clock) -> None:
        self._ledger, self.limit, self._clock = ledger, limit, clock
        self._billed: set[tuple[date, str]] = set()  # X bills a post once a day

    def renewal(self) -> datetime:
        return datetime.combine(self._today() + timedelta(days=1), time(), UTC)

    def is_spent(self) -> bool:
        return self._ledger.read(self._today()).posts >= self.limit

    def left_to_search(self) -> int:
        spend = self._ledger.read(self._today())
        return min(int(self.limit * SEARCH_SHARE) - spend.searched, self.limit - spend.posts)

    def charge(self, message: x.Message | None) -> bool:
        """Says whether the budget is now spent. An unreadable line, None, may have been a post."""
        cost = self._cost(message) if message else 1
        return cost > 0 and self._ledger.add(self._today(), Spend(cost)).posts >= self.limit

    @contextmanager
    def searching(self, size: int) -> Iterator[list[x.Message]]:
        """Charges a full page ahead, in case the reply never reaches us, then its true cost."""
        day, replies = self._today(), list[x.Message]()
        self._ledger.add(day, Spend(size, size))
        try:
            yield replies
        except Refusal:
            self._ledger.add(day, Spend(-size, -size))
            raise
        difference = sum(map(self._cost, replies)) - size
        self._ledger.add(day, Spend(difference, difference))

    def _cost(self, message: x.Message) -> int:
        extra = message.includes
        tweets = message.tweets
        unreadable = len(message.data) - len(tweets) if isinstance(message.data, list) else 0
        ids = [tweet.id for tweet in tweets]
        ids += [str(post.id) for post in extra.tweets + extra.posts] if extra else []
        if len(self._billed) > REMEMBERED:
            self._billed.clear()
        new = {(self._today(), post_id) for post_id in ids} - self._billed
        self._billed |= new
        return len(new) + unreadable + POSTS_PER_USER * len(extra.users if extra else ())

    def _today(self) -> date:
        return self._clock.now().date()
