"""How requests fail, and how such a failure becomes a task's message."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from ..._runtime.data import Object
from ..._runtime.errors import CoreException

_QUOTED_BODY_LENGTH = 500


class RequestError(CoreException):
    """A request did not succeed. Raised as this class, it was not even sent."""

    status: int | None = None
    reason: str | None = None
    # Whether an earlier attempt at the same request may have been carried out.
    resent = False
    # Whether a later attempt may succeed.
    transient = False

    def __init__(self, message: object = "", /, **fields: Any) -> None:
        super().__init__(message, **fields)
        # What went wrong, without the context that `explained` adds.
        self.cause = str(message)

    def reword(self, cause: str) -> None:
        """Replace the cause, before `explained` adds its context."""
        self.cause = cause
        self.args = (cause,)


class CannotWatch(RequestError):
    """The server, or the user's RBAC rules, allow no watch. Reading may still work."""


class RefusedByPolicy(RequestError):
    """This collection declines a write, because it could lose data."""


class NetworkError(RequestError):
    transient = True


class GatewayError(RequestError):
    """A 404 or 405 that is not the API server's, and so says nothing about any object."""

    transient = True

    def __init__(self, status: int, reason: str, host: str) -> None:
        self.status, self.reason = status, reason
        super().__init__(
            f"{host} answered {status} {reason}, but not as an API server does. "
            "Check the address, and any gateway or proxy in front of the server",
            error=status,
        )


class ApiError(RequestError):
    """The server refused. `reason` is the HTTP phrase, and `message` the server's own sentence."""

    status: int

    def __init__(self, status: int, reason: str, body: str) -> None:
        try:
            parsed = json.loads(body)
        except ValueError:
            parsed = None
        answer: Object = parsed if isinstance(parsed, dict) else {}
        self.status, self.reason, self.body = status, reason, body
        self.message: str = answer.get("message") or body.strip()[:_QUOTED_BODY_LENGTH] or reason
        self.transient = status == 429 or status >= 500
        self.is_status = answer.get("kind") == "Status"
        self.details: Object = answer.get("details") or {}
        super().__init__(f"{self.message} ({status} {answer.get('reason') or reason})", error=status)

    @property
    def causes(self) -> list[Object]:
        return self.details.get("causes") or []

    @property
    def is_conflict(self) -> bool:
        """Another write came first. A conflict between field managers has causes, and no retry resolves it."""
        return self.status == 409 and not self.causes

    @property
    def lacks_namespace(self) -> bool:
        return self.status == 404 and self.details.get("kind") == "namespaces"


class ResourceTimeout(CoreException):
    """A wait ended without success. `result` is the entry of the object as it was last seen."""

    def __init__(self, message: str = "", result: dict[str, Any] | None = None) -> None:
        self.result = result or {}
        super().__init__(message, **self.result)


@contextlib.contextmanager
def explained(prefix: str, subject: object = None, *, with_status: bool = False, **fields: Any) -> Iterator[None]:
    """Reword a failed request as `<prefix>: <cause> [<subject>]`, and give it the result keys `reason` and `fields`.

    The error keeps its type. Where blocks are nested, the innermost one words it.
    """
    try:
        yield
    except RequestError as error:
        error.fields = {**fields, **error.fields}
        if str(error) == error.cause:
            suffix = f" [{subject}]" if subject else ""
            error.args = (f"{prefix}: {error.cause}{suffix}",)
            if error.reason:
                error.fields["reason"] = error.reason
            if with_status and error.status:
                error.fields["status"] = error.status
        raise


@contextlib.contextmanager
def as_public_error() -> Iterator[None]:
    """Other collections read `status`, `reason` and `body` from the `__cause__` of a CoreException."""
    try:
        yield
    except RequestError as error:
        raise CoreException(error, **error.fields) from error
