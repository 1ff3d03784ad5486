"""Connections to the API server: directly or through a proxy, with TLS and TCP keep-alive."""

from __future__ import annotations

import contextlib
import http.client
import socket
import warnings
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from ..auth.connection import Connection
from ..auth.credentials import Credential
from ..auth.tls import Scratch, load_client_certificate, proxy_context, server_context
from .errors import RequestError
from .request import header_value

try:
    import urllib3
except ImportError:  # Reported when a Transport is made.
    pass

MAX_CONCURRENCY = 64

# A peer that has gone is noticed after a minute. On macOS, the first of these is called TCP_KEEPALIVE.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}


def new_pool(connection: Connection, credential: Credential, scratch: Scratch) -> Any:
    """Return a urllib3 connection pool. It opens no connection until it is used."""
    options: dict[str, Any] = {"maxsize": MAX_CONCURRENCY, "socket_options": _socket_options()}
    options["cert_reqs"] = "CERT_REQUIRED" if connection.verify else "CERT_NONE"
    host = urlsplit(connection.host)
    if host.scheme == "https":
        context = server_context(connection.server_name or host.hostname, connection.verify, connection.authority)
        if credential.certificate:
            load_client_certificate(context, credential.certificate, credential.key, scratch)
        elif connection.certificate:
            load_client_certificate(context, connection.certificate, connection.key, scratch)
        options.update(ssl_context=context, server_hostname=connection.server_name)
    pool = _manager(connection, options).connection_from_url(connection.host)
    pool.ConnectionCls = type(pool.ConnectionCls.__name__, (_Upgradable, pool.ConnectionCls), {})
    return pool


def is_forwarded(connection: Connection) -> bool:
    """Return whether requests go to a proxy as they are, with a full URL, and not through a tunnel."""
    return connection.host.startswith("http:") and urlsplit(connection.proxy or "").scheme in ("http", "https")


@contextlib.contextmanager
def without_urllib3_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", urllib3.exceptions.HTTPWarning)
        yield


def _socket_options() -> list[tuple[int, int, int]]:
    options = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1), (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]
    for name, value in _KEEP_ALIVE.items():
        if hasattr(socket, name):
            options.append((socket.IPPROTO_TCP, getattr(socket, name), value))
    return options


def _manager(connection: Connection, options: dict[str, Any]) -> Any:
    if not connection.proxy:
        return urllib3.PoolManager(**options)
    proxy = urlsplit(connection.proxy)
    if proxy.scheme.startswith("socks"):
        return _socks_manager(connection.proxy, options)
    if proxy.scheme == "https":
        context = proxy_context(proxy.hostname, connection.verify, connection.authority)
        # Without a tunnel, older versions of urllib3 take the proxy for the server.
        options = {"ssl_context": context, **options, "proxy_ssl_context": context}
    headers = {name: header_value(name, value) for name, value in connection.proxy_headers.items()}
    return urllib3.ProxyManager(connection.proxy, proxy_headers=headers, **options)


def _socks_manager(url: str, options: dict[str, Any]) -> Any:
    try:
        with without_urllib3_warnings():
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
