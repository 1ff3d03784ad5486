"""Copies into a container, as one archive that its tar unpacks."""

from __future__ import annotations

import posixpath
import time
from collections.abc import Iterator

from .._archive import Archive
from ._exec import CannotEndInput, Container, Finished, Input, NotRun
from ._failures import RequestError
from ._websocket import DeadlinePassed

# How long a tar that cannot be told where its input ends is given to write out the last of it.
_SETTLING_SECONDS = 5
_NOT_FOUND = 127


def operand(path: str) -> str:
    """Return the path in a form that no program takes for an option."""
    return posixpath.join(".", path)


def is_directory(container: Container, path: str) -> bool:
    return container.succeeds(["test", "-d", operand(path)])


def split_destination(path: str) -> tuple[str, str]:
    """Return a directory that exists, and the rest as a member's name, which may not hold `..` or start with `/`."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    upwards = max((index + 1 for index, part in enumerate(parts) if part == ".."), default=0)
    return posixpath.join("/" if path.startswith("/") else ".", *parts[:upwards]), "/".join(parts[upwards:])


def unpack(container: Container, archive: Archive, directory: str, preserve: bool) -> None:
    # GNU tar reads backslashes in this argument as escapes, and busybox does not.
    enter = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', operand(directory)] if "\\" in directory else []
    argv = [*enter, "tar", "-xmf", "-", "-C", "." if enter else operand(directory)]
    argv += [] if preserve else ["--no-same-permissions", "--no-same-owner"]
    done = _run_tar(container, argv, archive)
    if done is None:
        container.api.warn("The container lacks /bin/sh or head, so the copy's completion cannot be confirmed.")
    elif done.rc:
        raise (NotRun if done.rc == _NOT_FOUND else RequestError)(
            done.stderr.strip() or f"tar ended with exit code {done.rc}"
        )
    elif done.stderr.strip():
        container.api.warn(done.stderr.strip())


def _run_tar(container: Container, argv: list[str], archive: Archive) -> Finished | None:
    """Before Kubernetes 1.30, ending tar's input takes a shell and head. Return None if its end was not seen."""
    command = container.shielded(argv)
    if command == argv:
        _require_tar(container)
    try:
        return container.run(command, Input(archive.chunks(), archive.size))
    except CannotEndInput:
        _require_tar(container)
        return _run_tar_blindly(container, argv, archive)


def _require_tar(container: Container) -> None:
    """Raise NotRun now: with no shell to read the archive, the word that tar is missing can be lost behind it."""
    container.run(["tar", "--help"])


def _run_tar_blindly(container: Container, argv: list[str], archive: Archive) -> Finished | None:
    sent = False

    def chunks() -> Iterator[bytes]:
        nonlocal sent
        yield from archive.chunks()
        sent = True
        process.give_up_at(time.monotonic() + _SETTLING_SECONDS)

    with container.start_with_endless_input(argv, chunks()) as process:
        try:
            return Finished(process.wait(), b"", process.stderr)
        except DeadlinePassed:
            if not sent or time.monotonic() >= container.deadline:
                raise
            return Finished(1, b"", process.stderr) if process.stderr else None
