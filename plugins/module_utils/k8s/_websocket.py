"""A websocket to the API server.

The transport makes the handshake, so it has the identity, proxy, TLS settings and retries of every other request.
The websocket-client library would open a connection of its own, and cannot send and receive at the same time.
"""

from __future__ import annotations

import base64
import math
import os
import selectors
import socket
import ssl
import struct
import time
from collections.abc import Iterable, Iterator
from typing import Any

from ._api import Api
from ._failures import ApiError, NetworkError, RequestError
from ._request import Request
from ._transport import Message

_BINARY, _CLOSE, _PING, _PONG = 0x2, 0x8, 0x9, 0xA
_FINAL = _MASKED = 0x80
# Masking keeps a script in a browser from choosing the bytes on the wire. This key leaves them as they are, at no cost.
_MASK_KEY = bytes(4)
_READ_SIZE = 2**16
_LONGEST_POLL = 3600
_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class DeadlinePassed(RequestError):
    """The conversation was still going on."""


def encode_frame(opcode: int, payload: bytes) -> bytes:
    size = len(payload)
    if size < 126:
        header = struct.pack("!BB", _FINAL | opcode, _MASKED | size)
    elif size < 2**16:
        header = struct.pack("!BBH", _FINAL | opcode, _MASKED | 126, size)
    else:
        header = struct.pack("!BBQ", _FINAL | opcode, _MASKED | 127, size)
    return header + _MASK_KEY + payload


class Decoder:
    """Turns a server's bytes, however they are cut up, into the opcode and payload of whole messages."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._fragments: list[bytes] = []

    def feed(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        self._buffer += data
        while frame := self._take_frame():
            flags, payload = frame
            if flags & 0x0F >= _CLOSE:
                yield flags & 0x0F, payload
                continue
            self._fragments.append(payload)
            if flags & _FINAL:
                message, self._fragments = b"".join(self._fragments), []
                yield _BINARY, message

    def _take_frame(self) -> tuple[int, bytes] | None:
        buffer = self._buffer
        if len(buffer) < 2:
            return None
        start = {126: 4, 127: 10}.get(buffer[1], 2)
        end = start + (int.from_bytes(buffer[2:start], "big") if start > 2 else buffer[1])
        if len(buffer) < end:
            return None
        frame = buffer[0], bytes(buffer[start:end])
        del buffer[:end]
        return frame


def _handshake(api: Api, message: Message, deadline: float) -> Any:
    transport, switching = api.transport, range(101, 102)
    proof = transport.proof()
    try:
        return transport.respond(message, api.warn, deadline, switching)
    except ApiError as error:
        # The transport renews credentials only for a repeatable request, but after a 401 nothing has been run.
        if error.status != 401 or message.repeatable or not transport.settings.credentials.renew(proof):
            raise
    return transport.respond(message, api.warn, deadline, switching)


class WebSocket:
    def __init__(self, response: Any, deadline: float) -> None:
        self.deadline = deadline
        self._response = response
        self._socket = response.connection.sock
        self._socket.settimeout(0)
        self._unsent = memoryview(b"")
        self._writable = True

    @classmethod
    def open(cls, api: Api, request: Request, protocol: str, deadline: float) -> WebSocket:
        headers = {
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": base64.b64encode(os.urandom(16)).decode(),
            "Sec-WebSocket-Protocol": protocol,
        }
        message = Message("GET", request.target, headers, repeatable=request.repeatable, stream=True)
        # For a stream, a deadline replaces request_timeout, so only a nearer one is passed on.
        nearer = deadline - time.monotonic() < api.transport.settings.request_timeout
        response = _handshake(api, message, deadline if nearer else math.inf)
        if response.headers.get("Sec-WebSocket-Protocol") != protocol:
            response.close()
            raise ApiError(400, "Bad Request", f"the server did not agree to the protocol {protocol}")
        return cls(response, deadline)

    def close(self) -> None:
        self._response.close()
        self._response.release_conn()

    def converse(self, outgoing: Iterable[bytes]) -> Iterator[bytes]:
        """Send the messages while yielding the server's, until it closes the connection."""
        frames = (encode_frame(_BINARY, message) for message in outgoing)
        decoder, pong = Decoder(), b""
        data = self._read_ahead()
        while time.monotonic() < self.deadline:
            for opcode, payload in decoder.feed(data):
                if opcode == _CLOSE:
                    return
                if opcode == _PING:
                    pong = encode_frame(_PONG, payload)
                elif opcode == _BINARY:
                    yield payload
            if self._writable and not self._unsent:
                self._unsent, pong = memoryview(pong or next(frames, b"")), b""
            # What has arrived goes first: the server may not read on until it is rid of it.
            data = self._receive()
            if not data:
                self._wait_and_send(min(self.deadline - time.monotonic(), _LONGEST_POLL))
        raise DeadlinePassed("the deadline has passed")

    def _read_ahead(self) -> bytes:
        """Return the start of the frames, if it was read into http.client's buffer along with the headers."""
        try:
            data: bytes = self._response._fp.fp.read1(-1) or b""
        except OSError:  # Nothing has arrived, or `_receive` is about to fail too.
            return b""
        return data

    def _receive(self) -> bytes:
        try:
            data: bytes = self._socket.recv(_READ_SIZE)
        except _WOULD_BLOCK:
            return b""
        except OSError as error:
            raise NetworkError(f"the connection broke: {error}") from error
        if not data:
            raise NetworkError("the connection broke: it was closed from the other side")
        return data

    def _wait_and_send(self, seconds: float) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ | (selectors.EVENT_WRITE if self._unsent else 0))
            ready = selector.select(seconds)
        if not (self._unsent and ready and ready[0][1] & selectors.EVENT_WRITE):
            return
        try:
            # Inside a proxy's own TLS, urllib3 loses what it cannot send at once.
            if not isinstance(self._socket, socket.socket):
                self._socket.settimeout(max(seconds, 0))
            self._unsent = self._unsent[self._socket.send(self._unsent) :]
        except _WOULD_BLOCK:
            pass
        except OSError:  # The server has stopped listening, and may have said why.
            self._unsent, self._writable = memoryview(b""), False
        finally:
            self._socket.settimeout(0)
