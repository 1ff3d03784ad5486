"""Public: the failures that callers catch."""

from __future__ import annotations

from .._errors import CoreException
from ._client.errors import ResourceTimeout

__all__ = ["CoreException", "ResourceTimeout"]
