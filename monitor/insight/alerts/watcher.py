"""Looks for alerts beside a running monitor, in threads that nothing else waits for."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from threading import Event, Thread

from msgspec.structs import replace

from monitor.conditions import History
from monitor.config import AlertSettings, ThemeSettings
from monitor.errors import MonitorError
from monitor.insight.alerts.detection import find_incidents
from monitor.insight.alerts.evidence import LEAST_AUTHORS
from monitor.insight.alerts.wording import headline
from monitor.insight.health import Cover, read_covers
from monitor.store.database import Database
from monitor.store.read.activity import (
    Stretch,
    from_minute,
    read_activity,
    read_redefinitions,
    to_minute,
)
from monitor.store.read.queries import FIRST, Filter
from monitor.store.read.sums import read_extents
from monitor.store.state.alerts import (
    QUIET,
    Alert,
    Check,
    count_replayed,
    read_alerts,
    read_checks,
    save_alerts,
)

log = logging.getLogger(__name__)

PAUSE = 3.0  # seconds between rounds
IDLE_SHARE = 20  # or this many times as long as the last round took
LAST_ROUND = 5.0  # seconds that a stopping monitor waits; what is left is done on the next start
LATE = 60  # minutes for which a window is looked at again, as posts may arrive out of order
BACKLOG = 12 * 60  # minutes of unchecked posts that a killed monitor can have left behind
WARM_UP = 150  # minutes


@contextmanager
def alerting(
    database: Database,
    settings: AlertSettings,
    keywords: Sequence[str],
    sources: Sequence[str] = (),
    themes: Sequence[ThemeSettings] = (),
) -> Iterator[None]:
    """Enter it before the first post is stored, and leave it after the last.

    With no `sources`, it watches the posts of every platform.
    """
    if not settings.enabled:
        yield
        return
    senders = []
    if settings.urls:
        from monitor.insight.alerts import sending  # Apprise is slow to load

        senders = [
            sending.Sender(database, to, themes) for to in sending.parse_addresses(settings.urls)
        ]
    lookout = Lookout(database, keywords, [sender.key for sender in senders], sources)
    looking, posting = _Rounds([lookout.check]), _Rounds([sender.send_due for sender in senders])
    try:
        yield
    finally:
        deadline = time.monotonic() + LAST_ROUND
        looking.finish(deadline)
        posting.finish(deadline)


class Lookout:
    """Stores and queues the alerts for posts that have come since the last check.

    Replayed posts are history, not news. Rows do not say who wrote them, so it goes by the count
    of replayed posts: where that has moved, it passes over what a replay may have written. A new
    keyword's history is searched once it is whole, and its alerts are stored but not sent.
    """

    def __init__(
        self,
        database: Database,
        keywords: Sequence[str],
        addresses: Sequence[str] = (),
        sources: Sequence[str] = (),
    ) -> None:
        self._database, self._addresses = database, addresses
        self._wanted = Filter(keywords=keywords, sources=sources)
        self._replayed = count_replayed(database)
        checked, history = read_checks(database), {}
        for names, end in self._followed(to_minute(datetime.now(UTC))).items():
            last = checked.get(names, Check(end, self._replayed))
            start = max(last.minute, end - BACKLOG) if last.replayed == self._replayed else end
            history[names] = Check(start, self._replayed)
        if history:
            save_alerts(database, [], checked=history)

    def check(self, now: datetime | None = None) -> None:
        minute = to_minute(now or datetime.now(UTC))
        replayed = count_replayed(self._database)
        checked = {names: check.minute for names, check in read_checks(self._database).items()}
        ends = self._followed(minute)
        covers = read_covers(self._database, ends)  # second, so it knows of each post's history
        # A source that is catching up has yet to fill in the minutes before its newest post.
        filled = {names: to_minute(cover.up_to) for names, cover in covers.items() if cover.up_to}
        stretches = [
            Stretch(
                *names, self._start(names, checked.get(names), cover.history, minute), ends[names]
            )
            for names, cover in covers.items()
            if not cover.is_reading_history
        ]
        if not stretches:
            self._replayed = replayed
            return
        since = max(from_minute(min(stretch.start for stretch in stretches)), FIRST + QUIET) - QUIET
        known = read_alerts(self._database, Filter(since=since))
        found = find_incidents(self._database, stretches, known)
        # Counted again, as a replay may have added to the posts just read.
        replaying, moved = count_replayed(self._database) != self._replayed, {}
        for keyword, source, start, end in stretches:
            reached = min(filled.get((keyword, source), minute), minute)
            settled = max(start, min(end, filled.get((keyword, source), end)) - LATE)
            if replaying:  # which also ends a wait for history
                settled = max(settled, reached - LATE) if start <= minute else reached - LATE
                found = [
                    alert
                    for alert in found
                    if (alert.keyword, alert.source) != (keyword, source)
                    or to_minute(alert.ended_at) > settled
                ]
            if settled != checked.get((keyword, source)):
                moved[keyword, source] = Check(settled, replayed)
        past = [alert for alert in found if _is_history(alert, covers)]
        for alert in save_alerts(self._database, past) if past else ():
            log.info("in the history, and not sent: %s", headline(alert))
        news = [alert for alert in found if alert not in past]
        if news or moved:
            for alert in save_alerts(self._database, news, self._addresses, moved):
                log.warning("alert: %s", headline(alert))
        self._replayed = replayed

    def _followed(self, minute: int) -> dict[tuple[str, str], int]:
        """The minute after each keyword's newest post on each source, leaving out the future."""
        extents = read_extents(self._database, replace(self._wanted, until=from_minute(minute + 1)))
        return {names: to_minute(end) for names, (_, end) in extents.items()}

    def _start(
        self, names: tuple[str, str], checked: int | None, history: History | None, minute: int
    ) -> int:
        """A feed joined just now waits for history: backdated strays would pass for a calm past.

        Nor is a catch-up under a redefined watch compared with what the old one let in.
        """
        warm = (to_minute(history.start) if history else minute) + WARM_UP
        with self._database.reading() as connection:
            if checked:
                if checked > minute:  # a live post may have begun the wait before its history came
                    checked = min(checked, warm)
                return max([checked, *read_redefinitions(connection, names[0])])
            lately = read_activity(connection, Stretch(*names, minute - 120, minute + 1))
        earlier = lately.posts[lately.minutes < minute - 10].sum()
        if earlier < LEAST_AUTHORS and lately.posts.sum() > earlier:
            return warm
        return to_minute(FIRST)


def _is_history(alert: Alert, covers: Mapping[tuple[str, str], Cover]) -> bool:
    history = covers.get((alert.keyword, alert.source), Cover(None, None)).history
    return bool(history and alert.raised_at <= history.end)


class _Rounds:
    """Repeats each job in a thread of its own, and once more when told to finish."""

    def __init__(self, jobs: Sequence[Callable[[], None]]) -> None:
        self._finishing = Event()
        self._threads = [Thread(target=self._repeat, args=[job], daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def finish(self, deadline: float) -> None:
        self._finishing.set()
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _repeat(self, job: Callable[[], None]) -> None:
        complaint = ""
        while True:
            last, start = self._finishing.is_set(), time.thread_time()
            try:
                job()
                complaint = ""
            except Exception as error:  # alerts must never end the monitor, nor end unseen
                cause = str(error) if isinstance(error, MonitorError) else type(error).__name__
                if cause != complaint:
                    log.error("alerts are held up, and will be tried again: %s", cause)
                complaint = cause
            if last:
                return
            self._finishing.wait(max(PAUSE, min(IDLE_SHARE * (time.thread_time() - start), 60)))
