"""Gathers downloaded files beside their destination, and moves them there once they are whole.

Names and links come from a container, and are not trusted.
"""

from __future__ import annotations

import filecmp
import os
import re
import shutil
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from ..._runtime.errors import CoreException
from ..._runtime.files import final_path, replace_file, staging_directory

_BUFFER_SIZE = 2**16
# The kubelet keeps a mounted ConfigMap or Secret in a directory with such a name. The link `..data` leads there, and
# each key is a link through `..data`.
_VOLUME_LINK = "..data"
_VOLUME_DIRECTORY = re.compile(r"\.\.\d{4}(_\d\d){5}\.\d+")


def save(content: IO[bytes], destination: str, confirm: Callable[[], None], dry_run: bool) -> bool:
    """Put the content in a file's place, once `confirm` has found it whole. Return whether it differs."""
    target = final_path(destination)
    with staging_directory(None if dry_run else target.parent) as staging:
        staged = Path(staging, "file")
        with staged.open("wb") as file:
            shutil.copyfileobj(content, file, _BUFFER_SIZE)
        confirm()
        differs = _differs(staged, target)
        if differs and not dry_run:
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_file(staged, target)
    return differs


class StagedTree:
    """Holds directories and regular files. A link to something else in the tree becomes a copy of it.

    `source` is the tree's path in the container, without links, and `alias` another path that leads there. The tree
    is staged under that same path, so that a link which names it leads to the staged files.
    """

    def __init__(self, destination: str, source: str = "/", alias: str | None = None, dry_run: bool = False) -> None:
        source_parts = _relative(source.lstrip("/"))
        self._source = PurePosixPath("/", source_parts)
        self._alias = alias
        self._destination = Path(os.path.realpath(destination))
        self._dry_run = dry_run
        self._staging = staging_directory(None if dry_run else self._destination)
        self._container_root = Path(os.path.realpath(self._staging.name))
        self._root = self._container_root / source_parts
        self._links: dict[Path, str] = {}
        self.left_out: set[str] = set()
        self.unreadable: set[str] = set()
        self.has_files = False
        self.empty_files: list[str] = []

    def __enter__(self) -> StagedTree:
        self._root.mkdir(parents=True, exist_ok=True)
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

    def mark_unreadable(self, name: str) -> None:
        """What was staged of it must not replace a local file."""
        self.unreadable.add(str(PurePosixPath(name)))
        if self._path(name).is_file():
            self._path(name).unlink()

    def add_archive(self, stream: IO[bytes]) -> None:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=_BUFFER_SIZE) as archive:
            for member in archive:
                if member.isdir():
                    self.add_directory(member.name)
                elif member.issym():
                    self._links[self._place(member.name)] = self._staged_target(member.linkname)
                elif member.islnk():
                    self._add_hard_link(member.name, self._path(member.linkname))
                elif member.isreg() and (content := archive.extractfile(member)):
                    self.add_file(member.name, content)
                    if not member.size:
                        self.empty_files.append(member.name)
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
        moves = [(staged, target) for staged, target in moves if _differs(staged, target)]
        for staged, target in [] if self._dry_run else moves:
            if staged.is_dir():
                target.mkdir(parents=True, exist_ok=True)
            elif target.is_symlink():
                replace_file(staged, Path(os.path.realpath(target)))
            else:
                replace_file(staged, target)
        return bool(moves)

    def _path(self, name: str) -> Path:
        return self._root / _relative(name)

    def _place(self, name: str) -> Path:
        path = self._path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self._root))

    def _add_hard_link(self, name: str, original: Path) -> None:
        if original in self._links:
            self._links[self._place(name)] = self._links[original]
        else:
            shutil.copyfile(original, self._place(name))

    def _staged_target(self, target: str) -> str:
        """Translate a link's target in the container into one in the staging directory."""
        path = PurePosixPath(target)
        if not path.is_absolute():
            return target
        if self._alias and path.is_relative_to(self._alias):
            path = self._source / path.relative_to(self._alias)
        return f"{self._container_root}{path}"

    def _replace_links(self) -> None:
        targets = self._targets_inside()
        volumes = {link: target for link, target in targets.items() if self._is_volume_link(link, target)}
        copies = {link: target for link, target in targets.items() if link not in volumes}
        for link, target in copies.items():
            if target.is_file():
                shutil.copyfile(target, link)
        self._copy_directories({link: target for link, target in copies.items() if target.is_dir()})
        self.left_out.update(self._name(link) for link in self._links if link not in volumes and not link.exists())
        for directory in volumes.values():
            shutil.rmtree(directory)

    def _targets_inside(self) -> dict[Path, Path]:
        """Map each link that leads to something in the tree to that."""
        # Links exist only while the system resolves them. Their parents are real directories by now, so none can be
        # made inside another, and no file is written meanwhile.
        for link, target in self._links.items():
            link.symlink_to(target)
        resolved = {link: Path(os.path.realpath(link)) for link in self._links if os.path.exists(link)}
        for link in self._links:
            link.unlink()
        return {link: real for link, real in resolved.items() if real.is_relative_to(self._root)}

    def _is_volume_link(self, link: Path, target: Path) -> bool:
        """Return whether this is a volume's `..data`, all of whose content arrives under the names of its keys."""
        if link.name != _VOLUME_LINK or target.parent != link.parent or not _VOLUME_DIRECTORY.fullmatch(target.name):
            return False
        return target.is_dir() and all(
            self._links.get(link.parent / key) == f"{_VOLUME_LINK}/{key}" for key in os.listdir(target)
        )

    def _copy_directories(self, targets: dict[Path, Path]) -> None:
        # A link to a directory above it is a loop.
        followed = {link: target for link, target in targets.items() if target not in link.parents}
        # All are listed before any is copied, so that links among linked directories cannot multiply the tree.
        contents = {link: list(_walk(target)) for link, target in followed.items()}
        for link, target in followed.items():
            for path in contents[link]:
                copy = link / path.relative_to(target)
                if path.is_dir():
                    copy.mkdir()
                else:
                    shutil.copyfile(path, copy)
            nested = (other for other in followed if target in other.parents)
            self.left_out.update(self._name(link / other.relative_to(target)) for other in nested)


def _relative(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        raise CoreException(f"Failed to copy file from Pod: the name {name!r} leads out of the destination")
    return path


def _walk(directory: Path) -> Iterator[Path]:
    """Yield the directory and all below it, parents first."""
    for parent, directories, files in os.walk(directory):  # noqa: B007
        yield Path(parent)
        yield from (Path(parent, name) for name in files)


def _differs(staged: Path, target: Path) -> bool:
    if staged.is_dir():
        return not target.is_dir()
    return not (target.is_file() and os.access(target, os.R_OK) and filecmp.cmp(staged, target, shallow=False))
