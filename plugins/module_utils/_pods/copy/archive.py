"""A tar archive of local files that is made while it is sent, and whose size is known beforehand."""

from __future__ import annotations

import functools
import io
import os
import posixpath
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass

from ..._runtime.errors import CoreException
from ..exec.process import exactly

_END = bytes(2 * tarfile.BLOCKSIZE)


@dataclass(frozen=True)
class Member:
    info: tarfile.TarInfo
    # A path, or the content itself.
    source: str | bytes
    # The header of a hard link states no size.
    content_size: int

    @functools.cached_property
    def header(self) -> bytes:
        return self.info.tobuf(tarfile.GNU_FORMAT)

    def content(self) -> Iterator[bytes]:
        if isinstance(self.source, bytes):
            yield self.source
            return
        with open(self.source, "rb", buffering=0) as file:
            yield from exactly(file, self.content_size, self.source)


class Archive:
    def __init__(self) -> None:
        self.members: list[Member] = []
        # Used only to describe files. It remembers them, and so describes a second name for one as a hard link.
        self._describer = tarfile.TarFile(fileobj=io.BytesIO(), mode="w")

    def add_content(self, name: str, content: bytes) -> None:
        info = tarfile.TarInfo(name)
        info.size, info.mode, info.uid, info.gid = len(content), 0o600, os.geteuid(), os.getegid()
        self.members.append(Member(info, content, info.size))

    def add_path(self, path: str, name: str) -> None:
        """Add a file, link or tree. With no name, a directory gives its content alone."""
        info = self._describer.gettarinfo(path, name or ".")
        if info is None:  # A socket.
            return
        if (info.isreg() or info.isdir()) and not os.access(path, os.R_OK):
            raise CoreException(f"{path} not readable")
        if name:
            self.members.append(Member(info, path, os.path.getsize(path) if info.islnk() else info.size))
        if not info.isdir():
            return
        for child in sorted(os.listdir(path)):
            self.add_path(os.path.join(path, child), posixpath.join(name, child))

    @property
    def size(self) -> int:
        members = sum(len(member.header) + _padded(member.info.size, tarfile.BLOCKSIZE) for member in self.members)
        return _padded(members + len(_END), tarfile.RECORDSIZE)

    def chunks(self) -> Iterator[bytes]:
        sent = 0
        for member in self.members:
            for chunk in _chunks_of(member):
                sent += len(chunk)
                yield chunk
        yield bytes(self.size - sent)


def _chunks_of(member: Member) -> Iterator[bytes]:
    yield member.header
    if size := member.info.size:
        yield from member.content()
        yield bytes(_padded(size, tarfile.BLOCKSIZE) - size)


def _padded(size: int, unit: int) -> int:
    """Round up to a multiple of the unit."""
    return (size + unit - 1) // unit * unit
