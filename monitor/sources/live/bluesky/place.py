"""Where a connection stands in Jetstream, and where another host would have to start.

An event's time is when its host saw it, and a host can lag. Posts' own times mean the same
everywhere, so a bookmark goes by those.
"""

import logging
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from statistics import median_low
from urllib.parse import urlsplit

from monitor.formats.bluesky import Frame
from monitor.records import Post
from monitor.sources.live.link import NEVER, Clock, Link
from monitor.times import EPOCH, to_text

log = logging.getLogger(__name__)

MICROSECOND = timedelta(microseconds=1)
SKEW = timedelta(minutes=2)  # between two clocks that are both right enough
SLOW_CLOCK = 500  # events in a row from the next 24 hours show that our clock is slow
DAY = timedelta(days=1)
MARGIN = timedelta(minutes=10)  # for posts that are written some time before they are sent
UNKNOWN_LAG = timedelta(hours=1)
FEW = 5  # posts, whose authors' clocks may all be wrong
BOOKMARK = "host"  # a cursor: the host that gave the position, and where any other should start


class Place:
    """Events come in order, but a stray may carry any time."""

    def __init__(self, clock: Clock, since: datetime, rewind: timedelta) -> None:
        self.since = since
        self.reached = self.latest = NEVER  # surely, and going by the last event alone
        self.lag = timedelta()
        self._clock, self.rewind = clock, rewind
        self._ahead = 0
        self._written = deque[datetime](maxlen=101)

    def follow(self, frame: Frame) -> bool:
        """Returns whether the frame's time is believed. No post stays dated in the future."""
        now, post = self._clock.now(), frame.event
        if type(post) is Post and post.created_at and post.created_at > now + SKEW:
            post.created_at = min(max(self.reached, self.since), now)
        moment = EPOCH + min(max(frame.time_us or 0, 0), 2**57) * MICROSECOND
        self._ahead = self._ahead + 1 if SKEW < moment - now < DAY else 0
        if self._ahead == SLOW_CLOCK:
            log.warning("bluesky: its events are ahead of this machine's clock: set the clock")
        if moment > now + SKEW and self._ahead < SLOW_CLOCK:
            return False
        moment = min(moment, now)
        if moment < max(self.reached, self.since) - self.rewind:
            return False
        # A leap counts once the next event bears it out. Until then, a rewind undoes it.
        sure = moment if self.latest is NEVER else min(moment, self.latest + self.rewind)
        self.reached, self.latest, self.lag = max(self.reached, sure), moment, now - moment
        if frame.written and frame.written > moment - DAY:
            self._written.append(min(frame.written, moment))
        return True

    def elsewhere(self) -> datetime:
        """A time before which no host has a post that is still unread."""
        if len(self._written) < FEW:
            return min([self.reached - UNKNOWN_LAG, *(time - MARGIN for time in self._written)])
        return median_low(self._written) - MARGIN

    def share(self, end: datetime) -> float:
        return (self.reached - self.since) / max(end - self.since, MICROSECOND)


class Bookmarks:
    def __init__(self, link: Link, hosts: Sequence[str]) -> None:
        self._link, self._hosts = link, hosts

    def last_host(self) -> str:
        names = {self._read(keyword)[0] for keyword in self._link.keywords}
        return next((host for host in self._hosts if _name(host) in names), self._hosts[0])

    def start_on(self, host: str, keyword: str) -> datetime:
        (name, elsewhere), start = self._read(keyword), self._link.start_of(keyword)
        if name:
            return start if name == _name(host) else min(start, datetime.fromisoformat(elsewhere))
        unknown = len(self._hosts) > 1 and self._link.covered(keyword)
        return start - UNKNOWN_LAG if unknown else start

    def take_on(self, host: str, starts: Mapping[str, datetime], place: Place) -> None:
        """At the first event, puts the keywords' positions on this host's clock.

        The feed is never quiet, so a late first event shows that the host moved our cursor.
        """
        link = self._link
        with link.lock:
            for keyword, start in starts.items():
                is_new = not link.covered(keyword)
                link.begin(place.reached, [keyword])
                if link.start_of(keyword) + place.rewind < place.reached:
                    link.miss(keyword, place.reached, "further back than Bluesky can replay")
                elif not is_new:
                    link.save_cursor(keyword, "", to_text(max(start, place.reached)))
            self.save(host, starts, place)

    def save(self, host: str, keywords: Iterable[str], place: Place) -> None:
        """A bookmark never moves back, or each change of host would lose more ground."""
        elsewhere = to_text(place.elsewhere())
        for keyword in keywords:
            latest = max(elsewhere, self._read(keyword)[1])
            self._link.save_cursor(keyword, BOOKMARK, f"{_name(host)} {latest}")

    def _read(self, keyword: str) -> tuple[str, str]:
        name, _, elsewhere = (self._link.cursor(keyword, BOOKMARK) or "").partition(" ")
        return name, elsewhere


def _name(host: str) -> str:
    return urlsplit(host).netloc.rpartition("@")[2].lower()
