"""Sends HTTP requests to one port of one pod."""

from __future__ import annotations

import contextlib
import http.client
import ssl
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import urljoin, urlsplit

from ..._cluster.client.api import Api
from ..._cluster.client.errors import RequestError
from ..._cluster.client.ref import Ref
from ..tunnel import ConnectionRefused, Tunnel
from .request import HttpRequest, PodTls, escaped
from .response import Expectation, HttpResponse
from .streams import Stream, StreamSocket, TlsStream

_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 10
_DEFAULT_PORTS = {"http": 80, "https": 443}
_UNTRUSTED_HINT = "Set ca_path to its authority and server_name to its name, or set url_validate_certs: false"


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

    def _secured(self, tunnel: Tunnel) -> Stream:
        if not self.tls:
            return tunnel
        try:
            name = self.tls.server_name or urlsplit(f"//{self.authority}").hostname
            return TlsStream(tunnel, self.tls.context, name or "")
        except ssl.SSLError:
            raise
        except ValueError as error:
            raise RequestError(f"server_name or the Host header is not a host name: {error}") from error

    def _exchange(self, stream: Stream, request: HttpRequest) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("pod")
        # It must never open a socket of its own.
        connection.auto_open = 0
        connection.sock = StreamSocket(stream)
        host = {} if request.header("Host") else {"Host": self.authority}
        self.has_sent = True
        connection.request(request.method, request.target, request.body, {**host, **request.headers})
        return connection.getresponse()


def authority_of(host: str, port: int, tls: PodTls | None) -> str:
    return host if port == _DEFAULT_PORTS["https" if tls else "http"] else f"{host}:{port}"


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)
