"""A TCP connection to a port of a pod, inside a websocket to the API server. No local port is opened."""

from __future__ import annotations

import collections
import io
import ssl
from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

from ..._cluster.client.api import Api
from ..._cluster.client.errors import RequestError
from ..._cluster.client.ref import Ref
from ..._cluster.client.request import Request
from ..websocket import SILENCE_LIMIT, PieceReader, WebSocket

_PROTOCOL = "v4.channel.k8s.io"
# A message begins with the number of its channel. The first one on each channel holds only the port's number.
_DATA, _ERROR = b"\0", b"\1"
_MESSAGE_SIZE = 2**17

T = TypeVar("T")


class ConnectionRefused(RequestError):
    """Nothing listens on the port."""


class Stream(Protocol):
    def sendall(self, data: bytes) -> None: ...

    def receive(self) -> bytes:
        """Return the next bytes, or nothing at the end."""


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
        self._unsent.extend(_DATA + data[start : start + _MESSAGE_SIZE] for start in range(0, len(data), _MESSAGE_SIZE))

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

    def _outgoing(self) -> Iterator[bytes | None]:
        while True:
            yield self._unsent.popleft() if self._unsent else None


class TlsStream:
    """TLS to the pod itself, inside the tunnel."""

    def __init__(self, inner: Stream, context: ssl.SSLContext, server_name: str) -> None:
        self._inner = inner
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=server_name)
        self._complete(self._tls.do_handshake)

    def sendall(self, data: bytes) -> None:
        unsent = memoryview(data)
        while unsent:
            unsent = unsent[self._complete(self._tls.write, unsent[:_MESSAGE_SIZE]) :]

    def receive(self) -> bytes:
        try:
            return self._complete(self._tls.read, _MESSAGE_SIZE)
        except (ssl.SSLZeroReturnError, ssl.SSLEOFError):  # Many servers close without saying so in TLS.
            return b""

    def _complete(self, operation: Callable[..., T], *arguments: object) -> T:
        while True:
            try:
                result = operation(*arguments)
            except ssl.SSLWantReadError:
                self._inner.sendall(self._outgoing.read())
                if data := self._inner.receive():
                    self._incoming.write(data)
                else:
                    self._incoming.write_eof()
            else:
                self._inner.sendall(self._outgoing.read())
                return result


class StreamSocket:
    """As much of a socket as http.client uses. Closing it leaves the stream open for the response to be read."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def sendall(self, data: bytes) -> None:
        self._stream.sendall(data)

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(PieceReader(self._stream.receive))

    def close(self) -> None:
        pass
