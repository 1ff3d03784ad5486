"""The controller's private directory, which holds the decrypted files of a run, and the socket of its keeper.

Ansible removes it at exit, which a process that ends by SIGTERM or SIGHUP does not reach.
"""

from __future__ import annotations

import contextlib
import functools
import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Callable, Mapping
from typing import Any, cast

from ansible import constants

from ..module_utils._runtime import keeper
from ..module_utils._runtime.module import as_boolean
from ..module_utils._runtime.store import RunStore

_DIRECTORY = str(constants.DEFAULT_LOCAL_TMP)
_REUSE_SWITCH = "kubernetes_core_reuse_credentials"

_handlers_are_installed = False


def remove_on_signals() -> None:
    """Make the controller's main process remove the directory before a signal ends it. Elsewhere, do nothing."""
    global _handlers_are_installed
    is_main = multiprocessing.parent_process() is None and threading.current_thread() is threading.main_thread()
    if _handlers_are_installed or not is_main:
        return
    _handlers_are_installed = True
    for number in (signal.SIGTERM, signal.SIGHUP):
        previous = signal.getsignal(number)
        if previous not in (signal.SIG_IGN, None):
            signal.signal(number, _handler(previous))


def _handler(previous: Any) -> Callable[[int, object], None]:
    def remove_and_end(number: int, frame: object) -> None:
        if multiprocessing.parent_process() is None:
            if previous == signal.SIG_DFL:
                # Ansible would leave its workers running, and they must not go on without their files.
                for worker in multiprocessing.active_children():
                    worker.terminate()
            # Under its new name, no worker can add a file to it.
            with contextlib.suppress(OSError):
                os.rename(_DIRECTORY, f"{_DIRECTORY}.ended")
                shutil.rmtree(f"{_DIRECTORY}.ended", ignore_errors=True)
        signal.signal(number, previous)
        signal.raise_signal(number)

    return remove_and_end


def run_directory() -> str:
    """Return the directory, having started the keeper. That removes it even if the controller is killed."""
    _start_keeper(os.getpid())
    return _DIRECTORY


@functools.cache
def _start_keeper(worker: int) -> None:
    """Each worker looks for it once, before its task has threads that a fork could catch holding a lock."""
    if keeper.is_reachable(_DIRECTORY):
        return
    controller = multiprocessing.parent_process() or multiprocessing.current_process()
    # If the keeper cannot start, each task works without it.
    with RunStore(_DIRECTORY).locked("keeper"), contextlib.suppress(OSError):
        keeper.ensure_running(_DIRECTORY, cast(int, controller.pid))


def run_store(variables: Mapping[str, Any], render: Callable[[Any], Any]) -> RunStore:
    given = render(variables[_REUSE_SWITCH]) if _REUSE_SWITCH in variables else os.environ.get(_REUSE_SWITCH.upper())
    reuse = None if given in (None, "") else as_boolean(_REUSE_SWITCH, given)
    return RunStore(run_directory(), reuse, os.getpid())
