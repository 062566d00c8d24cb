"""One Mastodon server: where it streams, which feeds it offers, and its timelines."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import msgspec
import requests
from msgspec import Struct

from monitor.config import MastodonSettings, Watch
from monitor.errors import UsageError
from monitor.formats import mastodon
from monitor.formats.parsing import Malformed
from monitor.sources.live import Failure, Incurable, Interruption
from monitor.sources.live.http import Refusal, Session

log = logging.getLogger(__name__)

MOST_HASHTAGS = 100  # each takes a connection, and requests out of 300 in five minutes
PAGE = 40


class Timeline(NamedTuple):
    tag: str  # empty for the public feed
    keywords: list[str]


class Configuration(Struct):
    urls: dict[str, str | None] = {}
    timelines_access: dict[str, dict[str, str]] = {}


class Instance(Struct):
    configuration: Configuration = msgspec.field(default_factory=Configuration)


def choose_timelines(settings: MastodonSettings, watches: Sequence[Watch]) -> list[Timeline]:
    if settings.stream == "public":
        return [Timeline("", [watch.name for watch in watches])]
    timelines: dict[str, Timeline] = {}
    for watch in watches:
        words = (phrase.strip().lstrip("#$").lower() for phrase in watch.any + watch.all)
        # A hashtag has no space or ASCII punctuation, and is not a number.
        tags = [w for w in words if re.fullmatch(r"(?!\d+$)[\w\x80-\U0010ffff]+", w)]
        if not tags:
            raise UsageError(
                f"Mastodon cannot follow {watch.name!r} as a hashtag: give its watch a phrase of "
                "one word, or set mastodon.stream to 'public'"
            )
        for tag in dict.fromkeys(tags):
            timelines.setdefault(tag, Timeline(tag, [])).keywords.append(watch.name)
    if len(timelines) > MOST_HASHTAGS:
        raise UsageError(f"over {MOST_HASHTAGS} hashtags: set mastodon.stream to 'public'")
    return list(timelines.values())


class Server(Session):
    def __init__(self, settings: MastodonSettings, token: str) -> None:
        super().__init__("mastodon", settings.base_url, token, settings.idle_timeout)
        self._streaming_url = self.base_url
        self._kind = settings.stream
        self.name = urlsplit(self.base_url).netloc.lower()

    def should_strip_auth(self, old_url: str, new_url: str) -> bool:
        """A server may redirect to its streaming host, which needs the token too."""
        return old_url.startswith("https:") and not new_url.startswith("https:")

    def discover(self) -> None:
        """Finds the streaming host. A feed that is turned off would look like a quiet one."""
        configuration = Configuration()
        try:
            reply = self.get(f"{self.base_url}/api/v2/instance")
            with suppress(msgspec.DecodeError, RecursionError, UnicodeDecodeError):
                configuration = msgspec.json.decode(reply.content, type=Instance).configuration
        except Refusal as refusal:
            if not _is_final(refusal):  # old and private servers refuse, and still stream
                raise
        with suppress(ValueError):  # the server's own address may still lead there
            if (url := configuration.urls.get("streaming")) and (host := urlsplit(url).netloc):
                secure = url.startswith(("wss:", "https:")) or self.base_url.startswith("https:")
                self._streaming_url = f"{'https' if secure else 'http'}://{host}"
        self._check_access(configuration)

    def open_stream(self, timeline: Timeline) -> requests.Response:
        path = f"hashtag?tag={quote(timeline.tag)}" if timeline.tag else "public"
        try:
            return self.get(f"{self._streaming_url}/api/v1/streaming/{path}", stream=True)
        except Refusal as refusal:
            if refusal.status in (401, 403):
                raise Incurable(
                    f"{self.name} refused the token, {refusal}: set MASTODON_TOKEN to a user's "
                    "token from that server, with the scope read:statuses"
                ) from None
            if refusal.status == 400:
                raise Incurable(f"{refusal}: check mastodon.base_url") from None
            raise

    def read_timeline(
        self, timeline: Timeline, after: str | None = None, used: bool = False
    ) -> list[mastodon.Item] | None:
        """The page just after an id, oldest first, or else the newest status. None if closed.

        `used` says that the feed is known to have had a status.
        """
        path = f"tag/{quote(timeline.tag)}" if timeline.tag else "public"
        query = f"min_id={quote(after)}&limit={PAGE}" if after else "limit=1"
        try:
            reply = self.get(f"{self.base_url}/api/v1/timelines/{path}?{query}")
            return mastodon.decode_page(reply.content, self.name)[::-1]
        except Malformed as error:
            raise Interruption(Failure.HTTP, f"its timeline is unreadable: {error}") from None
        except Refusal as refusal:
            if refusal.status == 404 and timeline.tag and not used:  # the tag is unknown so far
                return []
            if _is_final(refusal):
                return None
            raise

    def read_events(self, stream: requests.Response) -> Iterator[tuple[bytes, bytes]]:
        """Server-sent events as name and data. A heartbeat has neither."""
        name, data = b"", list[bytes]()
        for line in self.read_lines(stream):
            field, _, value = line.partition(b":")
            if field == b"event":
                name = value.strip()
            elif field == b"data":
                data.append(value.removeprefix(b" "))
            elif line.startswith(b":"):
                yield b"", b""
            elif not line and data:
                yield name, b"\n".join(data)
                name, data = b"", []

    def _check_access(self, configuration: Configuration) -> None:
        kind, other = self._kind, "hashtag" if self._kind == "public" else "public"
        access = configuration.timelines_access.get(
            "live_feeds" if kind == "public" else "hashtag_feeds", {}
        )
        closed = [part for part in ("local", "remote") if access.get(part) == "disabled"]
        if len(closed) == 2:
            raise Incurable(
                f"{self.name} has turned its {kind} feed off: set mastodon.stream to '{other}', "
                "or mastodon.base_url to another server"
            )
        if closed:
            log.warning("mastodon: %s leaves %s posts out of its feed", self.name, closed[0])


def newest(ids: Iterable[str | None]) -> str | None:
    return max(filter(None, ids), key=id_order, default=None)


def id_order(status_id: str) -> tuple[int, str]:
    return len(status_id), status_id


def _is_final(refusal: Refusal) -> bool:
    return refusal.status < 500 and refusal.failure is Failure.HTTP
