"""Text for an option's value, which YAML may have read as a number or a boolean."""

from __future__ import annotations

import json

from .._runtime.errors import CoreException


def scalar_text(subject: str, value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, (bool, int)):
        return json.dumps(value)
    if isinstance(value, float):
        raise CoreException(f"{subject} must be in quotes, because YAML reads 1.1 and 1.10 as the same number")
    raise CoreException(f"{subject} must be text, a whole number or a boolean")
