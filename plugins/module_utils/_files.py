"""Files that hold secrets."""

from __future__ import annotations

import contextlib
import fcntl
import os
import stat
import tempfile
from collections.abc import Iterator


def write_private(directory: str | None, data: bytes, suffix: str = "") -> str:
    """Write a new file of mode 0600 and return its path."""
    descriptor, path = tempfile.mkstemp(suffix, dir=directory)
    with os.fdopen(descriptor, "wb") as file:
        file.write(data)
    return path


@contextlib.contextmanager
def locked(path: str) -> Iterator[None]:
    """Keep other tasks from editing the file. The lock is on its directory, which outlives a replacement."""
    descriptor = os.open(os.path.dirname(os.path.realpath(path)), os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def replace_content(path: str, data: bytes) -> None:
    """Write all or nothing. A new file gets mode 0600; an existing one keeps its mode, owner and symbolic links."""
    if os.path.exists(path) and not os.path.isfile(path):  # Such as /dev/null, which must stay what it is.
        with open(path, "wb") as device:
            device.write(data)
        return
    target = os.path.realpath(path)
    with tempfile.TemporaryDirectory(prefix=".", dir=os.path.dirname(target)) as staging:
        staged = write_private(staging, data)
        with contextlib.suppress(FileNotFoundError):
            existing = os.stat(target)
            os.chown(staged, existing.st_uid, existing.st_gid)
            os.chmod(staged, stat.S_IMODE(existing.st_mode))
        os.replace(staged, target)
