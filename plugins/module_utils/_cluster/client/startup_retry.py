"""The option retry_timeout: trying again while a cluster is still starting."""

from __future__ import annotations

import math
import time

_SHORTEST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 2


class StartupRetry:
    """The time counts from the first failure of the task, and all its requests share it."""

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
        time.sleep(min(_SHORTEST_PAUSE_SECONDS + (now - self._since) / 10, _LONGEST_PAUSE_SECONDS, left))
        return True
