"""Runs each release in a process of its own, in which a signal stops helm just as it does in a `helm` task."""

from __future__ import annotations

import os
import signal
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

from ..._runtime.masking.credentials import no_log_values, scrub, scrub_messages
from ..._runtime.masking.results import SHOW, TREATMENT
from ..._runtime.module import Module, Result, outcome
from ..._runtime.progress import is_watched, show_now
from ..._runtime.signals import ModuleInterrupted
from .. import task
from ..release.results import VALUES_DEPRECATION
from .items import Item


@dataclass
class _ItemModule:
    """Stands in for the task's module in the process of a release, and sends the calls of its methods there."""

    params: dict[str, Any]
    check_mode: bool
    _diff: bool
    tmpdir: str
    label: str
    pipe: Connection
    result_secrets: set[str] = field(default_factory=set)

    def warn(self, warning: str) -> None:
        self.pipe.send(("warn", f"{self.label}: {warning}", {}))

    def deprecate(self, msg: str, *, version: str, collection_name: str) -> None:
        if msg != VALUES_DEPRECATION:
            self.pipe.send(("deprecate", msg, {"version": version, "collection_name": collection_name}))

    def show(self, line: str) -> None:
        self.pipe.send(("show", line, {}))


class Processes:
    def __init__(self, module: Module) -> None:
        self._module = module
        # The position of the item, and the ID of its process.
        self._running: dict[Connection, tuple[int, int]] = {}

    def __len__(self) -> int:
        return len(self._running)

    def start(self, position: int, item: Item) -> None:
        module = self._module
        reading, writing = Pipe(duplex=False)
        stand_in = _ItemModule(item.arguments, module.check_mode, module._diff, module.tmpdir, str(item), writing)
        # A signal must find the new process either listed here or inside its own `try`.
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        if process := os.fork():
            self._running[reading] = position, process
            writing.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
            return
        try:
            signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
            for pipe in (reading, *self._running):
                pipe.close()
            writing.send(("result", _result(stand_in), stand_in.result_secrets))
        finally:
            # The cleanup of the task's process is not ours to repeat.
            os._exit(0)

    def next_result(self) -> tuple[int, Result]:
        while True:
            pipe: Any = wait(list(self._running))[0]
            try:
                subject, content, details = pipe.recv()
            except EOFError:
                return self._reap(pipe), {"changed": False, "failed": True, "msg": "Its process was killed."}
            if subject == "result":
                self._module.result_secrets |= details
                return self._reap(pipe), content
            methods: dict[str, Any] = {"warn": self._module.warn, "deprecate": self._module.deprecate, "show": show_now}
            methods[subject](content, **details)

    def __enter__(self) -> Processes:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        """Return when each helm has ended, so that it has had the time to mark its release as failed."""
        if not isinstance(error, ModuleInterrupted):
            for _position, process in self._running.values():
                os.kill(process, signal.SIGTERM)
        for pipe in list(self._running):
            self._reap(pipe)

    def _reap(self, pipe: Connection) -> int:
        position, process = self._running.pop(pipe)
        pipe.close()
        os.waitpid(process, 0)
        return position


def _result(module: _ItemModule) -> Result:
    # The task guards the values of Secrets once, in its whole result.
    os.environ[TREATMENT] = SHOW
    credentials = task.SPEC.secrets(module.params)
    result = scrub_messages(outcome(task.run, module, module.show if is_watched() else None, credentials), credentials)
    # The helm module has this key only for playbooks that read it.
    (result.get("status") or {}).pop("values", None)
    masked: Result = scrub(result, set(no_log_values(task.SPEC.options, module.params)))
    return masked
