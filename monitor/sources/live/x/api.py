"""Tweepy, made to try once: our session raises before its retry loop can see a failure."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NoReturn

import msgspec
import requests
import tweepy
from msgspec import Struct

from monitor.config import XSettings
from monitor.formats import x
from monitor.formats.parsing import Malformed
from monitor.sources.live import Failure, Incurable, Interruption
from monitor.sources.live.http import Refusal, Session

TWEEPY_HOST = "https://api.twitter.com"
FIELDS = "created_at,author_id,lang,note_tweet,referenced_tweets,entities"
NO_TOKEN = "withheld"  # tweepy logs its headers, so only the session knows the real one


class HeldRule(Struct):
    id: str
    value: str = ""
    tag: str | None = None


class RulesReply(Struct):
    data: list[HeldRule] = []
    errors: list[dict[str, Any]] = []
    meta: dict[str, Any] = {}


class Api(Session):
    def __init__(self, settings: XSettings, token: str) -> None:
        super().__init__("x.base_url", settings.base_url, token, settings.idle_timeout)
        self._stream = tweepy.StreamingClient(NO_TOKEN, return_type=requests.Response)
        self._client = tweepy.Client(NO_TOKEN, return_type=requests.Response)
        self._stream.session = self._client.session = self
        self._stream.on_exception = _raise
        # A retweet's own text is cut short. Its original may be billed, so ask only if need be.
        retweets = "-is:retweet" not in settings.rule_filter.split()
        self._expansions = "referenced_tweets.id" if retweets else None

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        try:
            url = self.base_url + url.removeprefix(TWEEPY_HOST)
            self._latest = super().request(method, url, *args, **options)
        except Refusal as refusal:
            raise _explain(refusal) from None
        return self._latest

    def open_stream(self, read: Callable[[requests.Response], NoReturn]) -> None:
        """Hands over the connection, as tweepy's reader passes on half lines and holds others."""
        self._stream.on_connect = lambda: read(self._latest)
        self._stream.filter(tweet_fields=FIELDS, expansions=self._expansions)

    def search(
        self, query: str, start: datetime, end: datetime | None, size: int, page: str | None
    ) -> x.Message:
        reply = self._client.search_recent_tweets(
            query,
            start_time=start,
            end_time=end,
            max_results=size,
            next_token=page,
            tweet_fields=FIELDS,
        )
        try:
            return x.parse(reply.content)
        except Malformed as error:
            raise Interruption(Failure.HTTP, f"a search reply is unreadable: {error}") from None

    def list_rules(self) -> Iterator[HeldRule]:
        """Tweepy's `get_rules` knows nothing of pages."""
        route, page = "/2/tweets/search/stream/rules", None
        while True:
            reply = _decode(self._stream.request("GET", route, {"pagination_token": page}))
            yield from reply.data
            if not (page := reply.meta.get("next_token")):
                return

    def add_rules(self, tags: dict[str, str]) -> RulesReply:
        return _decode(self._stream.add_rules([tweepy.StreamRule(*pair) for pair in tags.items()]))

    def delete_rules(self, ids: list[str]) -> None:
        self._stream.delete_rules(ids)


def _raise(exception: Exception) -> NoReturn:
    raise exception


def _decode(reply: requests.Response) -> RulesReply:
    try:
        return msgspec.json.decode(reply.content, type=RulesReply)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        raise Interruption(Failure.HTTP, "X's reply about rules is unreadable") from None


def _explain(refusal: Refusal) -> Exception:
    kind = str(refusal.body.get("type")).rpartition("/")[2]
    if refusal.status == 401:
        return Incurable(f"X refused the token, {refusal}: check X_BEARER_TOKEN")
    if refusal.status == 402:
        return Incurable(f"the account has no credit, {refusal}: buy some in X's console")
    if kind == "usage-capped" or "SpendCapReached" in str(refusal.body):
        return Incurable(
            "the account has reached its usage cap: raise it in X's console, or start again in "
            "the next billing period"
        )
    if refusal.body.get("connection_issue") == "TooManyConnections":
        cause = "X allows one connection, and another program or a stale connection holds it"
        return Interruption(Failure.RATE_LIMIT, cause)
    return refusal
