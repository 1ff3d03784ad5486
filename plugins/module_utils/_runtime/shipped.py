"""Unpacks the files that the action has sent from the controller, and points the module's options at them."""

from __future__ import annotations

import contextlib
import os
import tempfile
import zipfile
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def unpacked(archive: str, params: dict[str, Any], scratch: str) -> Iterator[dict[str, Any]]:
    """Yield the options with the paths of the unpacked files, which are gone afterwards."""
    with tempfile.TemporaryDirectory(dir=scratch) as root:
        with zipfile.ZipFile(archive) as files:
            files.extractall(root)
        # The action removes it too, but not if the run is interrupted. After become, it may belong to another user.
        with contextlib.suppress(OSError):
            os.remove(archive)
        yield _replaced(params, archive, root)


def _replaced(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, old, new) for item in value]
    return value.replace(old, new) if isinstance(value, str) else value
