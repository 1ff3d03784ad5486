"""Lets a task clean up before Ctrl-C or another signal ends its process."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    """Unwinds the stack after a signal. Like KeyboardInterrupt, it passes `except Exception`."""


class ModuleInterrupted(Interrupted):
    """A module's own process was signalled. Its children have had the signal too, or were not meant to get it.

    Ansible and terminals signal a whole process group. Mitogen signals its interpreter alone when the run ends.
    """


@contextlib.contextmanager
def cleanup_before_signals(raised: type[Interrupted] = Interrupted) -> Iterator[None]:
    """On a signal, leave the block through its `finally` and `with` statements, and only then deliver the signal.

    Without this, SIGTERM ends any Python at once, and so does SIGINT in Ansible's worker.
    """
    if threading.current_thread() is not threading.main_thread():
        yield  # Only the main thread can handle signals.
        return
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        # Ansible follows SIGINT with SIGTERM, which must not cut the cleanup short.
        if not received:
            received.append(number)
            raise raised

    # None stands for a handler that Python did not install, and so could not restore.
    handled = [number for number in _ENDING_SIGNALS if signal.getsignal(number) not in (signal.SIG_IGN, None)]
    previous = {number: signal.signal(number, interrupt) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
