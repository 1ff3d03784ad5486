"""How long to pause before a request is sent again, and when to give up."""

from __future__ import annotations

import math
import random
import time
from typing import Any

# How often a request is sent again when the answer has a Retry-After header, and when it has none.
_RETRY_AFTER_ATTEMPTS = 10
_BACKOFF_ATTEMPTS = 4
_LONGEST_PAUSE = 60
_SHORTEST_STARTUP_PAUSE = 0.2
_LONGEST_STARTUP_PAUSE = 2


def pause_after(response: Any, repeatable: bool, streams: bool, attempt: int) -> float | None:
    """Return None for an answer that stands."""
    if not (response.status == 429 or (response.status >= 500 and repeatable)):
        return None
    # A disruption budget refuses an eviction with 429 too, but whether to wait for it is the user's choice.
    if response.status == 429 and not streams and b'"DisruptionBudget"' in response.data:
        return None
    retry_after = response.headers.get("Retry-After", "")
    if retry_after.isdecimal():
        return min(int(retry_after), _LONGEST_PAUSE) if attempt < _RETRY_AFTER_ATTEMPTS else None
    return backoff(attempt) if response.status in (429, 502, 503, 504) else None


def backoff(attempt: int) -> float | None:
    return 0.1 * 2.0**attempt * random.uniform(1, 1.5) if attempt < _BACKOFF_ATTEMPTS else None


def sleep(pause: float | None, deadline: float) -> bool:
    """Return False, without sleeping, if there is to be no further attempt."""
    if pause is None or time.monotonic() + pause > deadline:
        return False
    time.sleep(pause)
    return True


class StartupRetry:
    """The option retry_timeout. It counts from the first failure of the task, and all its requests share it."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._since: float | None = None

    def pause(self, deadline: float = math.inf) -> bool:
        """Sleep before another attempt. Return False if there is to be none."""
        now = time.monotonic()
        if self._since is None:
            self._since = now
        left = min(self._since + self._seconds, deadline) - now
        if left <= 0:
            return False
        time.sleep(min(_SHORTEST_STARTUP_PAUSE + (now - self._since) / 10, _LONGEST_STARTUP_PAUSE, left))
        return True
