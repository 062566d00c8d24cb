"""A running monitor's short digest, sent once for each period and address."""

import hashlib
import logging
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, tzinfo

from monitor.app.digest.contents import Digest, read_digest, signed
from monitor.conditions import State
from monitor.config import DigestSettings, Settings, ThemeSettings
from monitor.errors import MonitorError, UsageError
from monitor.insight.alerts.sending import LEASE, Address, parse_addresses, retry_wait
from monitor.insight.alerts.wording import inert
from monitor.insight.health import read_health
from monitor.insight.periods import DAY, parse_zone
from monitor.store.database import Database
from monitor.store.read.queries import Filter
from monitor.store.read.sums import read_extent
from monitor.store.state.digests import Issue, claim_digest, is_due, settle_digest
from monitor.times import to_text

log = logging.getLogger(__name__)

SETTLING = timedelta(minutes=2)  # for a period's last posts to arrive
PATIENCE = 15 * 60  # seconds for which it waits for a source to catch up


def digest_chores(
    database: Database, settings: Settings, keywords: Sequence[str]
) -> list[Callable[[], None]]:
    """One for each address, so that one that hangs holds up no other. Call each now and then."""
    if not settings.digest.every:
        return []
    if not (urls := settings.digest.urls or settings.alerts.urls):
        raise UsageError("there is nowhere to send the digest: set MONITOR_DIGEST__URLS")
    return [
        DigestSender(database, settings.digest, settings.theme, keywords, address).send_due
        for address in parse_addresses(urls, "digest" if settings.digest.urls else "alert")
    ]


def last_period(schedule: DigestSettings, zone: tzinfo, now: datetime) -> tuple[datetime, datetime]:
    """The latest that has ended. It keeps to the clock, so a day can have 23 or 25 hours."""
    local, days = now.astimezone(zone), 7 if schedule.every == "1w" else 1
    end = local.replace(hour=schedule.at, minute=0, second=0, microsecond=0, fold=0)
    end -= local.weekday() % days * DAY
    if end.astimezone(UTC) > now:
        end -= days * DAY
    return (end - days * DAY).astimezone(UTC), end.astimezone(UTC)


class DigestSender:
    def __init__(
        self,
        database: Database,
        schedule: DigestSettings,
        themes: Sequence[ThemeSettings],
        keywords: Sequence[str],
        address: Address,
    ) -> None:
        self._database, self._schedule, self._themes = database, schedule, themes
        self._keywords, self._address = keywords, address
        self._zone, self._key = parse_zone(schedule.tz), address.key(database.id)
        scope = repr((schedule.every, sorted(map(str.casefold, keywords))))
        self._scope = hashlib.sha256(scope.encode()).hexdigest()[:16]
        self._noticed: dict[Issue, float] = {}

    def send_due(self, now: datetime | None = None) -> None:
        """After a long stop, only the latest period is sent; none that ended before any post."""
        start, end = last_period(self._schedule, self._zone, (now or datetime.now(UTC)) - SETTLING)
        issue, database = Issue(self._scope, to_text(end), self._key), self._database
        if not is_due(database, issue) or self._is_catching_up(issue):
            return
        if not read_extent(database, Filter(keywords=self._keywords, until=end)):
            return
        wanted = Filter(keywords=self._keywords, since=start, until=end)
        # Read before the claim, so that a slow reading cannot outlast the lease.
        digest = read_digest(database, wanted, self._schedule.tz, self._themes)
        if not (attempt := claim_digest(database, issue, LEASE)):
            return
        try:
            self._address.send(*short_form(digest), urgent=False)
        except MonitorError as error:
            settle_digest(database, issue, wait := retry_wait(attempt))
            log.warning("%s; trying the digest again in %d s", error, wait.total_seconds())
        else:
            settle_digest(database, issue, None)
            log.info("sent the digest to %s", self._address.name)

    def _is_catching_up(self, issue: Issue) -> bool:
        waited = time.monotonic() - self._noticed.setdefault(issue, time.monotonic())
        sources = read_health(self._database, Filter(keywords=self._keywords))
        behind = any(source.state in (State.CONNECTING, State.CATCHING_UP) for source in sources)
        return behind and waited < PATIENCE


def short_form(digest: Digest) -> tuple[str, str]:
    """The title and the body to send. It quotes no post."""
    others = [
        f"{keyword.name}: {signed(row.net or 0)} ± {row.margin:.2f} over {row.posts:,} posts."
        for keyword in digest.keywords
        if not keyword.sides and (row := keyword.totals)
    ]
    paragraphs = [f"{digest.period}.", *digest.verdict(), *others]
    return inert(f"Digest: {digest.title}"), "\n\n".join(map(inert, paragraphs))
