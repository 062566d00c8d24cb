"""The server's end of a WebSocket, on a request that a stand-in has accepted."""

import base64
import hashlib
import socket
import struct
import threading
import zlib
from contextlib import suppress
from itertools import cycle

GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
TEXT, CLOSE, PING, PONG, COMPRESSED = 0x81, 0x88, 0x89, 0x8A, 0x40


def frame(kind, payload=b""):
    size = len(payload)
    if size < 126:
        return struct.pack("!BB", kind, size) + payload
    if size < 2**16:
        return struct.pack("!BBH", kind, 126, size) + payload
    return struct.pack("!BBQ", kind, 127, size) + payload


class WebSocket:
    """Notes on the request whether it is `compressed`, and the `bytes_sent`."""

    def __init__(self, request, deflate=False):
        self._request, self._writing = request, threading.Lock()
        key = hashlib.sha1((request.headers["Sec-WebSocket-Key"] + GUID).encode())
        headers = {"Upgrade": "websocket", "Connection": "Upgrade"}
        headers["Sec-WebSocket-Accept"] = base64.b64encode(key.digest()).decode()
        offered = request.headers.get("Sec-WebSocket-Extensions", "")
        request.compressed, request.bytes_sent = deflate and "permessage-deflate" in offered, 0
        if request.compressed:
            headers["Sec-WebSocket-Extensions"] = "permessage-deflate"
            self._packer = zlib.compressobj(1, wbits=-15)
        request.start(101, headers)

    def send(self, messages):
        """With none, it sends a ping."""
        self._write(b"".join(map(self._text, messages)) or frame(PING))

    def listen(self, obey, is_deaf):
        """In a thread, hands over the client's messages and answers its pings."""

        def read_all():
            with suppress(OSError, ValueError):
                while (received := self._read())[0] != CLOSE:
                    if received[0] == TEXT:
                        obey(received[1])
                    elif received[0] == PING and not is_deaf():
                        self._write(frame(PONG, received[1]))

        threading.Thread(target=read_all, daemon=True).start()

    def _text(self, payload):
        if not self._request.compressed:
            return frame(TEXT, payload)
        packed = self._packer.compress(payload) + self._packer.flush(zlib.Z_SYNC_FLUSH)
        return frame(TEXT | COMPRESSED, packed[:-4])

    def _write(self, data):
        with self._writing:
            self._request.wfile.write(data)
            self._request.bytes_sent += len(data)

    def _read(self):
        def read(size):
            return self._request.connection.recv(size, socket.MSG_WAITALL) if size else b""

        kind, size = read(2)
        size = int.from_bytes(read(2)) if size & 127 == 126 else size & 127
        mask = cycle(read(4))
        return kind, bytes(byte ^ next(mask) for byte in read(size))
