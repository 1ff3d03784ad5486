"""One loop for every wait: a stream of observations, a test, and a deadline."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..._runtime.data import Object
from ..client.api import Api
from ..client.errors import RequestError
from ..client.ref import Ref
from .readiness import Verdict

Judge = Callable[[list[Object]], Verdict]


@dataclass(frozen=True)
class Observed:
    verdict: Verdict
    # The objects as last seen; at most one for a name.
    objects: list[Object]
    seconds: int
    # Set when the server could not be asked at the end.
    trouble: RequestError | None = None

    @property
    def why(self) -> str:
        return str(self.trouble or self.verdict.why)


def watch_until(
    api: Api, ref: Ref, judge: Judge, timeout: float, sleep: float, written: Object | None = None
) -> Observed:
    """Observe an object or a collection until the verdict is final. A timeout of 0 reads it once."""
    from .observer import Observer

    started = time.monotonic()
    observer = Observer(api, ref, timeout, sleep, written)
    verdict = Verdict(False)
    objects: list[Object] = []
    trouble = None
    with contextlib.closing(observer.observations()) as observations:
        for seen in observations:
            if isinstance(seen, RequestError):
                trouble = seen
                continue
            verdict, objects, trouble = judge(seen), seen, None
            if verdict.ready or verdict.failed:
                break
            observer.waiting_for = verdict.waiting_for
            if verdict.restarts_timeout:
                observer.restart_timeout()
    return Observed(verdict, objects, int(time.monotonic() - started), trouble)
