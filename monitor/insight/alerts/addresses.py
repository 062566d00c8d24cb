"""Where alerts go. An Apprise URL is a secret: no message, log or row may hold any part of it."""

import hashlib
import logging
import re
from collections.abc import Sequence

import apprise

from monitor.errors import MonitorError, UsageError

# Both quote URLs, and servers' replies, in their warnings.
logging.getLogger("apprise").propagate = False
logging.getLogger("urllib3").setLevel(logging.ERROR)


class Address:
    def __init__(self, place: int, url: str) -> None:
        self._url = url
        # Otherwise Apprise sends from a thread of its own, which the process waits for at exit.
        inline = apprise.AppriseAsset(async_mode=False, service_timeout=0)
        self._apprise = apprise.Apprise(asset=inline)
        if not self._apprise.add([url]):
            raise UsageError(
                f"alert URL {place} is not one that Apprise knows: write it like"
                " slack://A/B/C, discord://ID/TOKEN, mailto://... or jsons://HOST/PATH"
            )
        self.name = f"alert URL {place} ({self._apprise[0].service_name})"

    def key(self, salt: str) -> str:
        """Names the address in the database. The hash is slow, as a URL may hold a password."""
        return hashlib.pbkdf2_hmac("sha256", self._url.encode(), salt.encode(), 100_000, 16).hex()

    def send(self, title: str, body: str) -> None:
        result = self._apprise.notify(
            body, title, apprise.NotifyType.WARNING, body_format=apprise.NotifyFormat.TEXT
        )
        if not result:
            complaints = " ".join(entry.message for entry in result.logs())
            status = re.search(r"error=([1-5]\d\d)\b", complaints)
            cause = f"answered with status {status[1]}" if status else "did not take the message"
            raise MonitorError(f"{self.name} {cause}: check the URL and the network")


def parse_addresses(urls: Sequence[str]) -> list[Address]:
    """A URL given twice counts once."""
    return [Address(urls.index(url) + 1, url) for url in dict.fromkeys(urls)]
