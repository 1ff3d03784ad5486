"""Processes that outlive their task."""

from __future__ import annotations

import os
from collections.abc import Callable


def run_detached(function: Callable[[], object], kept: int) -> None:
    """Call the function in a fork that nobody waits for. Of the open files, it has only the descriptor `kept`."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            _release_files(kept)
            function()
    finally:
        # The cleanup of the task's process is not ours to repeat.
        os._exit(0)


def _release_files(kept: int) -> None:
    """Ansible and SSH wait until nobody holds the task's output any more.

    The descriptors stay in use, or else an inherited object, such as a log, could write to a new connection.
    """
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor != kept:
            os.dup2(null, descriptor)


def is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
