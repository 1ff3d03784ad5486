"""Gathers downloaded files beside their destination, and moves them there once they are whole.

Names and links come from a container, and are not trusted.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from ._errors import CoreException

_BUFFER_SIZE = 2**16


@contextlib.contextmanager
def staged_file(destination: str) -> Iterator[IO[bytes]]:
    """Yield a file that takes the destination's place if the block succeeds."""
    target = Path(destination if _is_special(Path(destination)) else os.path.realpath(destination))
    with _staging_directory(target.parent) as staging:
        staged = Path(staging, "file")
        with staged.open("wb") as file:
            yield file
        target.parent.mkdir(parents=True, exist_ok=True)
        _move(staged, target)


class StagedTree:
    """Holds directories and regular files. A link to something else in the tree becomes a copy of it."""

    def __init__(self, destination: str) -> None:
        self._destination = Path(os.path.realpath(destination))
        self._staging = _staging_directory(self._destination)
        self._root = Path(os.path.realpath(self._staging.name))
        self._links: dict[Path, str] = {}
        self.left_out: set[str] = set()
        self.has_files = False

    def __enter__(self) -> StagedTree:
        return self

    def __exit__(self, *failure: object) -> None:
        self._staging.cleanup()

    def add_directory(self, name: str) -> None:
        self._path(name).mkdir(parents=True, exist_ok=True)

    def add_file(self, name: str, content: IO[bytes]) -> None:
        with self._place(name).open("wb") as file:
            shutil.copyfileobj(content, file, _BUFFER_SIZE)
        self.has_files = True

    def leave_out(self, name: str) -> None:
        self.left_out.add(str(PurePosixPath(name)))

    def add_archive(self, stream: IO[bytes]) -> None:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=_BUFFER_SIZE) as archive:
            for member in archive:
                if member.isdir():
                    self.add_directory(member.name)
                elif member.issym():
                    self._links[self._place(member.name)] = member.linkname
                elif member.islnk() and self._path(member.linkname) in self._links:
                    self._links[self._place(member.name)] = self._links[self._path(member.linkname)]
                elif member.islnk():
                    shutil.copyfile(self._path(member.linkname), self._place(member.name))
                elif member.isreg() and (content := archive.extractfile(member)):
                    self.add_file(member.name, content)
                else:
                    self.leave_out(member.name)

    def commit(self) -> bool:
        """Merge the tree into the destination. Return whether that changed anything."""
        self._replace_links()
        moves = [(staged, self._destination / staged.relative_to(self._root)) for staged in _walk(self._root)]
        for staged, target in moves:
            if target.is_symlink() and not Path(os.path.realpath(target)).is_relative_to(self._destination):
                raise CoreException(f"Failed to copy object due to: the link {target} leads out of the destination")
            if os.path.lexists(target) and target.is_dir() != staged.is_dir():
                raise CoreException(f"Failed to copy object due to: only one side has {target} as a directory")
        changed = self.has_files or not all(target.exists() for staged, target in moves)
        for staged, target in moves:
            if staged.is_dir():
                target.mkdir(parents=True, exist_ok=True)
            else:
                _move(staged, Path(os.path.realpath(target)) if target.is_symlink() else target)
        return changed

    def _path(self, name: str) -> Path:
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts:
            raise CoreException(f"Failed to copy file from Pod: the name {name!r} leads out of the destination")
        return self._root / relative

    def _place(self, name: str) -> Path:
        path = self._path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _replace_links(self) -> None:
        # Links exist only while the system resolves them. Their parents are real directories by now, so none can be
        # made inside another, and no file is written meanwhile.
        for link, target in self._links.items():
            link.symlink_to(target)
        resolved = {link: Path(os.path.realpath(link)) for link in self._links if os.path.exists(link)}
        for link in self._links:
            link.unlink()
        inside = {link: real for link, real in resolved.items() if real.is_relative_to(self._root)}
        for link, real in inside.items():
            if real.is_file():
                shutil.copyfile(real, link)
        # Listed before any is copied, so that links among linked directories cannot multiply the tree.
        trees = {link: list(_walk(real)) for link, real in inside.items() if real.is_dir() and real not in link.parents}
        for link, paths in trees.items():
            for path in paths:
                copy = link / path.relative_to(inside[link])
                copy.mkdir() if path.is_dir() else shutil.copyfile(path, copy)
            nested = (other for other in trees if inside[link] in other.parents)
            self.left_out.update(self._name(link / other.relative_to(inside[link])) for other in nested)
        self.left_out.update(self._name(link) for link in self._links if not link.exists())

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self._root))


def _walk(directory: Path) -> Iterator[Path]:
    """Yield the directory and all below it, parents first."""
    for parent, directories, files in os.walk(directory):  # noqa: B007
        yield Path(parent)
        yield from (Path(parent, name) for name in files)


def _staging_directory(near: Path) -> tempfile.TemporaryDirectory[str]:
    """Prefer the destination's file system, within which a move is all or nothing."""
    existing = next(path for path in (near, *near.parents) if path.is_dir())
    usable = os.access(existing, os.W_OK) and not existing.is_relative_to("/dev")
    return tempfile.TemporaryDirectory(prefix=".k8s_cp-", dir=existing if usable else None)


def _is_special(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _move(staged: Path, target: Path) -> None:
    """A file that is replaced keeps its mode and owner."""
    if not _is_special(target):
        with contextlib.suppress(OSError):
            if target.exists():
                old = target.stat()
                os.chown(staged, old.st_uid, old.st_gid)
                staged.chmod(stat.S_IMODE(old.st_mode))
            staged.replace(target)
            return
    # A device, a mount point, or someone else's file can only be written in place.
    with staged.open("rb") as source, target.open("wb") as sink:
        shutil.copyfileobj(source, sink)
