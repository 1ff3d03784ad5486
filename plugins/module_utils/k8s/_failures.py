"""How requests fail, and how such a failure becomes a task's message."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from .._data import Object
from .._errors import CoreException

_QUOTED_BODY_LENGTH = 500


class RequestError(CoreException):
    """A request did not succeed. Raised as this class, it was not even sent."""

    status: int | None = None
    reason: str | None = None
    # Whether an earlier attempt at the same request may have been carried out.
    resent = False

    @property
    def transient(self) -> bool:
        return False


class NetworkError(RequestError):
    @property
    def transient(self) -> bool:
        return True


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
        self.details: Object = answer.get("details") or {}
        super().__init__(f"{self.message} ({status} {answer.get('reason') or reason})")

    @property
    def causes(self) -> list[Object]:
        return self.details.get("causes") or []

    @property
    def lacks_namespace(self) -> bool:
        return self.status == 404 and self.details.get("kind") == "namespaces"

    @property
    def transient(self) -> bool:
        return self.status == 429 or self.status >= 500


@contextlib.contextmanager
def explained(prefix: str, subject: object = None, *, with_status: bool = False, **fields: Any) -> Iterator[None]:
    """Turn a failed request into `<prefix>: <cause> [<subject>]`, with `reason`, and on demand the HTTP code."""
    try:
        yield
    except RequestError as error:
        if error.reason:
            fields["reason"] = error.reason
        if with_status and error.status:
            fields.update(status=error.status, error=error.status)
        raise CoreException(f"{prefix}: {error}" + (f" [{subject}]" if subject else ""), **fields) from error
