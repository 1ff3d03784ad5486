"""Sends one message, on a connection that an earlier message with the same route has left open, or else on a new one.

The connections are those of the run's keeper where that is possible, and else those of this process.
"""

from __future__ import annotations

import contextlib
import http.client
import io
import math
import os
import re
import socket
import ssl
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from ..._runtime import keeper
from ..._runtime.store import RunStore
from ..auth.connection import Connection
from ..auth.credentials import Credential
from ..auth.tls import KeyPair, Trust
from .errors import RequestError
from .request import Message, header_value

try:
    import urllib3
except ImportError:  # Reported when a Transport is made.
    pass

MAX_CONCURRENCY = 64
# A load balancer may drop a connection that is idle for longer, without telling either end.
LONGEST_IDLE_SECONDS = 5
# The server names the first field manager after this, and apply conflicts name that manager.
USER_AGENT = "OpenAPI-Generator/kubernetes.core/python"

# A peer that has gone is noticed after a minute. On macOS, the first of these is called TCP_KEEPALIVE.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}

Headers = tuple[tuple[str, str], ...]


class NoAnswer(Exception):
    """Unlike the errors of urllib3, these keep their text on the way from the keeper."""


class NotSent(NoAnswer):
    """No connection came about."""


class Broken(NoAnswer):
    """The connection ended early."""


class Silent(NoAnswer):
    """The server took longer than the timeout."""


class TlsRefused(NoAnswer):
    """One side has not accepted the other, and would not at another attempt."""


@dataclass(frozen=True, repr=False)
class Route:
    """The server, the way there, and the user. Messages share a connection only if all of this is equal."""

    host: str
    server_name: str | None
    proxy: str | None
    proxy_headers: Headers
    trust: Trust
    key_pair: KeyPair | None
    identity: Headers

    @classmethod
    def of(cls, connection: Connection, credential: Credential) -> Route:
        uses_tls = connection.host.startswith("https:")
        verify = connection.verify and (uses_tls or urlsplit(connection.proxy or "").scheme == "https")
        holder = credential if credential.certificate else connection
        identity = [("User-Agent", USER_AGENT), *connection.impersonation]
        if credential.authorization:
            identity.append(("Authorization", credential.authorization))
        return cls(
            host=connection.host,
            server_name=connection.server_name,
            proxy=connection.proxy,
            proxy_headers=tuple((name, header_value(name, value)) for name, value in connection.proxy_headers.items()),
            trust=Trust.of(verify, connection.authority),
            key_pair=KeyPair.of(holder.certificate, holder.key) if uses_tls and holder.certificate else None,
            identity=tuple((name, header_value(name, value)) for name, value in identity),
        )

    def target(self, url: str) -> str:
        """Without a tunnel, a proxy needs the whole URL."""
        if self.host.startswith("http:") and urlsplit(self.proxy or "").scheme in ("http", "https"):
            return url
        return urlsplit(url)._replace(scheme="", netloc="").geturl() or "/"


# Each route's urllib3 pool, and when it was last used. A fork must not share its parent's sockets.
_pools: dict[Route, tuple[Any, float]] = {}
os.register_at_fork(after_in_child=_pools.clear)


def send(route: Route, message: Message, timeout: float, sender: RunStore) -> Any:
    """Return urllib3's response, whatever its status, or raise NoAnswer. Nothing is sent twice here."""
    if message.stream:
        return _open(route, message, timeout)
    with as_no_answer():
        body, headers, status, reason = sender.call(_fetch, route, message, timeout)
        return urllib3.HTTPResponse(io.BytesIO(body), headers, status, reason=reason)


@contextlib.contextmanager
def as_no_answer() -> Iterator[None]:
    try:
        yield
    except (urllib3.exceptions.HTTPError, http.client.HTTPException, OSError, keeper.KeeperDied) as error:
        text = re.sub(r"<[\w.]+ object at \w+>[:,] |HTTPS?Connection(Pool)?\(.*?\): ", "", str(error))
        raise _kind_of(error)(text) from error


def _kind_of(error: Exception) -> type[NoAnswer]:
    errors = urllib3.exceptions
    if isinstance(error, (errors.NewConnectionError, errors.ProxyError)):
        return NotSent
    tls_ended_early = any(isinstance(cause, ssl.SSLEOFError) for cause in error.args)
    if tls_ended_early or isinstance(error, (errors.ProtocolError, keeper.KeeperDied)):
        return Broken
    if isinstance(error, errors.SSLError):
        return TlsRefused
    return Silent if isinstance(error, errors.ReadTimeoutError) else NoAnswer


def _fetch(route: Route, message: Message, timeout: float) -> tuple[bytes, Any, int, str]:
    """Return the answer as plain data, with its body still compressed."""
    response = _open(route, message, timeout)
    return response.data, list(response.headers.items()), response.status, response.reason


def _open(route: Route, message: Message, timeout: float) -> Any:
    # Impersonate-Group repeats. In urllib3 1.26, the mapping that allows this is public only as part of a response.
    headers = urllib3.HTTPResponse(headers=dict(message.headers)).headers
    headers.extend(route.identity)
    # urllib3 would print a warning for each request that is not verified, though the user has asked for that.
    quiet = contextlib.nullcontext() if route.trust.verify else _without_urllib3_warnings()
    try:
        with as_no_answer(), quiet:
            return _pool(route).urlopen(
                message.method,
                route.target(message.url),
                body=message.body,
                headers=headers,
                timeout=timeout if timeout < math.inf else None,
                preload_content=not message.stream,
                decode_content=message.stream,
                retries=False,
                redirect=False,
                assert_same_host=False,
            )
    except NoAnswer:
        # Whatever has ended this connection may have ended the idle ones too.
        _pools.pop(route, None)
        raise


def _pool(route: Route) -> Any:
    now = time.monotonic()
    for known, (_idle, last_used) in _pools.copy().items():
        if now - last_used >= LONGEST_IDLE_SECONDS:
            _pools.pop(known, None)
    pool, _last_used = _pools.get(route) or _pools.setdefault(route, (_new_pool(route), now))
    _pools[route] = pool, now
    return pool


def _new_pool(route: Route) -> Any:
    options: dict[str, Any] = {"maxsize": MAX_CONCURRENCY, "socket_options": _socket_options()}
    options["cert_reqs"] = "CERT_REQUIRED" if route.trust.verify else "CERT_NONE"
    host = urlsplit(route.host)
    if host.scheme == "https":
        context = route.trust.context(route.server_name or host.hostname)
        if route.key_pair:
            route.key_pair.load_into(context)
        options.update(ssl_context=context, server_hostname=route.server_name)
    pool = _manager(route, options).connection_from_url(route.host)
    pool.ConnectionCls = type(pool.ConnectionCls.__name__, (_Upgradable, pool.ConnectionCls), {})
    return pool


@contextlib.contextmanager
def _without_urllib3_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", urllib3.exceptions.HTTPWarning)
        yield


def _socket_options() -> list[tuple[int, int, int]]:
    options = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1), (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]
    for name, value in _KEEP_ALIVE.items():
        if hasattr(socket, name):
            options.append((socket.IPPROTO_TCP, getattr(socket, name), value))
    return options


def _manager(route: Route, options: dict[str, Any]) -> Any:
    if not route.proxy:
        return urllib3.PoolManager(**options)
    proxy = urlsplit(route.proxy)
    if proxy.scheme.startswith("socks"):
        return _socks_manager(route.proxy, options)
    if proxy.scheme == "https":
        context = route.trust.context(proxy.hostname, for_proxy=True)
        # Without a tunnel, older versions of urllib3 take the proxy for the server.
        options = {"ssl_context": context, **options, "proxy_ssl_context": context}
    return urllib3.ProxyManager(route.proxy, proxy_headers=dict(route.proxy_headers), **options)


def _socks_manager(url: str, options: dict[str, Any]) -> Any:
    try:
        with _without_urllib3_warnings():
            from urllib3.contrib.socks import SOCKSProxyManager
    except ImportError:
        raise RequestError("a SOCKS proxy needs the Python library PySocks") from None
    proxy = urlsplit(url)
    if proxy.scheme == "socks5":
        # As with kubectl, the proxy resolves the name, which may exist only on its side.
        proxy = proxy._replace(scheme="socks5h")
    username = unquote(proxy.username) if proxy.username else None
    password = unquote(proxy.password) if proxy.password else None
    return SOCKSProxyManager(proxy.geturl(), username, password, **options)


class _Upgradable:
    """Lets a websocket take over the socket of an HTTP connection.

    http.client reads ahead of the headers, and so would keep the first frames in a buffer of its own.
    """

    def putheader(self, header: str, *values: str) -> None:
        if header == "Upgrade":
            self.response_class = _unbuffered_response
        super().putheader(header, *values)  # type: ignore[misc]


def _unbuffered_response(sock: Any, *args: Any, **kwargs: Any) -> http.client.HTTPResponse:
    unbuffered: Any = _UnbufferedSocket(sock)
    return http.client.HTTPResponse(unbuffered, *args, **kwargs)


class _UnbufferedSocket:
    def __init__(self, sock: Any) -> None:
        self._socket = sock

    def makefile(self, mode: str) -> Any:
        return self._socket.makefile(mode, buffering=1)
