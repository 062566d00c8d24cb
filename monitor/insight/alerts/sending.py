"""Sends queued alerts, each to each address once, and tries again until they arrive.

An Apprise URL is a secret: no message, log or row may hold any part of it.
"""

import hashlib
import logging
import re
from collections.abc import Sequence
from datetime import timedelta

import apprise

from monitor.config import ThemeSettings
from monitor.errors import MonitorError, UsageError
from monitor.insight.alerts.wording import explain, message
from monitor.store.database import Database
from monitor.store.state.alerts import claim_delivery, mark_sent, postpone

log = logging.getLogger(__name__)
# Both quote URLs, and servers' replies, in their warnings.
logging.getLogger("apprise").propagate = False
logging.getLogger("urllib3").setLevel(logging.ERROR)

LEASE = timedelta(minutes=2)  # a sender that is silent for this long is taken to have died
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=15)


class Address:
    def __init__(self, place: int, url: str, purpose: str = "alert") -> None:
        self._url = url
        # Otherwise Apprise sends from a thread of its own, which the process waits for at exit.
        inline = apprise.AppriseAsset(async_mode=False, service_timeout=0)
        self._apprise = apprise.Apprise(asset=inline)
        if not self._apprise.add([url]):
            raise UsageError(
                f"{purpose} URL {place} is not one that Apprise knows: write it like"
                " slack://A/B/C, discord://ID/TOKEN, mailto://... or jsons://HOST/PATH"
            )
        self.name = f"{purpose} URL {place} ({self._apprise[0].service_name})"

    def key(self, salt: str) -> str:
        """Names the address in the database. The hash is slow, as a URL may hold a password."""
        return hashlib.pbkdf2_hmac("sha256", self._url.encode(), salt.encode(), 100_000, 16).hex()

    def send(self, title: str, body: str, urgent: bool = True) -> None:
        kind = apprise.NotifyType.WARNING if urgent else apprise.NotifyType.INFO
        result = self._apprise.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT)
        if not result:
            complaints = " ".join(entry.message for entry in result.logs())
            status = re.search(r"error=([1-5]\d\d)\b", complaints)
            cause = f"answered with status {status[1]}" if status else "did not take the message"
            raise MonitorError(f"{self.name} {cause}: check the URL and the network")


def parse_addresses(urls: Sequence[str], purpose: str = "alert") -> list[Address]:
    """A URL given twice counts once."""
    return [Address(urls.index(url) + 1, url, purpose) for url in dict.fromkeys(urls)]


def retry_wait(attempt: int) -> timedelta:
    return min(FIRST_WAIT * (1 << min(attempt - 1, 20)), LONGEST_WAIT)


class Sender:
    """For one address, so that one that hangs holds up no other."""

    def __init__(
        self, database: Database, address: Address, themes: Sequence[ThemeSettings] = ()
    ) -> None:
        self._database, self._address, self._themes = database, address, themes
        self.key = address.key(database.id)

    def send_due(self) -> None:
        while delivery := claim_delivery(self._database, self.key, LEASE):
            alert = delivery.alert
            try:
                self._address.send(*message(alert, explain(self._database, alert, self._themes)))
            except MonitorError as error:
                wait = retry_wait(delivery.attempt)
                postpone(self._database, delivery, wait)
                log.warning("%s; trying again in %d s", error, wait.total_seconds())
                return
            mark_sent(self._database, delivery)
            log.info("sent the alert on %s to %s", alert.keyword, self._address.name)
