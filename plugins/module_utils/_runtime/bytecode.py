"""Keeps the bytecode of our files in the user's home, because Python keeps none for a zip file.

An entry counts only for the very source and Python that it was compiled from.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import marshal
import os
import sys
import tempfile
from importlib.util import MAGIC_NUMBER
from types import CodeType

# By file name: the digest of the source, and the code.
Entries = dict[str, tuple[bytes, bytes]]

_compiled: Entries = {}


def code_of(name: str, source: bytes) -> CodeType:
    digest = hashlib.sha256(MAGIC_NUMBER + source).digest()
    stored_digest, stored_code = _stored().get(name, (b"", b""))
    if stored_digest == digest:
        code: CodeType = marshal.loads(stored_code)
        return code
    code = compile(source, name, "exec", dont_inherit=True, optimize=0)
    _compiled[name] = digest, marshal.dumps(code)
    return code


def save() -> None:
    """Add what this process has compiled. If the home cannot take it, the next task compiles it again."""
    if not _compiled or sys.dont_write_bytecode:
        return
    with contextlib.suppress(OSError):
        path, data = _path(), marshal.dumps({**_stored(), **_compiled})
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as staging:
            staged = os.path.join(staging, "bytecode")
            with open(os.open(staged, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.write(hashlib.sha256(data).digest() + data)
            os.replace(staged, path)


@functools.cache
def _stored() -> Entries:
    """Run nothing that another user could have written, or that a crash has damaged."""
    with contextlib.suppress(OSError), open(os.open(_path(), os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
        status, digest, data = os.fstat(file.fileno()), file.read(32), file.read()
        if status.st_uid == os.geteuid() and not status.st_mode & 0o022 and hashlib.sha256(data).digest() == digest:
            entries: Entries = marshal.loads(data)
            return entries
    return {}


def _path() -> str:
    home = os.path.expanduser("~")
    # Some ways to become another user keep the home of the first.
    if os.stat(home).st_uid != os.geteuid():
        raise PermissionError(f"{home} belongs to another user")
    return os.path.join(home, ".ansible", f"kubernetes.core.{sys.implementation.cache_tag}.bytecode")
