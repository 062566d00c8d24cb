"""A stand-in for a Mastodon server: its instance record, streams and timelines."""

import html
import re
from itertools import count

from tests.servers.base import TOKEN, Feed, encode


def tags_of(status):
    return {word.lower() for word in re.findall(r"\w+", status["content"])}


class Mastodon(Feed):
    """To keep tests short, every word of a status counts as one of its hashtags."""

    name = "mastodon"

    def __init__(self, now=None):
        super().__init__(now)
        self.statuses = {}  # by uri, oldest first
        self.streaming_url = f"ws://{self.address}"
        self.access = {}
        self._ids = count(97)  # ids grow longer, so that comparing them as text goes wrong
        self.environment = {
            "MONITOR_MASTODON__BASE_URL": f"http://{self.address}",
            "MASTODON_TOKEN": TOKEN,
        }

    def publish(self, text):
        status_id = str(next(self._ids))
        status = {
            "id": status_id,
            "uri": f"https://a.example/users/al/statuses/{status_id}",
            "created_at": f"{self.now():%Y-%m-%dT%H:%M:%S}.000Z",
            "language": "en",
            "spoiler_text": "",
            "content": f"<p>{html.escape(text)}</p>",
            "account": {"acct": "al@a.example"},
        }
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
        self.add((tags, b"event: %s\ndata: %s\n\n" % (event.encode(), encode(data))))

    def _send(self, event, status):
        self.statuses[status["uri"]] = status
        self.archive.append(encode(status))
        self.send_raw(event, status, tags_of(status))

    def answer(self, request):
        if request.route == "/api/v2/instance":
            found = {"urls": {"streaming": self.streaming_url}, "timelines_access": self.access}
            return request.reply(200, {"configuration": found})
        if not request.authorised:
            return request.reply(401, {"error": "Invalid access token"})
        if request.route.startswith("/api/v1/timelines/"):
            return self._timeline(request, request.route.partition("/tag/")[2])
        return self._stream(request, request.query.get("tag"))

    def _stream(self, request, tag):
        with self.streaming(request) as runs:
            request.start(
                200, {"Transfer-Encoding": "chunked", "Content-Type": "text/event-stream"}
            )
            request.send_chunk(b":)\n")
            for run in runs:
                events = [event for tags, event in run if not tag or not tags or tag in tags]
                request.send_chunk(b"".join(events) or b":thump\n")

    def _timeline(self, request, tag):
        after, size = int(request.query.get("min_id", -1)), min(int(request.query["limit"]), 40)
        found = []
        for status in reversed(list(self.statuses.values())):
            if int(status["id"]) <= after or (after < 0 and len(found) == size):
                break
            if not tag or tag in tags_of(status):
                found.append(status)
        if tag and not found and after < 0:
            return request.reply(404, {"error": "Record not found"})
        return request.reply(200, found[-size:])
