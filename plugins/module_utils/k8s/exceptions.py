"""Public: the failures that callers catch."""

from __future__ import annotations

from .._cluster.client.errors import ResourceTimeout
from .._runtime.errors import CoreException

__all__ = ["CoreException", "ResourceTimeout"]
