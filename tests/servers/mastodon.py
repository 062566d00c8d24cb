"""A stand-in for a Mastodon server: its instance record, streams and timelines."""

import html
import json
import re
from datetime import timedelta
from itertools import count

from tests.servers.base import TOKEN, Feed, encode
from tests.servers.websocket import WebSocket

PAGING_WINDOW = timedelta(minutes=15)


def feeds_of(status):
    """Its hashtags, and "" for the public feed, which leaves out replies."""
    tags = {word.lower() for word in re.findall(r"\w+", status["content"])}
    return tags if status.get("in_reply_to_id") else tags | {""}


class Mastodon(Feed):
    """To keep tests short, every word of a status counts as one of its hashtags."""

    name = "mastodon"
    most_pages = 300  # in PAGING_WINDOW
    ignored = ()  # parameters of a timeline

    def __init__(self, now=None):
        super().__init__(now)
        self.statuses = {}  # by uri, oldest first
        self.streaming_url = f"ws://{self.address}"
        self.access = {}
        self.subscribed = set()  # the tags of the latest socket, with "" for the public feed
        self._paged = []
        self._ids = count(97)  # ids grow longer, so that comparing them as text goes wrong
        self.environment = {
            "MONITOR_MASTODON__BASE_URL": f"http://{self.address}",
            "MASTODON_TOKEN": TOKEN,
        }

    def publish(self, text, **fields):
        status_id = str(next(self._ids))
        status = {
            "id": status_id,
            "uri": f"https://a.example/users/al/statuses/{status_id}",
            "created_at": self.now().isoformat(),
            "language": "en",
            "spoiler_text": "",
            "content": f"<p>{html.escape(text)}</p>",
            "account": {"acct": "al@a.example"},
        } | fields
        self._send("update", status)
        return status["uri"]

    def edit(self, uri, text):
        changes = {"content": f"<p>{html.escape(text)}</p>", "edited_at": self.now().isoformat()}
        self._send("status.update", self.statuses[uri] | changes)

    def delete(self, uri):
        self.send_raw("delete", self.statuses.pop(uri)["id"].encode())

    def publish_junk(self):
        self.send_raw("update", b"{oops")

    def send_raw(self, event, data, tags=None):
        self.add((tags, {"event": event, "payload": encode(data).decode()}))

    def _send(self, event, status):
        self.statuses[status["uri"]] = status
        self.archive.append(encode(status))
        self.send_raw(event, status, feeds_of(status))

    def answer(self, request):
        if request.route == "/api/v2/instance":
            found = {"urls": {"streaming": self.streaming_url}, "timelines_access": self.access}
            return request.reply(200, {"configuration": found})
        if not request.authorised:
            return request.reply(401, {"error": "Invalid access token"})
        if request.route.startswith("/api/v1/timelines/"):
            return self._timeline(request, request.route.partition("/tag/")[2])
        if request.route == "/api/v1/streaming":
            return self._stream(request)
        return request.reply(404)

    def _stream(self, request):
        self.subscribed = tags = set()

        def obey(message):
            order = json.loads(message)
            change = tags.add if order["type"] == "subscribe" else tags.discard
            change(order.get("tag", "").lower())

        with self.streaming(request) as runs:
            socket = WebSocket(request)
            socket.listen(obey, is_deaf=lambda: self.silent)
            for run in runs:
                socket.send(
                    encode(message | {"stream": ["hashtag", tag] if tag else ["public"]})
                    for feeds, message in run
                    for tag in (feeds & tags if feeds else sorted(tags)[:1])
                )

    def drop_departed(self):
        """A socket's own thread reads it."""

    def _timeline(self, request, tag):
        query = {name: int(n) for name, n in request.query.items() if name not in self.ignored}
        if paged := request.query.keys() & {"min_id", "max_id", "since_id"}:
            self._paged = [time for time in self._paged if time > self.now() - PAGING_WINDOW]
            if len(self._paged) >= self.most_pages:
                reset = {"X-RateLimit-Reset": (self._paged[0] + PAGING_WINDOW).isoformat()}
                return request.reply(429, {"error": "Too many requests"}, reset)
            self._paged.append(self.now())
        after, size, found = query.get("min_id", -1), min(query["limit"], 40), []
        for status in reversed(list(self.statuses.values())):
            if int(status["id"]) <= after or (after < 0 and len(found) == size):
                break
            if int(status["id"]) < query.get("max_id", 2**63) and tag in feeds_of(status):
                found.append(status)
        if tag and not (found or paged):
            return request.reply(404, {"error": "Record not found"})
        return request.reply(200, found[-size:])
