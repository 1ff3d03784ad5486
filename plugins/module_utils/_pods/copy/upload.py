"""Copies into a container, as one archive that its tar unpacks."""

from __future__ import annotations

import posixpath

from ..._cluster.client.errors import RequestError
from ..exec.process import Container, Input, NotRun
from .archive import Archive

_COMMAND_NOT_FOUND = 127


def operand(path: str) -> str:
    """Return the path in a form that no program takes for an option."""
    return posixpath.join(".", path)


def is_directory(container: Container, path: str) -> bool:
    return container.succeeds(["test", "-d", operand(path)])


def split_destination(path: str) -> tuple[str, str]:
    """Return a directory that exists, and the rest as a member's name, which may not hold `..` or start with `/`."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    start = "/" if path.startswith("/") else "."
    after_last_parent = max((index + 1 for index, part in enumerate(parts) if part == ".."), default=0)
    return posixpath.join(start, *parts[:after_last_parent]), "/".join(parts[after_last_parent:])


def unpack(container: Container, archive: Archive, directory: str, preserve: bool) -> None:
    """Return once tar has ended. If the container lacks a program, raise NotRun: nothing was written."""
    argv = _tar_command(operand(directory), preserve)
    command = container.shielded(argv)
    if command == argv:
        # Without a shell to read the archive, the error for a missing tar can be lost behind it. So ask first.
        container.run(["tar", "--help"])
    done = container.run(command, Input(archive.chunks(), archive.size))
    error_output = done.stderr.strip()
    if done.rc == _COMMAND_NOT_FOUND:
        raise NotRun(error_output or "tar was not found")
    if done.rc:
        raise RequestError(error_output or f"tar ended with exit code {done.rc}")
    if error_output:
        container.api.warn(error_output)


def _tar_command(directory: str, preserve: bool) -> list[str]:
    tar = ["tar", "-xmf", "-"]
    if not preserve:
        tar += ["--no-same-permissions", "--no-same-owner"]
    if "\\" in directory:
        # GNU tar reads backslashes after -C as escapes, and busybox does not.
        return ["/bin/sh", "-c", 'cd "$0" && exec "$@"', directory, *tar]
    return [*tar, "-C", directory]
