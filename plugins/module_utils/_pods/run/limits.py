"""When to stop waiting for a run: its time is up, its container cannot start, or the server stays away."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable

from ..._cluster.client.errors import RequestError
from ..._cluster.waiting.readiness import PERMANENT_IMAGE_ERRORS
from ..._cluster.waiting.wait import Observed, Wait
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException

# The kubelet tries again after ten seconds, which gets it past a registry's hiccup.
_GRACE_SECONDS = 15
_OUTAGE_SECONDS = 120
_POLL_SECONDS = 5
# How often to look at a container that has not started, and at one that has. A watch reports the end at once.
_STARTING_INTERVAL, _RUNNING_INTERVAL = 2, 30

_RETRIED_ERRORS = ("ErrImagePull", "ImagePullBackOff", "CreateContainerConfigError", "CreateContainerError")


class GivenUp(CoreException):
    """The run has not ended, and the task waits no longer."""


class _Streak:
    """Measures for how long something has been true without a break."""

    def __init__(self) -> None:
        self._since = math.inf

    def lasted(self, holds: bool, seconds: float) -> bool:
        now = time.monotonic()
        self._since = min(self._since, now) if holds else math.inf
        return now - self._since >= seconds


class Limits:
    def __init__(self, timeout: float | None, start_timeout: float) -> None:
        self._timeout = timeout
        self._start_timeout = start_timeout
        self._deadline = time.monotonic() + (timeout or math.inf)
        self._waiting, self._failing, self._outage = _Streak(), _Streak(), _Streak()
        self._waiting.lasted(True, start_timeout)

    def await_end(self, observe: Callable[[Wait], Observed], check_start: Callable[[], bool]) -> None:
        """`check_start` runs between two watches, and returns whether a container has yet to start."""
        starting = True
        while True:
            interval = _STARTING_INTERVAL if starting else _RUNNING_INTERVAL
            observed = observe(Wait(max(min(interval, self._deadline - time.monotonic()), 0), _POLL_SECONDS))
            if observed.verdict.ready:
                return
            if observed.verdict.failed:
                raise GivenUp(observed.verdict.why)
            if time.monotonic() >= self._deadline:
                raise GivenUp(f"timed out after {self._timeout:g}s")
            trouble = observed.trouble
            if not trouble:
                try:
                    starting = check_start()
                except RequestError as error:
                    if not error.transient:
                        raise
                    trouble = error
            self.check_server(trouble)

    def check_server(self, trouble: RequestError | None) -> None:
        if self._outage.lasted(trouble is not None, _OUTAGE_SECONDS) and trouble:
            raise trouble

    def check_start(self, statuses: Iterable[Object], waiting: bool, refusals: Iterable[str] = ()) -> None:
        """`waiting` says that nothing runs yet, and `refusals` are errors that no container's status shows."""
        errors = list(refusals)
        for status in statuses:
            state = dig(status, "state", "waiting") or {}
            reason, message = state.get("reason"), state.get("message", "")
            error = f"container {status['name']}: {reason}: {message}"
            if reason in PERMANENT_IMAGE_ERRORS or (reason in _RETRIED_ERRORS and message.endswith("not found")):
                raise GivenUp(f"cannot start: {error}")
            if reason in _RETRIED_ERRORS:
                errors.append(error)
        if self._failing.lasted(bool(errors), min(_GRACE_SECONDS, self._start_timeout)):
            raise GivenUp(f"cannot start: {errors[0]}")
        if self._waiting.lasted(waiting, self._start_timeout):
            raise GivenUp(f"has not started within start_timeout, which is {self._start_timeout:g}s")
