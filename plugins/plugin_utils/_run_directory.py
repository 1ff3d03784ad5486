"""The controller's private directory, which holds the keys, tokens and decrypted files of a run.

Ansible removes it at exit, which a process that ends by SIGTERM or SIGHUP does not reach.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping
from typing import Any

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.store import RunStore

_DIRECTORY = str(constants.DEFAULT_LOCAL_TMP)
_REUSE_SWITCH = "kubernetes_core_reuse_credentials"
_JANITOR = '(trap "" HUP INT TERM; while [ -d "$1" ] && kill -0 "$2"; do sleep 1; done; rm -rf "$1") &'

# Workers inherit this from the controller's main process.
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
    """Return the directory, having made sure that it will not outlast the run."""
    if not _handlers_are_installed:
        _start_janitor()
    return _DIRECTORY


def _start_janitor() -> None:
    """Watch the main process from outside. It never loads a lookup or a connection plugin, only an action."""
    try:
        os.mkdir(os.path.join(_DIRECTORY, "kubernetes.core-janitor"))
    except OSError:
        return  # One is running, or the run is over.
    controller = multiprocessing.parent_process() or multiprocessing.current_process()
    null = subprocess.DEVNULL
    argv = ["/bin/sh", "-c", _JANITOR, "janitor", _DIRECTORY, str(controller.pid)]
    environment = {"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath}
    subprocess.run(argv, stdin=null, stdout=null, stderr=null, cwd="/", env=environment, start_new_session=True)


def run_store(variables: Mapping[str, Any], render: Callable[[Any], Any]) -> RunStore:
    given = render(variables[_REUSE_SWITCH]) if _REUSE_SWITCH in variables else os.environ.get(_REUSE_SWITCH.upper())
    try:
        reuse = None if given in (None, "") else bool(boolean(given))
    except TypeError:
        raise CoreException(f"{_REUSE_SWITCH} must be true or false, not {given!r}") from None
    return RunStore(run_directory(), reuse)
