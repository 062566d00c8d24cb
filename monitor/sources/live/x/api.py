"""Tweepy, made to try once: our session raises before its retry loop can see a failure."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NoReturn

import requests
import tweepy

from monitor.config import XSettings
from monitor.formats import x
from monitor.formats.parsing import Malformed
from monitor.sources.live.http import Refusal, Session, check_base_url
from monitor.sources.live.retry import Failure, Incurable, Interruption

TWEEPY_HOST = "https://api.twitter.com"
FIELDS = "created_at,author_id,lang,note_tweet,referenced_tweets,entities"
NO_TOKEN = "withheld"  # tweepy logs its headers, so only the session knows the real one

Reader = Callable[[requests.Response, Iterator[bytes]], NoReturn]


class _Session(Session):
    def __init__(self, settings: XSettings, token: str) -> None:
        super().__init__(token, settings.idle_timeout.total_seconds())
        self._base_url = check_base_url("x.base_url", settings.base_url)
        self.latest: requests.Response

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        try:
            url = self._base_url + url.removeprefix(TWEEPY_HOST)
            self.latest = super().request(method, url, *args, **options)
        except Refusal as refusal:
            raise _explain(refusal) from None
        return self.latest


class _Stream(tweepy.StreamingClient):  # type: ignore[misc]
    """Hands over the open connection, as tweepy's reader passes on half lines and holds others."""

    read: Reader

    def on_connect(self) -> None:
        self.read(self.session.latest, self.session.read_lines(self.session.latest))

    def on_exception(self, exception: Exception) -> None:
        raise exception


class Api:
    def __init__(self, settings: XSettings, token: str) -> None:
        self._stream = _Stream(NO_TOKEN, return_type=requests.Response)
        self._client = tweepy.Client(NO_TOKEN, return_type=requests.Response)
        self._stream.session = _Session(settings, token)
        self._client.session = _Session(settings, token)
        # A retweet's own text is cut short. Its original may be billed, so ask only if need be.
        retweets = "-is:retweet" not in settings.rule_filter.split()
        self._expansions = "referenced_tweets.id" if retweets else None

    def stream(self, read: Reader) -> NoReturn:
        self._stream.read = read
        self._stream.filter(tweet_fields=FIELDS, expansions=self._expansions)
        raise Interruption(Failure.DROPPED, "the stream ended")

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

    def list_rules(self, page: str | None) -> bytes:
        # Tweepy's `get_rules` knows nothing of pages.
        route = "/2/tweets/search/stream/rules"
        return bytes(self._stream.request("GET", route, {"pagination_token": page}).content)

    def add_rules(self, tags: dict[str, str]) -> bytes:
        rules = [tweepy.StreamRule(value, tag) for value, tag in tags.items()]
        return bytes(self._stream.add_rules(rules).content)

    def delete_rules(self, ids: list[str]) -> None:
        self._stream.delete_rules(ids)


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
