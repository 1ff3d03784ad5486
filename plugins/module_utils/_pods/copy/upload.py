"""Copies into a container, as one archive that its tar unpacks."""

from __future__ import annotations

import os
import posixpath
import time
from dataclasses import dataclass, replace

from ..._cluster.client.errors import ApiError, RequestError
from ..._runtime.errors import CoreException
from ..._runtime.module import Params, Result
from ..exec.process import Container, Input, NotRun, operand, shielded
from .archive import Archive
from .comparison import has_content_of, take_inventory

_COMMAND_NOT_FOUND = 127
_LOOK = 'if [ -d "$1" ]; then echo directory; elif ! [ -e "$1" ] && ! [ -L "$1" ]; then echo missing; fi'


@dataclass(frozen=True)
class _Destination:
    has_shell: bool
    is_directory: bool
    is_missing: bool = False


@dataclass(frozen=True)
class Upload:
    # Without a local path, the content is the source.
    local: str | None
    content: str
    remote: str
    preserve: bool
    timeout: int

    @classmethod
    def of(cls, params: Params) -> Upload:
        local, timeout = params["local_path"], params["copy_timeout"]
        if timeout <= 0:
            raise CoreException(f"copy_timeout must be a positive number of seconds, not {timeout}")
        return cls(local, params["content"] or "", params["remote_path"], not params["no_preserve"], timeout)

    def run(self, container: Container) -> Result:
        if self.local and not os.path.exists(self.local):
            raise CoreException(f"{self.local} does not exist in local filesystem")
        container = replace(container, deadline=time.monotonic() + self.timeout)
        try:
            changed = self._copy(container)
        except (RequestError, OSError) as error:
            raise self._failure(container, error, changed=False) from error
        if self.local:
            return {
                "changed": changed,
                "result": f"{self.local} successfully copied into remote Pod into {self.remote}",
            }
        return {"changed": changed, "result": f"Content successfully copied into {self.remote} on remote Pod"}

    def _copy(self, container: Container) -> bool:
        destination = _look_at(container, self.remote)
        directory, archive = self._pack(destination.is_directory)
        members = archive.members
        can_compare = destination.has_shell and not destination.is_missing
        before = take_inventory(container, directory, members) if can_compare else None
        same_content = before is not None and has_content_of(container, directory, members, before)
        if before and same_content and before.has_attributes_of(members, self.preserve):
            return False
        if container.api.dry_run:
            return True
        try:
            _unpack(container, archive, _tar_command(directory, self.preserve), destination.has_shell)
        except (RequestError, OSError) as error:
            # tar may have written some of the files, unless the server refused to start it.
            raise self._failure(container, error, changed=not isinstance(error, (ApiError, NotRun))) from error
        # Some volumes take no owner or mode, and busybox's tar does not say so.
        return not same_content or take_inventory(container, directory, members) != before

    def _pack(self, into_directory: bool) -> tuple[str, Archive]:
        """Return the container's directory in which to unpack, and the archive."""
        archive = Archive()
        directory, name = _split_destination(self.remote)
        # Such as / or .., which are directories even where the container has no `test` to say so.
        into_directory = into_directory or not name
        if self.local is None:
            if into_directory:
                raise CoreException("When content is specified, remote path should not be an existing directory")
            archive.add_content(name, self.content.encode(errors="surrogateescape"))
            return operand(directory), archive
        if into_directory:
            directory, name = self.remote, os.path.basename(self.local)
            if name in (".", ".."):
                name = ""
        archive.add_path(self.local, name)
        return operand(directory), archive

    def _failure(self, container: Container, error: Exception, changed: bool) -> CoreException:
        detail = f"timed out after {self.timeout}s" if time.monotonic() >= container.deadline else error
        return CoreException(f"Failed to copy local file/directory into Pod: {detail}", changed=changed)


def _look_at(container: Container, path: str) -> _Destination:
    try:
        done = container.run(["/bin/sh", "-c", _LOOK, "sh", operand(path)])
    except NotRun:
        done = None
    if done is None or done.rc:
        return _Destination(has_shell=False, is_directory=container.succeeds(["test", "-d", operand(path)]))
    found = done.stdout.strip()
    return _Destination(has_shell=True, is_directory=found == b"directory", is_missing=found == b"missing")


def _split_destination(path: str) -> tuple[str, str]:
    """Return a directory that exists, and the rest as a member's name, which may not hold `..` or start with `/`."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    start = "/" if path.startswith("/") else "."
    after_last_parent = max((index + 1 for index, part in enumerate(parts) if part == ".."), default=0)
    return posixpath.join(start, *parts[:after_last_parent]), "/".join(parts[after_last_parent:])


def _unpack(container: Container, archive: Archive, tar: list[str], has_shell: bool) -> None:
    """Return once tar has ended. If the container lacks a program, raise NotRun: nothing was written."""
    if not has_shell:
        # Without a shell to read the archive, the error for a missing tar can be lost behind it. So ask first.
        container.run(["tar", "--help"])
    done = container.run(shielded(tar) if has_shell else tar, Input(archive.chunks(), archive.size))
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
