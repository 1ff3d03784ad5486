"""Files that hold secrets."""

from __future__ import annotations

import os
import tempfile


def write_private(directory: str | None, data: bytes, suffix: str = "") -> str:
    """Write a new file of mode 0600 and return its path."""
    descriptor, path = tempfile.mkstemp(suffix, dir=directory)
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)
    return path
