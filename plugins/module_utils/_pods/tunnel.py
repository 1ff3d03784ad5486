"""A TCP connection to a port of a pod, inside a websocket to the API server."""

from __future__ import annotations

import collections
import contextlib
import math
import socket
import time
from collections.abc import Iterator

from .._cluster.client.api import Api
from .._cluster.client.errors import RequestError
from .._cluster.client.ref import Ref
from .._cluster.client.request import Request
from .websocket import SILENCE_LIMIT, DeadlinePassed, WebSocket

_PROTOCOL = "v4.channel.k8s.io"
# A message begins with the number of its channel. The first one on each channel holds only the port's number.
_DATA, _ERROR = b"\0", b"\1"
MESSAGE_SIZE = 2**17
# The protocol reports a refused connection, but not an accepted one, and many servers let the client speak first.
_REFUSAL_SECONDS = 1
# Nor can it tell the pod that a client has finished sending.
_LAST_ANSWER_SECONDS = 2


class ConnectionRefused(RequestError):
    """Nothing listens on the port."""


class Tunnel:
    """Data is sent while the answer is awaited, so a server may answer before it has read everything."""

    def __init__(self, api: Api, pod: Ref, port: int) -> None:
        request = Request("GET", pod.sub("portforward").object_path(), {"ports": port})
        self._websocket = WebSocket.open(api, request, _PROTOCOL, api.deadline, SILENCE_LIMIT)
        self._unsent: collections.deque[bytes] = collections.deque()
        self._messages = self._websocket.converse(self._outgoing())
        self._announced: set[bytes] = set()

    def close(self) -> None:
        self._websocket.close()

    def sendall(self, data: bytes) -> None:
        self._unsent.extend(_DATA + data[start : start + MESSAGE_SIZE] for start in range(0, len(data), MESSAGE_SIZE))

    def receive(self) -> bytes:
        for message in self._messages:
            channel, data = message[:1], message[1:]
            if not data:
                continue
            if channel not in self._announced:
                self._announced.add(channel)
            elif channel == _ERROR:
                cause = data.decode(errors="replace").strip()
                raise ConnectionRefused(cause) if "connection refused" in cause.lower() else RequestError(cause)
            else:
                return data
        return b""

    def await_acceptance(self) -> None:
        self._websocket.deadline = time.monotonic() + _REFUSAL_SECONDS
        with contextlib.suppress(DeadlinePassed):
            self.receive()

    def relay(self, client: socket.socket) -> None:
        """Copy data both ways until one side has ended the connection."""
        self._websocket.deadline, self._websocket.source = math.inf, client
        self._messages = self._websocket.converse(self._sent_by(client))
        with contextlib.suppress(DeadlinePassed):
            while data := self.receive():
                client.sendall(data)
                if self._websocket.source is None:
                    self._websocket.deadline = time.monotonic() + _LAST_ANSWER_SECONDS

    def _sent_by(self, client: socket.socket) -> Iterator[bytes | None]:
        while True:
            try:
                data = client.recv(MESSAGE_SIZE, socket.MSG_DONTWAIT)
            except BlockingIOError:
                yield None
                continue
            if not data:
                break
            yield _DATA + data
        self._websocket.deadline, self._websocket.source = time.monotonic() + _LAST_ANSWER_SECONDS, None

    def _outgoing(self) -> Iterator[bytes | None]:
        while True:
            yield self._unsent.popleft() if self._unsent else None
