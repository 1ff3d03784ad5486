"""Copies out of a container."""

from __future__ import annotations

import contextlib
import io
import os
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass

from ..._cluster.client.errors import explained
from ..._runtime.errors import CoreException
from ..._runtime.module import Result
from ..exec.process import Container, NotRun, Process, operand
from ..websocket import PieceReader
from .staging import StagedTree, save

_FAILED = "Failed to copy file from Pod"

# The letters with which the scripts below say what a path is.
_MISSING = b"m"
_SPECIAL = b"s"
_FILE = b"f"
_DIRECTORY = b"d"
_ARCHIVE = b"a"
_LISTING = b"l"
_UNREADABLE = b"u"

# Prints a letter, a name and a NUL for everything below a directory. It follows links only if $follow is set, and then
# skips the kubelet's own entries in a mounted ConfigMap, which would repeat its keys.
_LIST_FUNCTION = r"""
list() {
  [ -r "$1" ] && [ -x "$1" ] || { printf 'u%s\000' "$1"; return; }
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    if [ "$follow" ] && [ -L "$1/..data" ]; then
      case ${entry##*/} in ..data | ..[0-9][0-9][0-9][0-9]_*) [ "$entry" -ef "$1/..data" ] && continue; esac
    fi
    above=$1
    while [ "$above" != . ] && ! [ "$above" -ef "$entry" ]; do above=${above%/*}; done
    if [ -L "$entry" ] && ! [ "$follow" ]; then printf 's%s\000' "$entry"
    elif [ -f "$entry" ]; then printf 'f%s\000' "$entry"
    elif [ -d "$entry" ] && ! [ "$above" -ef "$entry" ]; then printf 'd%s\000' "$entry"; list "$entry"
    elif [ -e "$entry" ] || [ -L "$entry" ]; then printf 's%s\000' "$entry"
    fi
  done
}
"""
# Prints the letter for the path in $1 and then, unless there is a $2, its data. An archive comes after the directory's
# real path and a NUL. Without find the listing follows links, as the reference does in such a container.
_SEND = (
    _LIST_FUNCTION
    + r"""
if [ -f "$1" ]; then printf f; [ "$2" ] || exec cat "$1"
elif ! [ -e "$1" ]; then printf m
elif ! [ -d "$1" ]; then printf s
elif command -v tar >/dev/null && command -v find >/dev/null; then
  printf a; [ "$2" ] || { cd -P "$1" && printf '%s\000' "$PWD" && LC_ALL=C TAR_OPTIONS= exec tar -cf - .; }
else printf l; [ "$2" ] || { follow=yes; cd -P "$1" && list .; }
fi
"""
)
_LIST_WITHOUT_LINKS = _LIST_FUNCTION + 'follow=; cd -P "$1" && list .'
_READ_EMPTY_FILES = 'cd -P "$1" && exec find . -type f -size 0c -exec cat {} +'

# GNU tar ends with 1 after these messages, though its archive is whole.
_HARMLESS_TAR_MESSAGE = re.compile("changed as we read it|File removed before we read it|socket ignored")
# Both tars go on after such a message, and say at the end that there was one.
_UNREADABLE_MESSAGE = re.compile(
    r"^tar: (?:can't \w+ '|(?=\./))(.+?)(?:'|: (?:Warning: )?Cannot \w+)?: Permission denied$", re.MULTILINE
)
_CLOSING_MESSAGE = re.compile("Exiting with failure status|error exit delayed")
# GNU tar and busybox say this of a file that is shorter than its stated size, as those in /sys are.
_SHORT_FILE_MESSAGE = re.compile("File shrank|short read")
_LONGEST_PATH = 4096
_BUFFER_SIZE = 2**16


class _WrongSizes(Exception):
    """The directory's files state sizes that they do not have, so tar cannot pack them."""


@dataclass(frozen=True)
class Download:
    remote: str
    local: str

    def run(self, container: Container) -> Result:
        try:
            with explained(_FAILED):
                changed = (container.api.dry_run and self._is_new(container)) or self._copy(container)
        except OSError as error:
            raise CoreException(f"Failed to copy object due to: {error}") from error
        return {"changed": changed, "result": f"{self.remote} successfully copied locally into {self.local}"}

    def _is_new(self, container: Container) -> bool:
        """Check mode need not fetch what it has nothing to compare with."""
        with _open_source(container, self.remote, kind_only=True) as (kind, _stream, process):
            return not os.path.exists(self._destination(kind, process))

    def _copy(self, container: Container) -> bool:
        """Return whether anything differs. Nothing is written before the transfer has ended."""
        remote = self.remote
        with _open_source(container, remote, kind_only=False) as (kind, stream, process):
            destination = self._destination(kind, process)
            if kind == _FILE:
                return save(stream, destination, lambda: _expect_success(process), container.api.dry_run)
            if kind == _LISTING:
                return _receive_listing(container, process, stream, remote, destination)
            with contextlib.suppress(_WrongSizes):
                return _receive_archive(container, process, stream, remote, destination)
        with container.start(_script(_LIST_WITHOUT_LINKS, remote)) as process:
            return _receive_listing(container, process, _stream(process), remote, destination)

    def _destination(self, kind: bytes, process: Process) -> str:
        if kind == _MISSING:
            raise CoreException(f"{self.remote} does not exist in remote pod filesystem")
        if kind == _SPECIAL:
            raise CoreException(f"{_FAILED}: {self.remote} is neither a file nor a directory")
        if kind not in (_FILE, _ARCHIVE, _LISTING):
            raise _failure(process)
        into_directory = os.path.isdir(self.local) or (kind == _FILE and self.local.endswith("/"))
        name = os.path.basename(self.remote)
        if into_directory and name not in ("", ".", ".."):
            return os.path.join(self.local, name)
        return self.local


def _script(text: str, remote: str, *more: str) -> list[str]:
    return ["/bin/sh", "-c", text, "sh", operand(remote), *more]


@contextlib.contextmanager
def _open_source(
    container: Container, remote: str, kind_only: bool
) -> Iterator[tuple[bytes, io.BufferedReader, Process]]:
    """Yield the letter for the path, the stream of its data, and the process that sends them."""
    with container.start(_script(_SEND, remote, "only" if kind_only else "")) as process:
        stream = _stream(process)
        try:
            kind = stream.read(1)
        except NotRun:
            kind = None
        if kind is not None:
            yield kind, stream, process
            return
    # Without a shell, a single file can still be had.
    with container.start(["cat", operand(remote)]) as process:
        yield _FILE, _stream(process), process


def _receive_archive(
    container: Container, process: Process, stream: io.BufferedReader, remote: str, destination: str
) -> bool:
    alias = remote if remote.startswith("/") else None
    with StagedTree(destination, _read_real_path(stream), alias, container.api.dry_run) as tree:
        try:
            tree.add_archive(stream)
        except tarfile.TarError as error:
            _check_tar(container, process)
            raise CoreException(f"{_FAILED}: its archive is damaged: {error}") from error
        for name in _check_tar(container, process):
            tree.mark_unreadable(name)
        if tree.empty_files and _empty_files_may_have_content(container, remote):
            for name in tree.empty_files:
                _stage_file(container, tree, remote, name)
        return _commit(container, tree, remote)


def _read_real_path(stream: io.BufferedReader) -> str:
    path = bytearray()
    while len(path) < _LONGEST_PATH and (byte := stream.read(1)) not in (b"\0", b""):
        path += byte
    return os.fsdecode(bytes(path))


def _check_tar(container: Container, process: Process) -> list[str]:
    """Return the names that tar could not read. Raise if anything else has gone wrong."""
    rc = process.wait()
    if rc == 0:
        return []
    if _SHORT_FILE_MESSAGE.search(process.stderr):
        raise _WrongSizes
    unreadable = _UNREADABLE_MESSAGE.findall(process.stderr)
    others = [line for line in _UNREADABLE_MESSAGE.sub("", process.stderr).splitlines() if line]
    others = [line for line in others if not _CLOSING_MESSAGE.search(line)]
    is_explained = bool(unreadable) or (rc == 1 and bool(others))
    if not is_explained or not all(map(_HARMLESS_TAR_MESSAGE.search, others)):
        raise _failure(process)
    if others:
        container.api.warn("\n".join(others))
    return unreadable


def _empty_files_may_have_content(container: Container, remote: str) -> bool:
    """Files in /proc state a size of 0, so tar does not read them. One command tells them from really empty files."""
    with container.start(_script(_READ_EMPTY_FILES, remote)) as process:
        return bool(process.read()) or process.wait() != 0


def _receive_listing(
    container: Container, process: Process, stream: io.BufferedReader, remote: str, destination: str
) -> bool:
    entries = stream.read().split(b"\0")[:-1]
    _expect_success(process)
    with StagedTree(destination, dry_run=container.api.dry_run) as tree:
        for entry in entries:
            kind, name = entry[:1], os.fsdecode(entry[1:])
            if kind == _DIRECTORY:
                tree.add_directory(name)
            elif kind == _FILE:
                _stage_file(container, tree, remote, name)
            elif kind == _UNREADABLE:
                tree.mark_unreadable(name)
            else:
                tree.leave_out(name)
        return _commit(container, tree, remote)


def _stage_file(container: Container, tree: StagedTree, remote: str, name: str) -> None:
    with container.start(["cat", f"{operand(remote)}/{name}"]) as process:
        tree.add_file(name, _stream(process))
        if process.wait() and process.stderr.rstrip().endswith("Permission denied"):
            tree.mark_unreadable(name)
        else:
            _expect_success(process)


def _commit(container: Container, tree: StagedTree, remote: str) -> bool:
    changed = tree.commit()
    if tree.left_out:
        names = ", ".join(map(repr, sorted(tree.left_out)))
        container.api.warn(f"Left out of {remote}, being special files or links that cannot be followed: {names}")
    if tree.unreadable:
        names = ", ".join(map(repr, sorted(tree.unreadable)))
        message = f"{_FAILED}: the container's user may not read {names} in {remote}. Everything else was copied."
        raise CoreException(message, changed=changed, unreadable=sorted(tree.unreadable))
    if not tree.has_files:
        container.api.warn(f"No file found from directory '{remote}' into remote Pod.")
    return changed


def _expect_success(process: Process) -> None:
    if process.wait():
        raise _failure(process)


def _failure(process: Process) -> CoreException:
    rc = process.wait()
    return CoreException(f"{_FAILED}: {process.stderr.strip() or f'exit code {rc}'}")


def _stream(process: Process) -> io.BufferedReader:
    return io.BufferedReader(PieceReader(process.read), _BUFFER_SIZE)
