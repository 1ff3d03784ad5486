"""Tells the user what a long task is waiting for, while it runs.

A process runs one task at a time, so there is one reporter, as there is one standard output.
"""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator

from .errors import CoreException

# The environment variable in which the action names the pipe from which it prints.
PIPE = "_KUBERNETES_CORE_PROGRESS"

QUIET_SECONDS = 10.0
INTERVAL_SECONDS = 5.0
_LONGEST_CAUSE = 400

Show = Callable[[str], None]
# Says how an activity stands, or nothing if that is not known. It runs in another thread, and may ask the server.
Describe = Callable[[], str]


class _Reporter:
    def __init__(self, show: Show, mask: Callable[[str], str]) -> None:
        self.show = show
        self.mask = mask
        self.activities: list[tuple[str, Describe]] = []
        self.ended = threading.Event()
        self._starting = threading.Lock()
        self._started_at = time.monotonic()
        self._looked_at: dict[str, float] = {}
        self._shown: dict[str, str] = {}

    def start_once(self) -> None:
        if self._starting.acquire(blocking=False):
            threading.Thread(target=self._report, daemon=True).start()

    def _report(self) -> None:
        pause = QUIET_SECONDS
        while not self.ended.wait(pause):
            pause = INTERVAL_SECONDS
            if activities := list(self.activities):
                # Activities that run side by side take turns.
                self._look_at(*min(activities, key=lambda activity: self._looked_at.get(activity[0], 0)))

    def _look_at(self, subject: str, describe: Describe) -> None:
        self._looked_at[subject] = time.monotonic()
        try:
            cause = " ".join(self.mask(describe()).split())
        except (CoreException, OSError):
            return  # The task reports its own troubles.
        if cause and cause != self._shown.get(subject) and (subject, describe) in self.activities:
            self._shown[subject] = cause
            rest = "..." if len(cause) > _LONGEST_CAUSE else ""
            seconds = time.monotonic() - self._started_at
            self.show(f"{seconds:.0f}s: {self.mask(subject)}: {cause[:_LONGEST_CAUSE]}{rest}")


_reporters: list[_Reporter] = []


@contextlib.contextmanager
def reporting(show: Show | None, mask: Callable[[str], str]) -> Iterator[None]:
    """Report on the task that runs in the block. `show` is None where nobody can see it."""
    if show is None:
        yield
        return
    _reporters.append(_Reporter(show, mask))
    try:
        yield
    finally:
        _reporters.pop().ended.set()


@contextlib.contextmanager
def ongoing(subject: str, describe: Describe) -> Iterator[None]:
    """Mark a block that may take long. `subject` is as in "Waiting for Pod shop/web"."""
    with contextlib.ExitStack() as stack:
        for reporter in _reporters:
            reporter.activities.append((subject, describe))
            stack.callback(reporter.activities.remove, (subject, describe))
            reporter.start_once()
        yield


def is_watched() -> bool:
    return bool(_reporters)


def show_now(line: str) -> None:
    for reporter in _reporters:
        reporter.show(reporter.mask(line))


def show_through_pipe(line: str) -> None:
    """For a module in a process of its own. After become, or a task's timeout, the pipe may be closed to it."""
    with contextlib.suppress(OSError), open(os.open(os.environ[PIPE], os.O_WRONLY | os.O_NONBLOCK), "wb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        pipe.write(f"{line}\n".encode(errors="replace"))
