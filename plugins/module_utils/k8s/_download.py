"""Copies out of a container."""

from __future__ import annotations

import contextlib
import io
import os
import re
import tarfile
from collections.abc import Iterator
from typing import Any

from .._errors import CoreException
from .._staging import StagedTree, staged_file
from ._exec import Container, NotRun, Process
from ._upload import operand

_MISSING, _SPECIAL, _FILE, _ARCHIVE, _LISTING = b"m", b"s", b"f", b"a", b"l"

# Prints one of the letters above for the path in $1, and then the data, unless there is a $2.
# The listing follows links, as the reference does in a container without find.
_SEND = r"""
list() {
  [ -r "$1" ] && [ -x "$1" ] || { echo "$1: Permission denied" >&2; exit 1; }
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    above=$1
    while [ "$above" != . ] && ! [ "$above" -ef "$entry" ]; do above=${above%/*}; done
    if [ -f "$entry" ]; then printf 'f%s\000' "$entry"
    elif [ -d "$entry" ] && ! [ "$above" -ef "$entry" ]; then printf 'd%s\000' "$entry"; list "$entry"
    elif [ -e "$entry" ] || [ -L "$entry" ]; then printf 's%s\000' "$entry"
    fi
  done
}
if [ -f "$1" ]; then printf f; [ "$2" ] || exec cat "$1"
elif ! [ -e "$1" ]; then printf m
elif ! [ -d "$1" ]; then printf s
elif command -v tar >/dev/null && command -v find >/dev/null; then
  printf a; [ "$2" ] || { cd -P "$1" && LC_ALL=C TAR_OPTIONS= exec tar -cf - .; }
else printf l; [ "$2" ] || { cd -P "$1" && list .; }
fi
"""
# GNU tar ends with 1 after these, though its archive is whole.
_LIVELY_DIRECTORY = re.compile("changed as we read it|File removed before we read it|socket ignored")
_BUFFER_SIZE = 2**16


def download(container: Container, remote: str, local: str, check_mode: bool) -> bool:
    """Return whether anything was written, or would be. Nothing is, unless all of it has arrived."""
    with _offer(container, remote, check_mode) as (kind, stream, process):
        if kind == _MISSING:
            raise CoreException(f"{remote} does not exist in remote pod filesystem")
        if kind == _SPECIAL:
            raise CoreException(f"Failed to copy file from Pod: {remote} is neither a file nor a directory")
        if kind not in (_FILE, _ARCHIVE, _LISTING):
            raise _failure(process)
        if check_mode:
            return True
        inside = os.path.isdir(local) or (kind == _FILE and local.endswith("/"))
        name = os.path.basename(remote)
        destination = os.path.join(local, name) if inside and name not in ("", ".", "..") else local
        if kind == _FILE:
            with staged_file(destination) as file:
                while data := stream.read(_BUFFER_SIZE):
                    file.write(data)
                _expect_success(process)
            return True
        with StagedTree(destination) as tree:
            if kind == _ARCHIVE:
                _stage_archive(container, process, stream, tree)
            else:
                _stage_listing(container, process, stream, tree, remote)
            changed = tree.commit()
    if tree.left_out:
        names = ", ".join(map(repr, sorted(tree.left_out)))
        container.api.warn(f"Left out of {remote}, being special files or links that lead outside or nowhere: {names}")
    if not tree.has_files:
        container.api.warn(f"No file found from directory '{remote}' into remote Pod.")
    return changed


@contextlib.contextmanager
def _offer(container: Container, remote: str, kind_only: bool) -> Iterator[tuple[bytes, io.BufferedReader, Process]]:
    with container.start(["/bin/sh", "-c", _SEND, "sh", operand(remote), "only" if kind_only else ""]) as process:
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


def _stage_archive(container: Container, process: Process, stream: io.BufferedReader, tree: StagedTree) -> None:
    try:
        tree.add_archive(stream)
    except tarfile.TarError as error:
        _expect_success(process)
        raise CoreException(f"Failed to copy file from Pod: its archive is damaged: {error}") from error
    if process.wait() == 1 and process.stderr and all(map(_LIVELY_DIRECTORY.search, process.stderr.splitlines())):
        container.api.warn(process.stderr.strip())
    else:
        _expect_success(process)


def _stage_listing(
    container: Container, process: Process, stream: io.BufferedReader, tree: StagedTree, remote: str
) -> None:
    entries = stream.read().split(b"\0")[:-1]
    _expect_success(process)
    for entry in entries:
        kind, name = entry[:1], os.fsdecode(entry[1:])
        if kind == b"d":
            tree.add_directory(name)
        elif kind == _FILE:
            with container.start(["cat", f"{operand(remote)}/{name}"]) as cat:
                tree.add_file(name, _stream(cat))
                _expect_success(cat)
        else:
            tree.leave_out(name)


def _expect_success(process: Process) -> None:
    if process.wait():
        raise _failure(process)


def _failure(process: Process) -> CoreException:
    rc = process.wait()
    return CoreException(f"Failed to copy file from Pod: {process.stderr.strip() or f'exit code {rc}'}")


def _stream(process: Process) -> io.BufferedReader:
    return io.BufferedReader(_Output(process), _BUFFER_SIZE)


class _Output(io.RawIOBase):
    def __init__(self, process: Process) -> None:
        self._process = process
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unread = self._unread or memoryview(self._process.read())
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size
