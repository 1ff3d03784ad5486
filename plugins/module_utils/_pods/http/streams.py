"""TLS and HTTP's view of a socket, on top of a tunnel."""

from __future__ import annotations

import io
import ssl
from collections.abc import Callable
from typing import Protocol, TypeVar

from ..tunnel import MESSAGE_SIZE
from ..websocket import PieceReader

T = TypeVar("T")


class Stream(Protocol):
    def sendall(self, data: bytes) -> None: ...

    def receive(self) -> bytes:
        """Return the next bytes, or nothing at the end."""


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
            unsent = unsent[self._complete(self._tls.write, unsent[:MESSAGE_SIZE]) :]

    def receive(self) -> bytes:
        try:
            return self._complete(self._tls.read, MESSAGE_SIZE)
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
