"""HTTP for the live sources: each call has a timeout, and no failure shows the token."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests
import urllib3

from monitor.errors import UsageError
from monitor.formats.parsing import Malformed, read_time
from monitor.sources.live import Failure, Interruption

TIMEOUT = 15.0  # seconds
LONGEST_LINE = 4 * 2**20  # bytes; the rest of a longer one is dropped, which leaves it malformed


class Refusal(Interruption):
    """A reply with an error status. `body` is its JSON object, or empty."""

    def __init__(self, response: requests.Response, text: str) -> None:
        self.status = status = response.status_code
        self.body: dict[str, Any] = {}
        with suppress(msgspec.DecodeError, RecursionError):
            self.body = msgspec.json.decode(text, type=dict[str, Any])
        said = next(filter(None, map(self.body.get, ("detail", "error", "title"))), "")
        cause = f"HTTP {status} ({said!s:.200})" if said else f"HTTP {status}"
        if status == 404:  # most often a wrong base_url
            cause += f" from {urlsplit(response.url).hostname}{urlsplit(response.url).path:.100}"
        if status in (420, 429):
            super().__init__(Failure.RATE_LIMIT, f"rate limited: {cause}")
            self.until = _reset_time(response.headers)
        else:
            super().__init__(Failure.HTTP, cause)


class Session(requests.Session):
    """Raises Refusal on an error status, and Interruption if the network fails."""

    def __init__(self, setting: str, base_url: str, token: str, idle_timeout: timedelta) -> None:
        super().__init__()
        self.base_url = _checked(setting, base_url)
        self._token, self._idle_timeout = token, idle_timeout.total_seconds()
        self.auth = self._authorise if token else None

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        streaming = options.get("stream")
        options["timeout"] = (TIMEOUT, self._idle_timeout if streaming else TIMEOUT)
        try:
            response = super().request(method, url, *args, **options)
            if response.status_code == 200 or (response.status_code < 300 and not streaming):
                return response
            with response:
                text = (
                    response.text.replace(self._token, "[token]") if self._token else response.text
                )
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            cause = f"cannot reach {urlsplit(url).hostname}: {_root_cause(error)}"
            raise Interruption(Failure.NETWORK, cause) from None
        raise Refusal(response, text)

    def read_lines(self, response: requests.Response) -> Iterator[bytes]:
        """Yields each whole line as soon as it arrives. It ends only by Interruption."""
        rest = b""
        try:
            while chunk := response.raw.read1(2**16, decode_content=True):
                *lines, rest = (rest + chunk).split(b"\n")
                rest = rest[:LONGEST_LINE]
                yield from (line.removesuffix(b"\r") for line in lines)
            cause = "the server closed the stream"
        except urllib3.exceptions.ReadTimeoutError:
            cause = f"the stream was silent for {self._idle_timeout:g} s"
        except (urllib3.exceptions.HTTPError, OSError):
            cause = "the connection was cut"
        raise Interruption(Failure.DROPPED, cause)

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _reset_time(headers: Mapping[str, str]) -> datetime | None:
    with suppress(Malformed):
        for name in ("x-rate-limit-reset", "x-ratelimit-reset", "ratelimit-reset"):
            if name in headers:
                return read_time(headers[name])
    if re.fullmatch("[0-9]{1,6}", seconds := headers.get("retry-after", "")):
        return datetime.now(UTC) + timedelta(seconds=int(seconds))
    return None


def _checked(setting: str, url: str) -> str:
    """Without a name, password or query: the token is the login, and addresses are shown."""
    with suppress(ValueError):
        parts = urlsplit(url)
        bare = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if is_web and "@" not in parts.path + parts.query + parts.fragment:
            return bare.rstrip("/")
    raise UsageError(f"{setting} is not a web address: write it like https://example.org")


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or f"{error!s:.200}"
