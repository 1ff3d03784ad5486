"""The only place that sends HTTP to the API server: identity, timeouts, retries and warnings."""

from __future__ import annotations

import contextlib
import http.client
import math
import random
import re
import ssl
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from .._errors import CoreException
from ._credentials import Proof
from ._failures import ApiError, NetworkError, RequestError
from ._request import Request, encode_body, header_value
from ._settings import Settings, Warn
from ._tls import Pem, Scratch, tls_context

try:
    import urllib3
    from urllib3._collections import HTTPHeaderDict  # Exported at the top only from urllib3 2.
except ImportError:  # It comes with the kubernetes package, whose absence is reported first.
    pass

# The server names the first field manager after this, and apply conflicts name that manager.
USER_AGENT = "OpenAPI-Generator/kubernetes.core/python"
MAX_CONCURRENCY = 64

_INVITED_RETRIES = 10
_UNINVITED_RETRIES = 4
_LONGEST_PAUSE = 60
# A request that starts just before a deadline still gets time to be answered.
_SHORTEST_TIMEOUT = 3
_WARNING = re.compile(r'\b299 \S+ "((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Message:
    """A request as it goes over the wire, without the identity."""

    method: str
    target: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    repeatable: bool = True
    resent_body: bytes | None = None
    stream: bool = False
    # A watch is silent for as long as nothing happens, so only a deadline bounds it.
    endless: bool = False


@dataclass(frozen=True)
class Answer:
    response: Any
    resent: bool


class Transport:
    def __init__(self, settings: Settings, scratch: Scratch) -> None:
        self.settings = settings
        self.scratch = scratch
        self._pools: dict[Pem | None, Any] = {}
        self._lock = threading.Lock()

    def proof(self) -> Proof:
        with _connecting():
            return self.settings.credentials.current()

    def identity_headers(self, proof: Proof) -> list[tuple[str, str]]:
        authorization = [("Authorization", proof.authorization)] if proof.authorization else []
        headers = [("User-Agent", USER_AGENT), *authorization, *self.settings.impersonation]
        return [(name, header_value(name, value)) for name, value in headers]

    def tls_context(self, proof: Proof) -> ssl.SSLContext:
        settings = self.settings
        holder = proof if proof.certificate else settings
        with _connecting():
            return tls_context(settings.verify, settings.authority, holder.certificate, holder.key, self.scratch)

    def send(self, request: Request, warn: Warn, deadline: float = math.inf) -> bytes:
        """Return the body of a successful answer."""
        body: bytes = self._checked(request, warn, deadline, stream=False).data
        return body

    def lines(self, request: Request, warn: Warn, deadline: float) -> Iterator[bytes]:
        """Yield the lines of a successful answer as they arrive."""
        response = self._checked(request, warn, deadline, stream=True)
        try:
            pending = b""
            for chunk in response.stream():
                *complete, pending = (pending + chunk).split(b"\n")
                yield from filter(None, complete)
        except _network_errors() as error:
            raise self._network_failure(error) from error
        finally:
            response.close()
            response.release_conn()

    def exchange(self, message: Message, deadline: float = math.inf) -> Answer:
        """Send until there is an answer that a retry would not improve, whatever its status."""
        resent = renewed = False
        attempt = 0
        while True:
            proof = self.proof()
            try:
                response = self._attempt(message, proof, resent, deadline)
            except _network_errors() as error:
                unsent = isinstance(error, (urllib3.exceptions.NewConnectionError, urllib3.exceptions.ProxyError))
                broken = isinstance(error, urllib3.exceptions.ProtocolError) or _is_tls_eof(error)
                pause = _backoff(attempt) if unsent or (broken and message.repeatable) else None
                if not _sleep(pause, deadline):
                    raise self._network_failure(error, unsent or message.method == "GET") from error
                resent = resent or not unsent
            else:
                if response.status == 401 and message.repeatable and not renewed and self._renew(proof):
                    renewed = True
                elif not _sleep(_pause_after(response, message, attempt), deadline):
                    return Answer(response, resent)
                resent = resent or response.status >= 500
                response.drain_conn()
            attempt += 1

    def _renew(self, refused: Proof) -> bool:
        with _connecting():
            return self.settings.credentials.renew(refused)

    def _checked(self, request: Request, warn: Warn, deadline: float, stream: bool) -> Any:
        headers = {"Accept": request.accept, **({} if request.body is None else {"Content-Type": request.content_type})}
        body, resent_body = encode_body(request.body), encode_body(request.resent_body)
        message = Message(
            request.method, request.target, headers, body, request.repeatable, resent_body, stream, stream
        )
        return self.respond(message, warn, deadline)

    def respond(self, message: Message, warn: Warn, deadline: float, wanted: range = range(200, 300)) -> Any:
        """Return a response with a wanted status, and raise any other."""
        answer = self.exchange(message, deadline)
        response = answer.response
        for header in response.headers.getlist("Warning"):
            for quoted in _WARNING.findall(header.encode("latin-1").decode(errors="replace")):
                warn(re.sub(r"\\(.)", r"\1", quoted))
        if response.status in wanted:
            return response
        try:
            refusal = ApiError(response.status, response.reason or "", response.data.decode(errors="replace"))
        except _network_errors() as error:
            raise self._network_failure(error) from error
        refusal.resent = answer.resent
        raise refusal

    def _attempt(self, message: Message, proof: Proof, resent: bool, deadline: float) -> Any:
        headers = HTTPHeaderDict(message.headers)
        for name, value in self.identity_headers(proof):
            headers.add(name, value)
        host = self.settings.host
        forwarded = (self.settings.proxy or "").startswith("http") and host.startswith("http:")
        remaining = max(deadline - time.monotonic(), _SHORTEST_TIMEOUT)
        timeout = remaining if message.endless else min(remaining, self.settings.request_timeout)
        with _quietly(not self.settings.verify):
            return self._pool(proof).urlopen(
                message.method,
                (host if forwarded else urlsplit(host).path) + message.target,
                body=(resent and message.resent_body) or message.body,
                headers=headers,
                timeout=timeout if timeout < math.inf else None,
                preload_content=not message.stream,
                retries=False,
                redirect=False,
                assert_same_host=False,
            )

    def _pool(self, proof: Proof) -> Any:
        with self._lock:
            if proof.certificate not in self._pools:
                self._pools[proof.certificate] = self._manager(proof).connection_from_url(self.settings.host)
            return self._pools[proof.certificate]

    def _manager(self, proof: Proof) -> Any:
        settings = self.settings
        options: dict[str, Any] = {"maxsize": MAX_CONCURRENCY}
        if settings.host.startswith("https:"):
            options["ssl_context"] = self.tls_context(proof)
            options["cert_reqs"] = "CERT_REQUIRED" if settings.verify else "CERT_NONE"
            options["server_hostname"] = settings.server_name
        if not settings.proxy:
            return urllib3.PoolManager(**options)
        if settings.proxy.startswith("socks"):
            return _socks_manager(settings.proxy, options)
        headers = {name: header_value(name, value) for name, value in settings.proxy_headers.items()}
        return urllib3.ProxyManager(settings.proxy, proxy_headers=headers, **options)

    def _network_failure(self, error: Exception, harmless: bool = True) -> RequestError:
        text = re.sub(r"<[\w.]+ object at \w+>[:,] |HTTPS?Connection(Pool)?\(.*?\): ", "", str(error))
        message = f"Request to {self.settings.host} failed: {text}"
        if isinstance(error, urllib3.exceptions.SSLError) and not _is_tls_eof(error):
            return RequestError(message)
        return NetworkError(message if harmless else f"{message}. The server may have carried it out")


def _socks_manager(proxy: str, options: dict[str, Any]) -> Any:
    try:
        with _quietly(True):
            from urllib3.contrib.socks import SOCKSProxyManager
    except ImportError:
        raise RequestError("a SOCKS proxy needs the Python library PySocks") from None
    return SOCKSProxyManager(proxy, **options)


def _network_errors() -> tuple[type[Exception], ...]:
    return urllib3.exceptions.HTTPError, http.client.HTTPException, OSError


def _is_tls_eof(error: Exception) -> bool:
    return any(isinstance(cause, ssl.SSLEOFError) for cause in error.args)


@contextlib.contextmanager
def _connecting() -> Iterator[None]:
    try:
        yield
    except CoreException as error:
        raise RequestError(error) from error


@contextlib.contextmanager
def _quietly(wanted: bool) -> Iterator[None]:
    """Keep urllib3 from printing a warning about what the user has asked for."""
    with warnings.catch_warnings() if wanted else contextlib.nullcontext():
        if wanted:
            warnings.simplefilter("ignore", urllib3.exceptions.HTTPWarning)
        yield


def _pause_after(response: Any, message: Message, attempt: int) -> float | None:
    """Return how long to wait before sending again, or None for an answer that stands."""
    if not (response.status == 429 or (response.status >= 500 and message.repeatable)):
        return None
    # A disruption budget refuses an eviction with 429 too, but whether to wait for it is the user's choice.
    if response.status == 429 and not message.stream and b'"DisruptionBudget"' in response.data:
        return None
    invitation = response.headers.get("Retry-After", "")
    if invitation.isdecimal():
        return min(int(invitation), _LONGEST_PAUSE) if attempt < _INVITED_RETRIES else None
    return _backoff(attempt) if response.status in (429, 502, 503, 504) else None


def _backoff(attempt: int) -> float | None:
    return 0.1 * 2.0**attempt * random.uniform(1, 1.5) if attempt < _UNINVITED_RETRIES else None


def _sleep(pause: float | None, deadline: float) -> bool:
    if pause is None or time.monotonic() + pause > deadline:
        return False
    time.sleep(pause)
    return True
