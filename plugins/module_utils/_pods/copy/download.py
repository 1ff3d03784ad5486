"""Copies out of a container."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shutil
import tarfile
from collections.abc import Iterator

from ..._runtime.errors import CoreException
from ..exec.process import Container, NotRun, Process
from ..reader import PieceReader
from .staging import StagedTree, staged_file
from .upload import operand

# The letters with which the scripts below say what a path is.
_MISSING = b"m"
_SPECIAL = b"s"
_FILE = b"f"
_DIRECTORY = b"d"
_ARCHIVE = b"a"
_LISTING = b"l"

# Prints a letter, a name and a NUL for everything below a directory. It follows links only if $follow is set, and then
# skips the kubelet's own entries in a mounted ConfigMap, which would repeat its keys.
_LIST_FUNCTION = r"""
list() {
  [ -r "$1" ] && [ -x "$1" ] || { echo "$1: Permission denied" >&2; exit 1; }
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
# GNU tar and busybox say this of a file that is shorter than its stated size, as those in /sys are.
_SHORT_FILE_MESSAGE = re.compile("File shrank|short read")
_LONGEST_PATH = 4096
_BUFFER_SIZE = 2**16


class _WrongSizes(Exception):
    """The directory's files state sizes that they do not have, so tar cannot pack them."""


def download(container: Container, remote: str, local: str, check_mode: bool) -> bool:
    """Return whether anything was written, or would be. Nothing is, unless all of it has arrived."""
    with _open_source(container, remote, check_mode) as (kind, stream, process):
        if kind == _MISSING:
            raise CoreException(f"{remote} does not exist in remote pod filesystem")
        if kind == _SPECIAL:
            raise CoreException(f"Failed to copy file from Pod: {remote} is neither a file nor a directory")
        if kind not in (_FILE, _ARCHIVE, _LISTING):
            raise _failure(process)
        if check_mode:
            return True
        destination = _destination(remote, local, kind)
        if kind == _FILE:
            with staged_file(destination) as file:
                shutil.copyfileobj(stream, file, _BUFFER_SIZE)
                _expect_success(process)
            return True
        if kind == _LISTING:
            return _receive_listing(container, process, stream, remote, destination)
        with contextlib.suppress(_WrongSizes):
            return _receive_archive(container, process, stream, remote, destination)
    with container.start(_script(_LIST_WITHOUT_LINKS, remote)) as process:
        return _receive_listing(container, process, _stream(process), remote, destination)


def _destination(remote: str, local: str, kind: bytes) -> str:
    into_directory = os.path.isdir(local) or (kind == _FILE and local.endswith("/"))
    name = os.path.basename(remote)
    if into_directory and name not in ("", ".", ".."):
        return os.path.join(local, name)
    return local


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
    with StagedTree(destination, _read_real_path(stream), alias) as tree:
        try:
            tree.add_archive(stream)
        except tarfile.TarError as error:
            _check_tar(container, process)
            raise CoreException(f"Failed to copy file from Pod: its archive is damaged: {error}") from error
        _check_tar(container, process)
        if tree.empty_files and _empty_files_may_have_content(container, remote):
            for name in tree.empty_files:
                _stage_file(container, tree, remote, name)
        return _commit(container, tree, remote)


def _read_real_path(stream: io.BufferedReader) -> str:
    path = bytearray()
    while len(path) < _LONGEST_PATH and (byte := stream.read(1)) not in (b"\0", b""):
        path += byte
    return os.fsdecode(bytes(path))


def _check_tar(container: Container, process: Process) -> None:
    rc = process.wait()
    if rc == 0:
        return
    if _SHORT_FILE_MESSAGE.search(process.stderr):
        raise _WrongSizes
    messages = process.stderr.splitlines()
    if rc != 1 or not messages or not all(map(_HARMLESS_TAR_MESSAGE.search, messages)):
        raise _failure(process)
    container.api.warn(process.stderr.strip())


def _empty_files_may_have_content(container: Container, remote: str) -> bool:
    """Files in /proc state a size of 0, so tar does not read them. One command tells them from really empty files."""
    with container.start(_script(_READ_EMPTY_FILES, remote)) as process:
        return bool(process.read()) or process.wait() != 0


def _receive_listing(
    container: Container, process: Process, stream: io.BufferedReader, remote: str, destination: str
) -> bool:
    entries = stream.read().split(b"\0")[:-1]
    _expect_success(process)
    with StagedTree(destination) as tree:
        for entry in entries:
            kind, name = entry[:1], os.fsdecode(entry[1:])
            if kind == _DIRECTORY:
                tree.add_directory(name)
            elif kind == _FILE:
                _stage_file(container, tree, remote, name)
            else:
                tree.leave_out(name)
        return _commit(container, tree, remote)


def _stage_file(container: Container, tree: StagedTree, remote: str, name: str) -> None:
    with container.start(["cat", f"{operand(remote)}/{name}"]) as process:
        tree.add_file(name, _stream(process))
        _expect_success(process)


def _commit(container: Container, tree: StagedTree, remote: str) -> bool:
    changed = tree.commit()
    if tree.left_out:
        names = ", ".join(map(repr, sorted(tree.left_out)))
        container.api.warn(f"Left out of {remote}, being special files or links that cannot be followed: {names}")
    if not tree.has_files:
        container.api.warn(f"No file found from directory '{remote}' into remote Pod.")
    return changed


def _expect_success(process: Process) -> None:
    if process.wait():
        raise _failure(process)


def _failure(process: Process) -> CoreException:
    rc = process.wait()
    return CoreException(f"Failed to copy file from Pod: {process.stderr.strip() or f'exit code {rc}'}")


def _stream(process: Process) -> io.BufferedReader:
    return io.BufferedReader(PieceReader(process.read), _BUFFER_SIZE)
