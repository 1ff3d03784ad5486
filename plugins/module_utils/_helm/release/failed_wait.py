"""Adds the cause to the message of a helm command whose wait has failed.

The API client is imported only then. Where it cannot be used, helm's own message stands alone.
"""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Iterator

from ..._runtime.errors import CoreException
from ..._runtime.module import Module
from ..cli.binary import Helm
from ..cli.durations import seconds_in
from .stored import Release, read_release

DEFAULT_TIMEOUT = "5m"

_WAIT_FAILED = re.compile(r"deadline|timed out|not ready|\b(job|pod) \S+ failed|status: Failed", re.IGNORECASE)
# How long before helm's timeout the first look is taken, and how long after each the next.
_LEAD_SECONDS = 10
_INTERVAL_SECONDS = 3


@contextlib.contextmanager
def explained_wait(module: Module, helm: Helm, name: str, undone_after: str | None = None) -> Iterator[None]:
    """Explain a deploy or a rollback. `undone_after` is the timeout after which helm undoes it, if it does."""
    witness = _Witness(module, helm, name)
    try:
        with witness.watching(undone_after) if undone_after else contextlib.nullcontext():
            yield
    except CoreException as error:
        if _is_failed_wait(error):
            if not undone_after:
                witness.look()
            _append(error, witness.findings)
        raise


@contextlib.contextmanager
def explained_removal(module: Module, helm: Helm, release: Release) -> Iterator[None]:
    try:
        yield
    except CoreException as error:
        if _is_failed_wait(error):
            from ..cli.cluster import connect_as
            from .unready import not_gone

            with contextlib.suppress(CoreException):
                _append(error, not_gone(connect_as(helm, module), release))
        raise


def _is_failed_wait(error: CoreException) -> bool:
    return bool(_WAIT_FAILED.search(error.fields.get("stderr", "")))


def _append(error: CoreException, findings: list[str]) -> None:
    if findings:
        error.args = ("\n".join([str(error).rstrip("\n"), *findings]),)


class _Witness:
    def __init__(self, module: Module, helm: Helm, name: str) -> None:
        self._module = module
        self._helm = helm
        self._name = name
        self.findings: list[str] = []

    def look(self) -> None:
        from ..cli.cluster import connect_as
        from .unready import not_ready

        with contextlib.suppress(CoreException):
            if release := read_release(self._helm, self._name):
                self.findings = not_ready(connect_as(self._helm, self._module), release)

    @contextlib.contextmanager
    def watching(self, timeout: str) -> Iterator[None]:
        """Look while helm still waits: when it returns, the failed pods are gone. A quick deploy is never looked at."""
        try:
            seconds = seconds_in(timeout, "timeout")
        except CoreException:
            # Helm says what is wrong with it.
            seconds = seconds_in(DEFAULT_TIMEOUT, "timeout")
        ended = threading.Event()
        first_pause = max(seconds - _LEAD_SECONDS, seconds / 2, 1)
        thread = threading.Thread(target=self._watch, args=(ended, first_pause), daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join(_INTERVAL_SECONDS)

    def _watch(self, ended: threading.Event, first_pause: float) -> None:
        if ended.wait(first_pause):
            return
        from ..cli.cluster import connect_as
        from .unready import not_ready

        with contextlib.suppress(CoreException):
            api = connect_as(self._helm, self._module)
            while not ended.is_set():
                if release := self._deploying():
                    findings = not_ready(api, release)
                    # Once helm has begun to undo the deploy, the objects tell of that instead.
                    if not self.findings or self._deploying():
                        self.findings = findings
                ended.wait(min(_INTERVAL_SECONDS, first_pause / 2))

    def _deploying(self) -> Release | None:
        release = read_release(self._helm, self._name)
        return release if release and release.status in ("pending-install", "pending-upgrade") else None
