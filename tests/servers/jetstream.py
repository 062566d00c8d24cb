"""A stand-in for Bluesky's Jetstream, v1 or v2."""

import base64
import hashlib
import struct
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from operator import itemgetter

from tests.servers.base import Feed, encode

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
PATHS = {1: "/subscribe", 2: "/xrpc/network.bsky.jetstream.subscribeEvents"}
POSTS = "app.bsky.feed.post"
DID = "did:plc:exampleaaaa"
TYPE = "network.bsky.jetstream.subscribeEvents#"
WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
PING = b"\x89\x00"


def microseconds(moment):
    return (moment - EPOCH) // timedelta(microseconds=1)


def frame(payload):
    size = len(payload)
    if size < 126:
        return struct.pack("!BB", 0x81, size) + payload
    if size < 2**16:
        return struct.pack("!BBH", 0x81, 126, size) + payload
    return struct.pack("!BBQ", 0x81, 127, size) + payload


class Jetstream(Feed):
    """Its log holds pairs of a time in microseconds and a payload."""

    name = "bluesky"
    window = timedelta(hours=36)

    def __init__(self, now=None, version=2):
        super().__init__(now)
        self.version = version
        self.url = f"ws://{self.address}{PATHS[version]}"
        self.environment = {"MONITOR_BLUESKY__HOSTS": self.url}

    def publish(self, text, did=DID):
        rkey = f"key{len(self.log)}"
        self.commit("create", rkey, did, record={"$type": POSTS, "text": text, "langs": ["en"]})
        return f"at://{did}/{POSTS}/{rkey}"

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
        line = encode(event).replace(b'"NESTED"', b"[" * 5000 + b"]" * 5000)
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
        key = hashlib.sha1((request.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode())
        accept = base64.b64encode(key.digest()).decode()
        with self.streaming(request, start) as runs:
            upgrade = {"Upgrade": "websocket", "Connection": "Upgrade"}
            request.start(101, upgrade | {"Sec-WebSocket-Accept": accept})
            if 0 < cursor < oldest and self.version == 2:
                notice = {"$type": TYPE + "info", "name": "OutdatedCursor"}
                request.wfile.write(frame(encode({"$type": "message", "payload": notice})))
            for run in runs:
                request.wfile.write(b"".join(frame(payload) for _, payload in run) or PING)
        return None

    def drop_departed(self):
        """Pongs wait unread on the socket, so only a failed write shows that a client has left."""
