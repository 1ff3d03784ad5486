"""The only place that sends HTTP to the API server: identity, timeouts, retries, redirects and warnings."""

from __future__ import annotations

import contextlib
import http.client
import math
import re
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from ..._runtime.errors import CoreException
from ..._runtime.libraries import require
from ..._runtime.module import Warn
from ..auth.connection import Connection
from ..auth.credentials import Credential
from ..auth.tls import Pem, Scratch
from . import redirects, retries
from .errors import ApiError, GatewayError, NetworkError, RequestError
from .pool import is_forwarded, without_urllib3_warnings
from .recent_pool import recent_or_new_pool
from .request import Request, encode_body, header_value

try:
    import urllib3
except ImportError:  # Reported when a Transport is made.
    pass

# The server names the first field manager after this, and apply conflicts name that manager.
USER_AGENT = "OpenAPI-Generator/kubernetes.core/python"

# A request that starts just before a deadline still gets time to be answered.
_SHORTEST_TIMEOUT = 3
# A denial begins with other words, and cannot hold these with their quotation marks unescaped.
_UNREACHABLE_WEBHOOK = re.compile(rb'"message": ?"Internal error occurred: failed calling webhook')
_WARNING = re.compile(r'\b299 \S+ "((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Message:
    """A request as it goes over the wire, without the identity."""

    method: str
    url: str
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
    # Whether an earlier attempt may have been carried out.
    resent: bool


class Transport:
    def __init__(self, connection: Connection, scratch: Scratch) -> None:
        require("urllib3", "1.26")
        self.connection = connection
        self.scratch = scratch
        self.startup_retry = retries.StartupRetry(connection.retry_timeout)
        self._pools: dict[Pem | None, Any] = {}
        self._lock = threading.Lock()

    def credential(self) -> Credential:
        with _as_request_error():
            return self.connection.credentials.current()

    def url(self, request: Request) -> str:
        return self.connection.host + request.target

    def send(self, request: Request, warn: Warn, deadline: float = math.inf) -> bytes:
        """Return the body of a successful answer."""
        body: bytes = self.respond(self._message(request, stream=False), warn, deadline).data
        return body

    def lines(self, request: Request, warn: Warn, deadline: float) -> Iterator[bytes]:
        """Yield the lines of a successful answer as they arrive. Silence up to the deadline is a NetworkError."""
        response = self.respond(self._message(request, stream=True), warn, deadline)
        try:
            pending = b""
            for chunk in response.stream():
                *complete, pending = (pending + chunk).split(b"\n")
                yield from filter(None, complete)
            if pending:
                yield pending
        except _network_errors() as error:
            raise self._network_failure(error) from error
        finally:
            response.close()
            response.release_conn()

    def respond(self, message: Message, warn: Warn, deadline: float, wanted: range = range(200, 300)) -> Any:
        """Return a response with a wanted status, and raise any other."""
        answer = self.exchange(message, deadline)
        response = answer.response
        for warning in _warnings(response):
            warn(warning)
        if response.status in wanted:
            return response
        refusal = ApiError(response.status, response.reason or "", self._body(response).decode(errors="replace"))
        # For a path that it does not serve, the API server answers in plain text, but with its own header.
        if response.status in (404, 405) and not refusal.is_status and "Audit-Id" not in response.headers:
            raise GatewayError(response.status, response.reason or "", self.connection.host)
        refusal.resent = answer.resent
        raise refusal

    def exchange(self, message: Message, deadline: float = math.inf) -> Answer:
        """Return the answer at the end of any redirects, whatever its status."""
        resent = False
        for _redirect in range(redirects.LIMIT + 1):
            answer = self._send_with_retries(message, deadline, resent)
            response, resent = answer.response, answer.resent
            if response.status not in redirects.STATUSES or not response.headers.get("Location"):
                return answer
            response.drain_conn()
            message = _redirected(message, response.status, response.headers["Location"])
        raise redirects.too_many_redirects(message.url)

    def _message(self, request: Request, stream: bool) -> Message:
        headers = {"Accept": request.accept}
        if request.body is not None:
            headers["Content-Type"] = request.content_type
        if request.method == "GET" and not stream:
            headers["Accept-Encoding"] = "gzip"  # The server compresses only large answers, which are mostly lists.
        return Message(
            request.method,
            self.url(request),
            headers,
            body=encode_body(request.body),
            repeatable=request.repeatable,
            resent_body=encode_body(request.resent_body),
            stream=stream,
            endless=stream,
        )

    def _send_with_retries(self, message: Message, deadline: float, resent: bool) -> Answer:
        """Send until there is an answer that a retry would not improve."""
        renewed = False
        attempt = 0
        while True:
            credential = self.credential()
            try:
                response = self._send_once(message, credential, resent, deadline)
            except _network_errors() as error:
                unsent = _is_unsent(error)
                may_retry = unsent or (_is_broken(error) and message.repeatable)
                if not may_retry or not self._pause_after_error(message, unsent, attempt, deadline):
                    raise self._network_failure(error, harmless=unsent or message.method == "GET") from error
                resent = resent or not unsent
            else:
                if not renewed and self._renew_credential(message, response, credential):
                    renewed = True
                elif self._is_starting(message, response) and self.startup_retry.pause(deadline):
                    response.drain_conn()
                    continue
                elif not retries.sleep(
                    retries.pause_after(response, message.repeatable, message.stream, attempt), deadline
                ):
                    return Answer(response, resent)
                resent = resent or response.status >= 500
                response.drain_conn()
            attempt += 1

    def _pause_after_error(self, message: Message, unsent: bool, attempt: int, deadline: float) -> bool:
        if retries.sleep(retries.backoff(attempt), deadline):
            return True
        return (unsent or message.method == "GET") and self.startup_retry.pause(deadline)

    def _is_starting(self, message: Message, response: Any) -> bool:
        """Return whether a part of the cluster cannot be reached yet, and nothing has been carried out."""
        if not self.connection.retry_timeout or response.status < 500:
            return False
        if _UNREACHABLE_WEBHOOK.search(self._body(response)):
            return True
        is_read = message.method == "GET" and message.repeatable
        return is_read and (response.status in (502, 503, 504) or b"conversion webhook for" in self._body(response))

    def _renew_credential(self, message: Message, response: Any, used: Credential) -> bool:
        """Return whether the server has refused the credential, and there is another to send the request with."""
        if response.status not in (401, 403):
            return False
        if not used.reused:
            if response.status == 403 and b"system:anonymous" not in self._body(response):
                return False
            # The GET that starts a command is not repeatable, but this answer shows that nothing was started.
            if not message.repeatable and message.method != "GET":
                return False
        with _as_request_error():
            return self.connection.credentials.renew(used)

    def _send_once(self, message: Message, credential: Credential, resent: bool, deadline: float) -> Any:
        connection = self.connection
        timeout = max(deadline - time.monotonic(), _SHORTEST_TIMEOUT)
        if not message.endless:
            timeout = min(timeout, connection.request_timeout)
        target = message.url if is_forwarded(connection) else _without_origin(message.url)
        body = message.resent_body if resent and message.resent_body else message.body
        # urllib3 would print a warning for each request that is not verified, though the user has asked for that.
        quiet = contextlib.nullcontext() if connection.verify else without_urllib3_warnings()
        with quiet:
            return self._pool(credential).urlopen(
                message.method,
                target,
                body=body,
                headers=self._headers(message, credential),
                timeout=timeout if timeout < math.inf else None,
                preload_content=not message.stream,
                retries=False,
                redirect=False,
                assert_same_host=False,
            )

    def _headers(self, message: Message, credential: Credential) -> Any:
        identity = [("User-Agent", USER_AGENT), *self.connection.impersonation]
        if credential.authorization:
            identity.append(("Authorization", credential.authorization))
        if not self.connection.impersonation:
            return {**message.headers, **{name: header_value(name, value) for name, value in identity}}
        # Impersonate-Group repeats. In urllib3 1.26, the mapping that allows this is public only as part of a response.
        headers = urllib3.HTTPResponse(headers=dict(message.headers)).headers
        for name, value in identity:
            headers.add(name, header_value(name, value))
        return headers

    def _pool(self, credential: Credential) -> Any:
        key = credential.certificate
        with self._lock, _as_request_error():
            if key not in self._pools:
                self._pools[key] = recent_or_new_pool(self.connection, credential, self.scratch)
            return self._pools[key]

    def _body(self, response: Any) -> bytes:
        try:
            return response.data or b""
        except _network_errors() as error:
            raise self._network_failure(error) from error

    def _network_failure(self, error: Exception, harmless: bool = True) -> RequestError:
        text = re.sub(r"<[\w.]+ object at \w+>[:,] |HTTPS?Connection(Pool)?\(.*?\): ", "", str(error))
        message = f"Request to {self.connection.host} failed: {text}"
        variable = self.connection.unused_proxy_variable
        if variable and not isinstance(error, urllib3.exceptions.ReadTimeoutError):
            message += f". {variable} is set, but is not used for this server: to go through it, set the proxy option"
        if isinstance(error, urllib3.exceptions.SSLError) and not _is_broken(error):
            return RequestError(message)
        return NetworkError(message if harmless else f"{message}. The server may have carried it out")


def _redirected(message: Message, status: int, location: str) -> Message:
    target = redirects.redirect_target(message.url, location)
    if status == redirects.SEE_OTHER and message.method != "GET":
        # The write has been carried out, and its result is to be read at the target.
        headers = {name: value for name, value in message.headers.items() if name.lower() != "content-type"}
        return Message("GET", target, headers, stream=message.stream)
    redirects.require_same_restrictions(message.url, target)
    return replace(message, url=target)


def _without_origin(url: str) -> str:
    parts = urlsplit(url)
    path = parts.path or "/"
    return f"{path}?{parts.query}" if parts.query else path


def _warnings(response: Any) -> Iterator[str]:
    for header in response.headers.getlist("Warning"):
        for quoted in _WARNING.findall(header.encode("latin-1").decode(errors="replace")):
            yield re.sub(r"\\(.)", r"\1", quoted)


def _network_errors() -> tuple[type[Exception], ...]:
    return urllib3.exceptions.HTTPError, http.client.HTTPException, OSError


def _is_unsent(error: Exception) -> bool:
    return isinstance(error, (urllib3.exceptions.NewConnectionError, urllib3.exceptions.ProxyError))


def _is_broken(error: Exception) -> bool:
    tls_ended_early = any(isinstance(cause, ssl.SSLEOFError) for cause in error.args)
    return tls_ended_early or isinstance(error, urllib3.exceptions.ProtocolError)


@contextlib.contextmanager
def _as_request_error() -> Iterator[None]:
    try:
        yield
    except CoreException as error:
        raise RequestError(error) from error
