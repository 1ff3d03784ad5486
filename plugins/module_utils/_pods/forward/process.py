"""The process of a port forward, which outlives its task, and the private socket on which later tasks reach it."""

from __future__ import annotations

import contextlib
import json
import os
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..._runtime import load_everything
from ..._runtime.errors import CoreException
from ..._runtime.module import Module, Result, outcome

# On the controller, the action puts the ID of Ansible's main process here.
RUN_PROCESS = "_KUBERNETES_CORE_RUN_PROCESS"
STOP = b"stop"

_ANSWER_SECONDS = 10
Report = Callable[[Result], None]


def start_detached(serve: Callable[[Report], None], module: Module) -> Result:
    """Run `serve` in a process that nobody waits for. Return the result that it reports, or its failure."""
    load_everything()
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        os.waitpid(child, 0)
        with open(reading, "rb") as pipe:
            result: Result = json.loads(pipe.read() or b"{}")
        return result or {"failed": True, "msg": "The process of the port forward ended before it was ready."}
    try:
        os.setsid()
        if not os.fork():
            _close_all_but(writing)
            with open(writing, "w", encoding="utf-8") as answer:

                def report(result: Result) -> None:
                    with answer:
                        json.dump(result, answer)

                def run(_module: Module) -> Result:
                    serve(report)
                    return {}

                if failure := outcome(run, module, None, ()):
                    report(failure)
    finally:
        # The cleanup of the task's process is not ours to repeat.
        os._exit(0)


def _close_all_but(kept: int) -> None:
    """Ansible and SSH wait until nobody holds the task's output any more."""
    null = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(null, standard)
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > 2 and descriptor != kept:
            with contextlib.suppress(OSError):
                os.close(descriptor)


def is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


@dataclass(frozen=True)
class Control:
    """The forward sends its description to whoever connects, and ends if the answer is STOP."""

    local_port: int

    @property
    def _path(self) -> str:
        # Not under TMPDIR, which can differ between tasks, and be too long for a socket.
        return f"/tmp/kubernetes.core-forward-{os.geteuid()}-{self.local_port}"

    @contextlib.contextmanager
    def listening(self) -> Iterator[socket.socket]:
        """The caller holds the local port, so a socket that exists already was left by a killed process."""
        os.umask(0o077)
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                with contextlib.suppress(FileNotFoundError):
                    os.remove(self._path)
                listener.bind(self._path)
            except OSError as error:
                raise CoreException(f"Cannot create the socket {self._path}: {error}") from error
            try:
                listener.listen()
                yield listener
            finally:
                os.remove(self._path)

    def ask(self, stop: bool = False) -> Result | None:
        """Return the description of this user's forward, or None if there is none. With `stop`, see it end."""
        try:
            if os.lstat(self._path).st_uid != os.geteuid():
                return None
            with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answer:
                connection.settimeout(_ANSWER_SECONDS)
                connection.connect(self._path)
                line = answer.readline()
                if stop:
                    connection.sendall(STOP)
                    answer.read()
        except (FileNotFoundError, ConnectionError):
            return None
        except OSError as error:
            raise CoreException(f"The port forward on {self.local_port} does not answer: {error}") from error
        return json.loads(line) if line else None
