"""Writes files privately, and replaces them in one step."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from .signals import cleanup_before_signals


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


def replace_file(staged: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """Put the staged file in the target's place, in one step where that is possible. The mode and owner are kept.

    A device, a mount point, another owner's file, and a file in a read-only directory can only be written in place.
    """
    is_special = os.path.exists(target) and not os.path.isfile(target)
    if not is_special and _renamed(staged, target):
        return
    with open(staged, "rb") as source, open(target, "wb") as sink:
        shutil.copyfileobj(source, sink)


def _renamed(staged: str | os.PathLike[str], target: str | os.PathLike[str]) -> bool:
    try:
        if os.path.exists(target):
            existing = os.stat(target)
            os.chown(staged, existing.st_uid, existing.st_gid)
            os.chmod(staged, stat.S_IMODE(existing.st_mode))
        os.replace(staged, target)
    except OSError:
        return False
    return True


def final_path(path: str) -> Path:
    """Follow symbolic links, except to a device or a pipe, whose own name may not be usable."""
    is_special = os.path.exists(path) and not os.path.isfile(path)
    return Path(path if is_special else os.path.realpath(path))


def staging_directory(near: Path | None) -> tempfile.TemporaryDirectory[str]:
    """Prefer the destination's file system, within which a move is all or nothing."""
    existing = near and next(path for path in (near, *near.parents) if path.is_dir())
    usable = existing and os.access(existing, os.W_OK) and not existing.is_relative_to("/dev")
    return tempfile.TemporaryDirectory(prefix=".staged-", dir=existing if usable else None)


@contextlib.contextmanager
def staged_file(destination: str) -> Iterator[IO[bytes]]:
    """Yield a file that takes the destination's place if the block succeeds."""
    target = final_path(destination)
    with cleanup_before_signals(), staging_directory(target.parent) as staging:
        staged = Path(staging, "file")
        with staged.open("wb") as file:
            yield file
        target.parent.mkdir(parents=True, exist_ok=True)
        replace_file(staged, target)


def replace_content(path: str, data: bytes) -> None:
    """Replace the file that the path leads to, through any symbolic links. A new file gets mode 0600."""
    with staged_file(path) as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(data)
