"""The command of a k8s_exec task: its options, where its streams come from and go to, and its result."""

from __future__ import annotations

import base64
import contextlib
import math
import os
import shlex
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ..._cluster.client.errors import RequestError, explained
from ..._runtime.errors import CoreException
from ..._runtime.files import staged_file
from ..._runtime.module import Params, Result, Warn
from ..containers import NO_EXIT_CODE
from ..websocket import DeadlinePassed
from .process import Container, Input, Process, exactly, shielded

_PIPE_CAPACITY = 2**16


class _KeepOldFile(Exception):
    """Leaves `staged_file` without replacing the destination."""


@dataclass(frozen=True)
class Command:
    argv: list[str]
    stdin: str | None
    stdin_file: str | None
    stdout_file: str | None
    stdout_encoding: str
    timeout: float | None

    @classmethod
    def of(cls, params: Params) -> Command:
        argv, timeout = _words(params["command"], params["argv"]), params["timeout"]
        if timeout is not None and not timeout > 0:
            raise CoreException(f"timeout must be a positive number of seconds, not {timeout:g}")
        for option in ("stdin_file", "stdout_file"):
            if params[option] == "":
                raise CoreException(f"{option} is empty")
        if params["stdout_file"]:
            if params["stdout_encoding"] != "text":
                raise CoreException("stdout_file gets the exact bytes, so stdout_encoding cannot be set with it")
            _check_writable(params["stdout_file"])
        streams = params["stdin"], params["stdin_file"], params["stdout_file"]
        return cls(argv, *streams, params["stdout_encoding"], timeout)

    def deadline(self) -> float:
        return time.monotonic() + (self.timeout or math.inf)

    def input_problem(self) -> str | None:
        path = self.stdin_file
        if path is None:
            return None
        if not os.path.exists(path):
            return f"stdin_file {path} does not exist"
        if not os.path.isfile(path):
            return f"stdin_file {path} is not a regular file"
        return None if os.access(path, os.R_OK) else f"stdin_file {path} is not readable"

    def run(self, container: Container) -> Result:
        """Return `rc`, `stdout` and `stderr`, with `failed` and `msg` for a failure. Raise if nothing was started."""
        with explained(failure_prefix(container.pod.name)), self._input() as stdin:
            argv = shielded(self.argv) if stdin and container.succeeds(["/bin/sh", "-c", ":"]) else self.argv
            if stdin and stdin.size > _PIPE_CAPACITY:
                # A ping waits behind the input, which a command may rightly leave unread for a long time.
                container = replace(container, silence_limit=math.inf)
            if self.stdout_file:
                return self._run_into_file(container, lambda: container.start(argv, stdin), self.stdout_file)
            stdout = bytearray()
            with container.start(argv, stdin) as process:
                result = self._await(container, process, stdout.extend)
            return {**result, "stdout": self._as_text(stdout, container.api.warn)}

    @contextlib.contextmanager
    def _input(self) -> Iterator[Input | None]:
        if self.stdin_file:
            with open(self.stdin_file, "rb") as file:
                size = os.fstat(file.fileno()).st_size
                yield Input(exactly(file, size, "stdin_file"), size)
        elif self.stdin is not None:
            yield Input.of(self.stdin.encode(errors="surrogateescape"))
        else:
            yield None

    def _run_into_file(self, container: Container, start: Callable[[], Process], path: str) -> Result:
        result: Result = {}
        try:
            with contextlib.suppress(_KeepOldFile), staged_file(path) as file:
                os.fchmod(file.fileno(), 0o600)
                with start() as process:
                    result = {**self._await(container, process, file.write), "stdout": ""}
                if result["rc"]:
                    raise _KeepOldFile
                size = file.tell()
        except OSError as error:
            raise CoreException(f"Failed to write stdout_file {path}: {error}", changed=bool(result)) from error
        return result if result["rc"] else {**result, "size": size}

    def _await(self, container: Container, process: Process, write: Callable[[bytes], object]) -> Result:
        failed = failure_prefix(container.pod.name)
        try:
            for piece in process.output():
                write(piece)
            rc = process.wait()
            problem = "non-zero return code" if rc else None
        except DeadlinePassed:
            rc = NO_EXIT_CODE
            problem = f"{failed}: timed out after {self.timeout:g}s. The command may still be running."
        except (RequestError, OSError) as error:
            rc, problem = NO_EXIT_CODE, f"{failed}: {error}"
        result = {"changed": True, "rc": rc, "stderr": process.stderr}
        return {**result, "failed": True, "msg": problem} if problem else result

    def _as_text(self, stdout: bytearray, warn: Warn) -> str:
        if self.stdout_encoding == "base64":
            return base64.b64encode(stdout).decode()
        try:
            return stdout.decode()
        except UnicodeDecodeError:
            warn("Bytes of the output that are not UTF-8 were replaced. Set stdout_encoding: base64 to keep them.")
            return stdout.decode(errors="replace")


def failure_prefix(pod: str | None) -> str:
    return f"Failed to execute on pod {pod} due to "


def _words(command: str | None, argv: list[str] | None) -> list[str]:
    try:
        words = argv or shlex.split(command or "")
    except ValueError as error:
        raise CoreException(f"command cannot be split into words: {error}") from None
    if not words:
        raise CoreException("the command is empty")
    return words


def _check_writable(path: str) -> None:
    """Find out before the command runs, and not after an hour's dump."""
    if os.path.isdir(path) or path.endswith("/"):
        raise CoreException(f"stdout_file {path} is a directory")
    if os.access(path, os.W_OK):
        return
    directory = os.path.dirname(os.path.realpath(path))
    while not os.path.exists(directory):
        directory = os.path.dirname(directory)
    if not os.path.isdir(directory) or not os.access(directory, os.W_OK):
        raise CoreException(f"stdout_file {path} cannot be written: {directory} is not a writable directory")
