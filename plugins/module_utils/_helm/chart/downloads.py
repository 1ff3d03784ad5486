"""Puts a downloaded chart in its place: whole or not at all, and only if it differs from what is there."""

from __future__ import annotations

import contextlib
import filecmp
import os
import re
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..._objects.input.limits import MAX_BYTES, read_file
from ..._objects.input.yaml_io import load_all
from ..._runtime.data import dig
from ..._runtime.errors import CoreException
from ..cli.versions import same_version


@dataclass(frozen=True)
class _Identity:
    name: str
    version: str


def is_present(destination: Path, reference: str, version: str, unpacked: bool) -> bool:
    without_query = re.split("[?#]", reference)[0]
    name = without_query.rstrip("/").rpartition("/")[2].removesuffix(".tgz")
    number = version.removeprefix("v")
    candidates = [name] if unpacked else [f"{name}-{number}.tgz", f"{name}-v{number}.tgz"]
    for candidate in candidates:
        found = _identity(destination / candidate)
        if found and found.name == name and same_version(found.version, version):
            return True
    return False


@contextlib.contextmanager
def staging(destination: Path) -> Iterator[Path]:
    """Provide an empty directory from which a rename reaches the destination, which may not exist yet."""
    existing = [path for path in (destination, *destination.absolute().parents) if path.exists()]
    with tempfile.TemporaryDirectory(prefix=".helm-pull-", dir=existing[0]) as directory:
        yield Path(directory)


def move_into(staged: Path, destination: Path, force: bool) -> bool:
    """Return whether anything was replaced or added."""
    # Beside an unpacked chart, helm leaves an empty directory named after the archive.
    pulled = [entry for entry in sorted(staged.iterdir()) if not _is_empty_directory(entry)]
    entries = [entry for entry in pulled if force or not _equal(entry, destination / entry.name)]
    for entry in entries:
        if not force and entry.is_dir():
            _require_replaceable(destination / entry.name, entry)
    destination.mkdir(parents=True, exist_ok=True)
    replaced = Path(tempfile.mkdtemp(dir=staged))
    for entry in entries:
        _swap(entry, destination / entry.name, replaced / entry.name)
    return bool(entries)


def _swap(new: Path, target: Path, backup: Path) -> None:
    # A rename replaces a file with a file in one step. Where a directory is involved, the old entry has to go first.
    involves_directory = new.is_dir() or _is_empty_directory(target)
    if not (involves_directory and os.path.lexists(target)):
        new.replace(target)
        return
    target.rename(backup)
    try:
        new.rename(target)
    except BaseException:
        backup.rename(target)
        raise


def _require_replaceable(target: Path, new: Path) -> None:
    if not os.path.lexists(target) or _is_empty_directory(target):
        return
    present, pulled = _identity(target), _identity(new)
    if not (present and pulled and present.name == pulled.name and present.version != pulled.version):
        raise CoreException(
            f"{target} already exists, differs from the download, and is not another version of this chart. "
            "Set force=true to replace it."
        )


def _is_empty_directory(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _equal(left: Path, right: Path) -> bool:
    if left.is_dir() and right.is_dir():
        names = sorted(os.listdir(left))
        return names == sorted(os.listdir(right)) and all(_equal(left / name, right / name) for name in names)
    return left.is_file() and right.is_file() and filecmp.cmp(left, right, shallow=False)


def _identity(chart: Path) -> _Identity | None:
    """Return the name and version of a chart's directory or archive, or None if it is no such thing."""
    try:
        text = read_file(str(chart / "Chart.yaml")) if chart.is_dir() else _archived_metadata(chart)
        metadata = next(iter(load_all(text, "Chart.yaml")), None)
    except (CoreException, OSError, EOFError, tarfile.TarError):
        return None
    return _Identity(str(dig(metadata, "name")), str(dig(metadata, "version"))) if metadata else None


def _archived_metadata(path: Path) -> bytes:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.partition("/")[2] == "Chart.yaml" and (file := archive.extractfile(member)):
                return file.read(MAX_BYTES)
    return b""
