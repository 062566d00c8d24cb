"""Bluesky's AppView, which knows what Jetstream leaves out: handles, followers and counts."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from msgspec import Meta, Raw, Struct

from monitor.config import BlueskySettings
from monitor.formats.parsing import Malformed, parse
from monitor.sources.live import Failure, Interruption
from monitor.sources.live.http import Refusal, Session

MOST = 25  # names in a request
PUBLIC = "https://public.api.bsky.app"
UNVERIFIED = "handle.invalid"
LOGGED_IN_ONLY = "!no-unauthenticated"

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0, le=2**62)]
Found = dict[str, dict[str, object]]  # by DID or URI, the fields of a Post


class Label(Struct):
    val: str = ""
    neg: bool = False


class Profile(Struct, rename="camel"):
    did: str
    handle: Annotated[str, Meta(pattern=r"^[\w.-]{1,253}$")] = UNVERIFIED
    followers_count: Count | None = None
    labels: list[Label] = []


class PostView(Struct, rename="camel"):
    uri: str
    like_count: Count | None = None
    repost_count: Count | None = None


class Reply(Struct):
    profiles: list[Raw] = []
    posts: list[Raw] = []


def choose_address(settings: BlueskySettings, reads_hosts: bool) -> str:
    """Empty for none. Bluesky's own AppView is asked only of what its own hosts have sent."""
    address = settings.profiles_url.rstrip("/").removesuffix("/xrpc")
    own = all(f"{urlsplit(host).hostname}".endswith(".bsky.network") for host in settings.hosts)
    return address if address != PUBLIC or (own and reads_hosts) else ""


class AppView(Session):
    def __init__(self, address: str) -> None:
        super().__init__("bluesky.profiles_url", address, "", timedelta())

    def profiles(self, dids: Sequence[str]) -> Found:
        reply = self._ask("app.bsky.actor.getProfiles", actors=dids)
        return {
            each.did: {
                "handle": None if each.handle == UNVERIFIED else each.handle,
                "followers": each.followers_count,
                "hidden": Label(LOGGED_IN_ONLY) in each.labels,
            }
            for each in _readable(Profile, reply.profiles)
        }

    def counts(self, uris: Sequence[str]) -> Found:
        posts = _readable(PostView, self._ask("app.bsky.feed.getPosts", uris=uris).posts)
        return {
            each.uri: {"likes": each.like_count, "reposts": each.repost_count} for each in posts
        }

    def _ask(self, method: str, **names: Sequence[str]) -> Reply:
        try:
            return parse(Reply, self.get(f"{self.base_url}/xrpc/{method}", params=names).content)
        except Malformed as error:
            raise Interruption(Failure.HTTP, f"its reply is unreadable: {error}") from None
        except Refusal as refusal:
            if refusal.status == 400:  # it will never take these names, which must not hold up more
                return Reply()
            raise


def _readable(kind: type[T], items: Sequence[Raw]) -> list[T]:
    found = []
    for item in items:
        with suppress(Malformed):
            found.append(parse(kind, item))
    return found
