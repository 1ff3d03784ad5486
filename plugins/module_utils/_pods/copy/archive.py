"""A tar archive of local files that is made while it is sent, and whose size is known beforehand."""

from __future__ import annotations

import io
import os
import posixpath
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass

from ..._runtime.errors import CoreException

_READ_SIZE = 2**17
_END = bytes(2 * tarfile.BLOCKSIZE)


@dataclass(frozen=True)
class _Member:
    header: bytes
    size: int
    # A path, or the content itself.
    source: str | bytes


class Archive:
    def __init__(self) -> None:
        self._members: list[_Member] = []
        # Used only to describe files. It remembers them, and so describes a second name for one as a hard link.
        self._describer = tarfile.TarFile(fileobj=io.BytesIO(), mode="w")

    def add_content(self, name: str, content: bytes) -> None:
        info = tarfile.TarInfo(name)
        info.size, info.mode, info.uid, info.gid = len(content), 0o600, os.geteuid(), os.getegid()
        self._add(info, content)

    def add_path(self, path: str, name: str) -> None:
        """Add a file, link or tree. With no name, a directory gives its content alone."""
        info = self._describer.gettarinfo(path, name or ".")
        if info is None:  # A socket.
            return
        if (info.isreg() or info.isdir()) and not os.access(path, os.R_OK):
            raise CoreException(f"{path} not readable")
        if name:
            self._add(info, path)
        if not info.isdir():
            return
        for child in sorted(os.listdir(path)):
            self.add_path(os.path.join(path, child), posixpath.join(name, child))

    def _add(self, info: tarfile.TarInfo, source: str | bytes) -> None:
        self._members.append(_Member(info.tobuf(tarfile.GNU_FORMAT), info.size, source))

    @property
    def size(self) -> int:
        members = sum(len(member.header) + _padded(member.size, tarfile.BLOCKSIZE) for member in self._members)
        return _padded(members + len(_END), tarfile.RECORDSIZE)

    def chunks(self) -> Iterator[bytes]:
        sent = 0
        for member in self._members:
            for chunk in _chunks_of(member):
                sent += len(chunk)
                yield chunk
        yield bytes(self.size - sent)


def _chunks_of(member: _Member) -> Iterator[bytes]:
    yield member.header
    if isinstance(member.source, bytes):
        yield member.source
    elif member.size:
        with open(member.source, "rb", buffering=0) as file:
            remaining = member.size
            while remaining:
                chunk = file.read(min(remaining, _READ_SIZE))
                if not chunk:
                    raise OSError(f"{member.source} became shorter while it was being read")
                remaining -= len(chunk)
                yield chunk
    yield bytes(_padded(member.size, tarfile.BLOCKSIZE) - member.size)


def _padded(size: int, unit: int) -> int:
    """Round up to a multiple of the unit."""
    return (size + unit - 1) // unit * unit
