"""Who may read and write, and what a browser may do with the answer.

With a token, each request must carry it. With none the server is on loopback, and the Host header
must say so: otherwise a web page could point its own name at 127.0.0.1 and read the posts.
A browser sends the token by itself, so a write must also come from the dashboard's own page.
"""

import os
from base64 import b64decode
from hashlib import sha256
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.config import WebSettings
from monitor.web.replies import problem

TOKEN_VARIABLE = "MONITOR_WEB_TOKEN"
BROWSER_RULES = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Wraps the whole application, so that no route and no error page is outside it."""

    def __init__(self, app: ASGIApp, settings: WebSettings, token: str) -> None:
        self._app = app
        self._names = {"localhost", settings.host.lower()}
        self._read_only = settings.read_only
        # Digests are of one length, so the time a comparison takes tells nothing of the token's.
        self._digest = sha256(os.fsencode(token)).digest() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(BROWSER_RULES)
                # The page's own files have an ETag to check by. Posts stay out of every cache.
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        answer = self._refusal(scope["method"], Headers(scope=scope)) or self._app
        await answer(scope, receive, send_with_rules)

    def _refusal(self, method: str, headers: Headers) -> Response | None:
        if self._digest:
            offered = _offered_token(headers.get("authorization", ""))
            if not compare_digest(sha256(offered).digest(), self._digest):
                return problem(
                    401,
                    f"give {TOKEN_VARIABLE} as a bearer token, or as the password with any name",
                    {"WWW-Authenticate": 'Basic realm="Sentiment monitor", charset="UTF-8"'},
                )
        elif not self._is_local(headers.get("host", "")):
            return problem(
                403, f"open the dashboard as localhost, or set {TOKEN_VARIABLE} to use another name"
            )
        # Another site cannot read an answer, but it could time a search.
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if from_elsewhere and headers.get("sec-fetch-dest") != "document":
            return problem(403, "other sites may link to the dashboard, but not load from it")
        if method not in ("GET", "HEAD"):
            if self._read_only:
                return problem(403, "this dashboard is read-only")
            if not _is_own(headers):
                return problem(403, "other sites may not write to the dashboard")
        return None

    def _is_local(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ip_address(name).is_loopback
        except ValueError:
            return False


def _is_own(headers: Headers) -> bool:
    """A browser names the origin, and over HTTPS or loopback the site too. A script need not."""
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    return "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host")


def _offered_token(authorization: str) -> bytes:
    scheme, _, credentials = authorization.encode("latin-1").partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    try:
        return b64decode(credentials).partition(b":")[2] if scheme.lower() == b"basic" else b""
    except ValueError:
        return b""
