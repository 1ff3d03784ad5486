"""Sends HTTP requests to one port of one pod."""

from __future__ import annotations

import contextlib
import http.client
import io
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar
from urllib.parse import urljoin, urlsplit

from ..._cluster.client.api import Api
from ..._cluster.client.errors import RequestError
from ..._cluster.client.ref import PODS, Ref
from ..choice import Members
from ..ports import ports_of
from ..tunnel import MESSAGE_SIZE, ConnectionRefused, Tunnel
from ..websocket import PieceReader
from .request import HttpRequest, PodTls, escaped
from .response import Expectation, HttpResponse

_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 10
_DEFAULT_PORTS = {"http": 80, "https": 443}
_UNTRUSTED_HINT = "Set ca_path to its authority and server_name to its name, or set url_validate_certs: false"

T = TypeVar("T")


@dataclass
class PodClient:
    api: Api
    pod: Ref
    port: int
    # The name and port under which the pod is addressed, as in the Host header.
    authority: str
    tls: PodTls | None
    # Whether the pod may have received a request.
    has_sent: bool = False

    @classmethod
    def to(cls, api: Api, members: Members, port: str | None, host_header: str | None, tls: PodTls | None) -> PodClient:
        pod = members.choose_pod(api)
        outer_port, pod_port = ports_of(members, pod, port)
        is_service = members.ref.resource.group_kind == "Service"
        host = f"{members.ref.name}.{members.ref.namespace}.svc" if is_service else "localhost"
        authority = host if outer_port == _DEFAULT_PORTS["https" if tls else "http"] else f"{host}:{outer_port}"
        return cls(api, Ref(PODS).of(pod), pod_port, host_header or authority, tls)

    def url(self, request: HttpRequest) -> str:
        return f"{'https' if self.tls else 'http'}://{self.authority}{request.target}"

    def fetch(self, request: HttpRequest, expectation: Expectation) -> tuple[HttpRequest, HttpResponse]:
        """Return the last request and its response. A redirect is followed only to the same origin, on this pod."""
        for _redirect in range(_MAX_REDIRECTS + 1):
            with self._sent(request) as answer:
                response = HttpResponse(answer.status, answer.reason, answer.headers)
                target = self._redirect_target(request, response)
                if not expectation.follows_redirects or target is None or response.status in expectation.statuses:
                    is_wanted = response.is_json or expectation.wants_content(response.status)
                    return request, replace(response, body=answer.read()) if is_wanted else response
            request = request.redirected(response.status, target)
        raise RequestError(f"there were more than {_MAX_REDIRECTS} redirects")

    def _redirect_target(self, request: HttpRequest, response: HttpResponse) -> str | None:
        location = response.headers.get("Location")
        if response.status not in _REDIRECTS or not location:
            return None
        try:
            url = urljoin(self.url(request), location)
            if _origin(url) != _origin(self.url(request)):
                return None
        except ValueError:
            return None
        parts = urlsplit(url)
        query = f"?{parts.query}" if parts.query else ""
        # http.client has read the header's bytes as Latin-1.
        return escaped(f"{parts.path or '/'}{query}", "latin-1")

    @contextlib.contextmanager
    def _sent(self, request: HttpRequest) -> Iterator[http.client.HTTPResponse]:
        had_sent = self.has_sent
        with contextlib.closing(Tunnel(self.api, self.pod, self.port)) as tunnel:
            try:
                with self._exchange(self._secured(tunnel), request) as answer:
                    yield answer
            except ConnectionRefused as error:
                self.has_sent = had_sent
                error.reword(f"nothing listens on port {self.port} of the pod's loopback address: {error}")
                raise
            except ssl.SSLCertVerificationError as error:
                cause = error.verify_message.rstrip(".")
                raise RequestError(f"the pod's certificate is not trusted: {cause}. {_UNTRUSTED_HINT}") from error
            except http.client.RemoteDisconnected as error:
                raise RequestError(f"port {self.port} of the pod closed the connection without an answer") from error
            except http.client.IncompleteRead as error:
                raise RequestError("the connection was closed before the end of the response") from error
            except http.client.HTTPException as error:
                raise RequestError(f"the answer is not valid HTTP: {error!r}. Is scheme right?") from error
            except OSError as error:
                raise RequestError(error) from error

    def _secured(self, tunnel: Tunnel) -> _Stream:
        if not self.tls:
            return tunnel
        try:
            name = self.tls.server_name or urlsplit(f"//{self.authority}").hostname
            return _TlsStream(tunnel, self.tls.context, name or "")
        except ssl.SSLError:
            raise
        except ValueError as error:
            raise RequestError(f"server_name or the Host header is not a host name: {error}") from error

    def _exchange(self, stream: _Stream, request: HttpRequest) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("pod")
        # It must never open a socket of its own.
        connection.auto_open = 0
        connection.sock = _StreamSocket(stream)
        host = {} if request.header("Host") else {"Host": self.authority}
        self.has_sent = True
        connection.request(request.method, request.target, request.body, {**host, **request.headers})
        return connection.getresponse()


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)


class _Stream(Protocol):
    def sendall(self, data: bytes) -> None: ...

    def receive(self) -> bytes:
        """Return the next bytes, or nothing at the end."""


class _TlsStream:
    """TLS to the pod itself, inside the tunnel."""

    def __init__(self, inner: _Stream, context: ssl.SSLContext, server_name: str) -> None:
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


class _StreamSocket:
    """As much of a socket as http.client uses. Closing it leaves the stream open for the response to be read."""

    def __init__(self, stream: _Stream) -> None:
        self._stream = stream

    def sendall(self, data: bytes) -> None:
        self._stream.sendall(data)

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(PieceReader(self._stream.receive))

    def close(self) -> None:
        pass
