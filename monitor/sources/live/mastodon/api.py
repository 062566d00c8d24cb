"""One Mastodon server: where it streams, which feeds it offers, and its timelines."""

import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

import msgspec
from msgspec import Struct

from monitor.config import MastodonSettings, Watch
from monitor.errors import UsageError
from monitor.formats import mastodon
from monitor.formats.parsing import Malformed
from monitor.matching import split_star
from monitor.sources.live import Failure, Incurable, Interruption
from monitor.sources.live.http import Refusal, Session

log = logging.getLogger(__name__)

MOST_HASHTAGS = 100  # catching up takes requests for each, out of 300 in a quarter of an hour
PAGE = 40
STREAMING = "/api/v1/streaming"


class Timeline(NamedTuple):
    tag: str  # empty for the public feed
    keywords: list[str]

    @property
    def stream(self) -> dict[str, str]:
        return {"stream": "hashtag", "tag": self.tag} if self.tag else {"stream": "public"}


class Configuration(Struct):
    urls: dict[str, str | None] = {}
    timelines_access: dict[str, dict[str, str]] = {}


class Instance(Struct):
    configuration: Configuration = msgspec.field(default_factory=Configuration)
    urls: dict[str, str | None] = {}  # in version 1


def choose_timelines(settings: MastodonSettings, watches: Sequence[Watch]) -> list[Timeline]:
    if settings.stream == "public":
        return [Timeline("", [watch.name for watch in watches])]
    timelines: dict[str, Timeline] = {}
    for watch in watches:
        stems = (split_star(phrase.strip())[0] for phrase in watch.any + watch.all)
        words = (stem.lstrip("#$").lower() for stem in stems)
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
        super().__init__("mastodon.base_url", settings.base_url, token, settings.idle_timeout)
        self.streaming_url = f"ws{self.base_url.removeprefix('http')}{STREAMING}"
        self._kind = settings.stream
        self.name = urlsplit(self.base_url).netloc.lower()

    def discover(self) -> None:
        """Finds the streaming host. A feed that is turned off would look like a quiet one."""
        instance = self._read_instance(2) or self._read_instance(1) or Instance()
        configuration = instance.configuration
        url = configuration.urls.get("streaming") or instance.urls.get("streaming_api")
        with suppress(ValueError):  # the server's own address may still lead there
            if url and (host := urlsplit(url).netloc):
                secure = url.startswith(("wss:", "https:")) or self.base_url.startswith("https:")
                self.streaming_url = f"{'wss' if secure else 'ws'}://{host}{STREAMING}"
        self._check_access(configuration)

    def read_timeline(
        self, timeline: Timeline, used: bool, **bounds: str
    ) -> list[mastodon.Item] | None:
        """The newest page, or that next to `min_id` or `max_id`, oldest first. None if closed.

        `used` says that the feed is known to have had a status.
        """
        path = f"tag/{quote(timeline.tag)}" if timeline.tag else "public"
        query = urlencode({"limit": PAGE, **bounds})
        try:
            reply = self.get(f"{self.base_url}/api/v1/timelines/{path}?{query}")
            items = mastodon.decode_page(reply.content, self.name)
            return sorted(items, key=lambda item: id_order(item.local_id))
        except Malformed as error:
            raise Interruption(Failure.HTTP, f"its timeline is unreadable: {error}") from None
        except Refusal as refusal:
            if refusal.status == 404 and timeline.tag and not used:  # the tag is unknown so far
                return []
            if _is_final(refusal):
                return None
            raise

    def _read_instance(self, version: int) -> Instance | None:
        try:
            reply = self.get(f"{self.base_url}/api/v{version}/instance")
            return msgspec.json.decode(reply.content, type=Instance)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
            return None
        except Refusal as refusal:
            if _is_final(refusal):  # old and private servers refuse, and still stream
                return None
            raise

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


def id_order(status_id: str | None) -> tuple[int, str]:
    return len(status_id or ""), status_id or ""


def _is_final(refusal: Refusal) -> bool:
    return refusal.status < 500 and refusal.failure is Failure.HTTP
