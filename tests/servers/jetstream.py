"""A stand-in for Bluesky's Jetstream, v1 or v2."""

import json
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from operator import itemgetter

from tests.servers.base import Feed, encode
from tests.servers.websocket import WebSocket

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
PATHS = {1: "/subscribe", 2: "/xrpc/network.bsky.jetstream.subscribeEvents"}
POSTS = "app.bsky.feed.post"
DID = "did:plc:exampleaaaa"
TYPE = "network.bsky.jetstream.subscribeEvents#"


def microseconds(moment):
    return (moment - EPOCH) // timedelta(microseconds=1)


class Jetstream(Feed):
    """Its log holds pairs of a time in microseconds and a payload.

    An event bears the time at which this host saw it, which is `lag` after its post was written.
    """

    name = "bluesky"
    window = timedelta(hours=36)
    lag = timedelta()

    def __init__(self, now=None, version=2):
        super().__init__(now)
        self.version = version
        self.url = f"ws://{self.address}{PATHS[version]}"
        self.environment = {"MONITOR_BLUESKY__HOSTS": self.url}

    def publish(self, text, did=DID, rkey=None, written=None):
        rkey, written = rkey or f"key{len(self.log)}", written or self.now() - self.lag
        record = {"$type": POSTS, "text": text, "langs": ["en"], "createdAt": written.isoformat()}
        self.commit("create", rkey, did, record=record)
        return f"at://{did}/{POSTS}/{rkey}"

    def resync(self, texts, written):
        """An account's old posts come again as creates, but not on `/subscribe`."""
        for number, text in enumerate(texts if self.version == 2 else ()):
            self.publish(text, "did:plc:resynced", f"old{number}", written)

    def edit(self, uri, text):
        self.commit("update", uri.split("/")[-1], uri.split("/")[2], record={"text": text})

    def delete(self, uri):
        self.commit("delete", uri.split("/")[-1], uri.split("/")[2])

    def delete_account(self, did):
        self._send("account", did, {"did": did, "active": False, "status": "deleted", "seq": 9})

    def publish_junk(self):
        self.send_raw(b"{oops")

    def commit(self, operation, rkey, did=DID, **fields):
        usual = {"rev": "3mrev2", "operation": operation, "collection": POSTS, "rkey": rkey}
        self._send("commit", did, usual | fields)

    def stamp(self, moment):
        """Sends an event that bears another time than the present."""
        self.send_raw({"did": DID, "time_us": microseconds(moment), "kind": "identity"})

    def send_raw(self, payload):
        self.add((microseconds(self.now()), encode(payload)))

    def _send(self, kind, did, inner):
        now = self.now()
        if self.version == 1:
            event = {"did": did, "time_us": microseconds(now), "kind": kind, kind: inner}
        else:
            head = {"$type": TYPE + kind, "seq": len(self.log), "did": did}
            head["time"] = f"{now:%Y-%m-%dT%H:%M:%S.%fZ}"
            payload = head | (inner if kind == "commit" else {kind: inner})
            event = {"$type": "message", "payload": payload}
        line = json.dumps(event, sort_keys=self.version == 2).encode()
        line = line.replace(b'"NESTED"', b"[" * 5000 + b"]" * 5000)
        self.archive.append(line)
        self.add((microseconds(now), line))

    def answer(self, request):
        wanted = "collections" if self.version == 2 else "wantedCollections"
        if request.route != PATHS[self.version]:
            return request.reply(404)
        if request.query.get(wanted) != POSTS:
            return request.reply(400, {"error": "InvalidRequest"})
        oldest, start = microseconds(self.now() - self.window), None
        if cursor := int(request.query.get("cursor", 0)):
            start = bisect_left(self.log, max(cursor, oldest), key=itemgetter(0))
        with self.streaming(request, start) as runs:
            socket = WebSocket(request, deflate=self.version == 1)
            if 0 < cursor < oldest and self.version == 2:
                notice = {"$type": TYPE + "info", "name": "OutdatedCursor"}
                socket.send([encode({"$type": "message", "payload": notice})])
            for run in runs:
                socket.send([payload for _, payload in run])
        return None

    def drop_departed(self):
        """Pongs wait unread on the socket, so only a failed write shows that a client has left."""
