"""The only way to the API server: credentials, timeouts, retries, redirects and warnings."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..._runtime.errors import CoreException
from ..._runtime.libraries import require
from ..._runtime.module import Warn
from ..._runtime.store import RunStore
from ..auth.connection import Connection
from ..auth.credentials import Credential
from ..auth.tls import Scratch
from . import pool, redirects, retries
from .errors import ApiError, GatewayError, NetworkError, RequestError
from .request import Message, Request, encode_body

# A request that starts just before a deadline still gets time to be answered.
_SHORTEST_TIMEOUT = 3
# For a task with more requests, a connection of its own costs less than passing each of them to the keeper.
_MOST_THROUGH_KEEPER = 16
# A denial begins with other words, and cannot hold these with their quotation marks unescaped.
_UNREACHABLE_WEBHOOK = re.compile(rb'"message": ?"Internal error occurred: failed calling webhook')
_WARNING = re.compile(r'\b299 \S+ "((?:[^"\\]|\\.)*)"')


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
        self._routes: dict[Credential, pool.Route] = {}
        self._sent = itertools.count()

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
            with self._reading():
                pending = b""
                for chunk in response.stream():
                    *complete, pending = (pending + chunk).split(b"\n")
                    yield from filter(None, complete)
            if pending:
                yield pending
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
            message = redirects.redirected(message, response.status, response.headers["Location"])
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
            except pool.NoAnswer as error:
                unsent = isinstance(error, pool.NotSent)
                may_retry = unsent or (isinstance(error, pool.Broken) and message.repeatable)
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
        timeout = max(deadline - time.monotonic(), _SHORTEST_TIMEOUT)
        if not message.endless:
            timeout = min(timeout, self.connection.request_timeout)
        if resent and message.resent_body:
            message = replace(message, body=message.resent_body)
        with _as_request_error():
            if credential not in self._routes:
                self._routes[credential] = pool.Route.of(self.connection, credential)
            return pool.send(self._routes[credential], message, timeout, self._sender(message))

    def _sender(self, message: Message) -> RunStore:
        """Return the process whose connections to use: the keeper, or else this one."""
        store, is_early = self.connection.store, next(self._sent) < _MOST_THROUGH_KEEPER
        # A module in a process of its own may have another Python or resolver than the keeper. A write that cannot be
        # repeated would fail for good if the keeper, or a connection that it has kept, turned out to be gone.
        if store and store.worker == os.getpid() and message.repeatable and is_early:
            return store
        return RunStore()

    def _body(self, response: Any) -> bytes:
        with self._reading():
            return response.data or b""

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with pool.as_no_answer():
                yield
        except pool.NoAnswer as error:
            raise self._network_failure(error) from error

    def _network_failure(self, error: pool.NoAnswer, harmless: bool = True) -> RequestError:
        message = f"Request to {self.connection.host} failed: {error}"
        variable = self.connection.unused_proxy_variable
        if variable and not isinstance(error, pool.Silent):
            message += f". {variable} is set, but is not used for this server: to go through it, set the proxy option"
        if isinstance(error, pool.TlsRefused):
            return RequestError(message)
        return NetworkError(message if harmless else f"{message}. The server may have carried it out")


def _warnings(response: Any) -> Iterator[str]:
    for header in response.headers.getlist("Warning"):
        for quoted in _WARNING.findall(header.encode("latin-1").decode(errors="replace")):
            yield re.sub(r"\\(.)", r"\1", quoted)


@contextlib.contextmanager
def _as_request_error() -> Iterator[None]:
    try:
        yield
    except CoreException as error:
        raise RequestError(error) from error
