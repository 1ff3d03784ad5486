"""A websocket to the API server.

The transport makes the handshake, so it has the identity, proxy, TLS settings, redirects and retries of every other
request. The socket is then taken over from urllib3.

The frames (RFC 6455) are our own because the websocket-client library opens its own connection, cannot send and
receive at the same time, and takes about three times as long to mask a frame.
"""

from __future__ import annotations

import base64
import contextlib
import functools
import hashlib
import io
import math
import os
import selectors
import socket
import ssl
import struct
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._cluster.client.api import Api
from .._cluster.client.errors import ApiError, NetworkError, RequestError
from .._cluster.client.request import Message, Request

# As in client-go. The pings also keep a load balancer from closing the connection of a quiet command.
PING_INTERVAL = 5.0
SILENCE_LIMIT = 60.0

_SWITCHING_PROTOCOLS = range(101, 102)
_ACCEPT_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_NORMAL_CLOSURE = (1000).to_bytes(2, "big")
_READ_SIZE = 2**16
_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)

_BINARY, _CLOSE, _PING, _PONG = 0x2, 0x8, 0x9, 0xA
# The bits of a frame's first byte, and of its second.
_FINAL, _RESERVED, _OPCODE = 0x80, 0x70, 0x0F
_MASKED = 0x80
# These two lengths say that the real one follows, in 2 or 8 bytes.
_LENGTH_16, _LENGTH_64 = 126, 127


class DeadlinePassed(RequestError):
    """The deadline came before the server closed the connection."""


class WebSocket:
    def __init__(self, response: Any, deadline: float, silence_limit: float) -> None:
        self.deadline = deadline
        # A socket from which the outgoing messages are read. Its data ends a wait too.
        self.source: socket.socket | None = None
        self._silence_limit = silence_limit
        self._response = response
        self._socket = response.connection.sock
        self._socket.settimeout(0)
        self._writable = True
        # The rest of the frame that is being sent, and the control frames to send after it.
        self._unsent = memoryview(b"")
        self._sending_data = False
        self._control_frames: dict[int, bytes] = {}
        self._next_ping = time.monotonic() + PING_INTERVAL
        self._unanswered_since = math.inf

    @classmethod
    def open(cls, api: Api, request: Request, protocol: str, deadline: float, silence_limit: float) -> WebSocket:
        key = base64.b64encode(os.urandom(16)).decode()
        headers = {
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": key,
            "Sec-WebSocket-Protocol": protocol,
        }
        message = Message("GET", api.transport.url(request), headers, repeatable=request.repeatable, stream=True)
        try:
            response = api.transport.respond(message, api.warn, deadline, _SWITCHING_PROTOCOLS)
        except ApiError as error:
            resource = f"pods/{request.path[-1]}"
            if error.status == 403 and f'cannot get resource "{resource}"' in error.message:
                error.reword(f"{error}. Unlike kubectl, a websocket needs the verb get on {resource} as well as create")
            raise
        try:
            _check_handshake(response.headers, key, protocol)
        except RequestError:
            response.close()
            raise
        return cls(response, deadline, silence_limit)

    def close(self) -> None:
        if self._writable and not self._unsent:
            with contextlib.suppress(OSError):
                self._socket.send(_frame(_CLOSE, _NORMAL_CLOSURE))
        self._writable = False
        self._response.close()
        self._response.release_conn()

    def converse(self, outgoing: Iterable[bytes | None]) -> Iterator[bytes]:
        """Send the messages while yielding the server's, until it closes the connection. None means none for now."""
        messages, decoder = iter(outgoing), Decoder()
        while time.monotonic() < self.deadline:
            # What has arrived goes first: the server may not read on until it has been able to write.
            data = self._receive()
            for opcode, payload in decoder.feed(data):
                if opcode == _CLOSE:
                    return
                if opcode == _PING:
                    self._control_frames[_PONG] = payload
                elif opcode == _BINARY:
                    yield payload
            if not data:
                self._keep_alive()
                self._prepare_frame(messages)
                self._wait_and_send()
        raise DeadlinePassed("the deadline has passed")

    def _receive(self) -> bytes:
        try:
            data: bytes = self._socket.recv(_READ_SIZE)
        except _WOULD_BLOCK:
            return b""
        except OSError as error:
            raise NetworkError(f"the connection broke: {error}") from error
        if not data:
            raise NetworkError("the connection broke: it was closed from the other side")
        self._next_ping = time.monotonic() + PING_INTERVAL
        self._unanswered_since = math.inf
        return data

    def _keep_alive(self) -> None:
        now = time.monotonic()
        if now - self._unanswered_since >= self._silence_limit:
            raise NetworkError(f"the connection broke: the server has not answered for {self._silence_limit:g} seconds")
        if now >= self._next_ping:
            self._control_frames[_PING] = b""
            self._next_ping = now + PING_INTERVAL
            self._unanswered_since = min(self._unanswered_since, now)

    def _prepare_frame(self, messages: Iterator[bytes | None]) -> None:
        if self._unsent or not self._writable:
            return
        self._sending_data = not self._control_frames
        if self._control_frames:
            self._unsent = memoryview(_frame(*self._control_frames.popitem()))
        elif (message := next(messages, None)) is not None:
            self._unsent = memoryview(_frame(_BINARY, message))

    def _wait_and_send(self) -> None:
        events = selectors.EVENT_READ
        if self._unsent:
            events |= selectors.EVENT_WRITE
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, events)
            if self.source and self._writable and not self._unsent:
                selector.register(self.source, selectors.EVENT_READ)
            ready = selector.select(min(self.deadline, self._next_ping) - time.monotonic())
        if any(happened & selectors.EVENT_WRITE for _key, happened in ready):
            self._send()

    def _send(self) -> None:
        try:
            # Inside a proxy's own TLS, urllib3 loses what it cannot send at once, so the send has to block.
            if not isinstance(self._socket, socket.socket):
                limit = min(self.deadline - time.monotonic(), self._silence_limit)
                self._socket.settimeout(max(limit, 0) if limit < math.inf else None)
            sent = self._socket.send(self._unsent)
        except _WOULD_BLOCK:
            return
        except OSError:  # The server has stopped listening, and may have said why.
            self._unsent, self._writable = memoryview(b""), False
            return
        finally:
            self._socket.settimeout(0)
        self._unsent = self._unsent[sent:]
        # On a slow link a ping waits behind the data, so a server that takes data counts as answering.
        if self._sending_data:
            self._unanswered_since = math.inf


class PieceReader(io.RawIOBase):
    """A binary file that reads the pieces of a channel. `next_piece` returns nothing at the end."""

    def __init__(self, next_piece: Callable[[], bytes]) -> None:
        self._next_piece = next_piece
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unread = self._unread or memoryview(self._next_piece())
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size


def _frame(opcode: int, payload: bytes) -> bytes:
    return encode_frame(opcode, payload, mask_key=os.urandom(4))


def encode_frame(opcode: int, payload: bytes, mask_key: bytes) -> bytes:
    size = len(payload)
    if size < _LENGTH_16:
        header = struct.pack("!BB", _FINAL | opcode, _MASKED | size)
    elif size < 2**16:
        header = struct.pack("!BBH", _FINAL | opcode, _MASKED | _LENGTH_16, size)
    else:
        header = struct.pack("!BBQ", _FINAL | opcode, _MASKED | _LENGTH_64, size)
    return header + mask_key + _masked(payload, mask_key)


def _masked(payload: bytes, key: bytes) -> bytearray:
    """XOR the payload with the repeated key. Every fourth byte meets the same byte of it, so a table does the work."""
    masked = bytearray(payload)
    for offset, key_byte in enumerate(key):
        masked[offset::4] = masked[offset::4].translate(_xor_table(key_byte))
    return masked


@functools.cache
def _xor_table(key_byte: int) -> bytes:
    return bytes(byte ^ key_byte for byte in range(256))


class Decoder:
    """Turns a server's bytes, however they are cut up, into the opcode and payload of whole messages."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._fragments: list[bytes] = []

    def feed(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        self._buffer += data
        while frame := self._take_frame():
            flags, payload = frame
            if flags & _OPCODE in (_CLOSE, _PING, _PONG):
                yield flags & _OPCODE, payload
                continue
            self._fragments.append(payload)
            if flags & _FINAL:
                message, self._fragments = b"".join(self._fragments), []
                yield _BINARY, message

    def _take_frame(self) -> tuple[int, bytes] | None:
        buffer = self._buffer
        if len(buffer) < 2:
            return None
        flags, length = buffer[0], buffer[1]
        if flags & _RESERVED or length & _MASKED:
            raise RequestError("the server sent a websocket frame that is masked or has reserved bits set")
        start = 2
        if length >= _LENGTH_16:
            start += 2 if length == _LENGTH_16 else 8
            length = int.from_bytes(buffer[2:start], "big")
        end = start + length
        if len(buffer) < end:
            return None
        payload = bytes(buffer[start:end])
        del buffer[:end]
        return flags, payload


def _check_handshake(headers: Any, key: str, protocol: str) -> None:
    digest = hashlib.sha1(f"{key}{_ACCEPT_SUFFIX}".encode(), usedforsecurity=False).digest()
    if headers.get("Upgrade", "").lower() != "websocket" or "upgrade" not in headers.get("Connection", "").lower():
        raise RequestError("the server did not upgrade the connection to a websocket")
    if headers.get("Sec-WebSocket-Accept") != base64.b64encode(digest).decode():
        raise RequestError("the server's Sec-WebSocket-Accept header does not match the websocket request")
    if headers.get("Sec-WebSocket-Protocol") != protocol:
        raise ApiError(400, "Bad Request", f"the server did not agree to the protocol {protocol}")
