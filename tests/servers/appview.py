"""A stand-in for Bluesky's AppView."""

import threading
from urllib.parse import parse_qs, urlsplit

from tests.servers.base import Feed


class AppView(Feed):
    """It answers out of order, leaves out what it does not know, and hangs while told to."""

    def __init__(self):
        super().__init__()
        self.url = f"http://{self.address}"
        self.environment = {"MONITOR_BLUESKY__PROFILES_URL": self.url}
        self.profiles, self.posts, self.names = {}, {}, []
        self.answering = threading.Event()
        self.answering.set()

    def answer(self, request):
        self.answering.wait()
        asked, key, field, known = {
            "/xrpc/app.bsky.actor.getProfiles": ("actors", "did", "profiles", self.profiles),
            "/xrpc/app.bsky.feed.getPosts": ("uris", "uri", "posts", self.posts),
        }[request.route]
        self.names += (names := parse_qs(urlsplit(request.path).query)[asked])
        if len(names) > 25:
            return request.reply(400, {"error": "InvalidRequest"})
        found = [{key: name} | known[name] for name in reversed(names) if name in known]
        return request.reply(200, {field: found})
