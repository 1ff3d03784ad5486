"""Public: the failures that callers catch."""

from __future__ import annotations

from typing import Any

from .._errors import CoreException

__all__ = ["CoreException", "ResourceTimeout"]


class ResourceTimeout(CoreException):
    """A wait ended without success. `result` is the entry of the object as it was last seen."""

    def __init__(self, message: str = "", result: dict[str, Any] | None = None) -> None:
        self.result = result or {}
        super().__init__(message, **self.result)
