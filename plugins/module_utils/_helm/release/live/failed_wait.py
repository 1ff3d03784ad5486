"""Adds the cause to the message of a helm command whose wait has failed.

Where the API client cannot be used, helm's own message stands alone.
"""

from __future__ import annotations

import contextlib
import itertools
import re
import threading
import time
from collections.abc import Iterator
from dataclasses import replace

from ...._cluster.client.api import Api
from ...._cluster.client.ref import Ref
from ...._cluster.waiting.diagnosis import explain
from ...._cluster.waiting.goal import Goal
from ...._cluster.waiting.readiness import why_not_gone
from ...._runtime.data import Object, dig
from ...._runtime.errors import CoreException
from ...._runtime.module import Module
from ...cli.connection import ConnectedHelm
from ...cli.durations import seconds_in
from ..manifests import address, objects_in
from ..options import DEFAULT_TIMEOUT
from ..stored import Release, read_release

_WAIT_FAILED = re.compile(r"deadline|timed out|not ready|\b(job|pod) \S+ failed|status: Failed", re.IGNORECASE)
# How long before helm's timeout the first look is taken, and how long after each the next.
_LEAD_SECONDS = 10
_INTERVAL_SECONDS = 3
_LONGEST_LOOK_SECONDS = 10
_MOST_OBJECTS = 5
# Helm waits for these. They come first, so that a chart's many other objects cannot use up the time.
_AWAITED_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "Pod", "PersistentVolumeClaim", "Service")


@contextlib.contextmanager
def explained_wait(module: Module, helm: ConnectedHelm, name: str, undone_after: str | None = None) -> Iterator[None]:
    """Explain a deploy or a rollback. `undone_after` is the timeout after which helm undoes it, if it does."""
    watcher = FailureWatcher(module, helm, name)
    try:
        with watcher.watching(undone_after) if undone_after else contextlib.nullcontext():
            yield
    except CoreException as error:
        if _is_failed_wait(error):
            if not undone_after:
                watcher.look()
            _append(error, watcher.findings)
        raise


@contextlib.contextmanager
def explained_removal(module: Module, helm: ConnectedHelm, release: Release) -> Iterator[None]:
    try:
        yield
    except CoreException as error:
        if _is_failed_wait(error):
            with contextlib.suppress(CoreException):
                _append(error, _not_gone(helm.api(module), release))
        raise


def _is_failed_wait(error: CoreException) -> bool:
    return bool(_WAIT_FAILED.search(error.fields.get("stderr", "")))


def _append(error: CoreException, findings: list[str]) -> None:
    if findings:
        error.args = ("\n".join([str(error).rstrip("\n"), *findings]),)


class FailureWatcher:
    def __init__(self, module: Module, helm: ConnectedHelm, name: str) -> None:
        self._module = module
        self._helm = helm
        self._name = name
        self.findings: list[str] = []

    def look(self) -> None:
        with contextlib.suppress(CoreException):
            if release := read_release(self._helm, self._name):
                self.findings = _not_ready(self._helm.api(self._module), release)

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
        with contextlib.suppress(CoreException):
            api = self._helm.api(self._module)
            while not ended.is_set():
                if release := self._deploying():
                    findings = _not_ready(api, release)
                    # Once helm has begun to undo the deploy, the objects tell of that instead.
                    if not self.findings or self._deploying():
                        self.findings = findings
                ended.wait(min(_INTERVAL_SECONDS, first_pause / 2))

    def _deploying(self) -> Release | None:
        release = read_release(self._helm, self._name)
        return release if release and release.status in ("pending-install", "pending-upgrade") else None


def _not_ready(api: Api, release: Release) -> list[str]:
    """Return a line for each object, hooks included."""
    lines = (
        f"{ref} is not ready: {explain(api, ref, live, verdict.why)}"
        for ref, live in _live_objects(api, release.rendered, release.namespace)
        if not (verdict := Goal(strict=True).judge(api, ref.resource, live)).ready
    )
    return list(itertools.islice(lines, _MOST_OBJECTS))


def _not_gone(api: Api, release: Release) -> list[str]:
    lines = (
        f"{ref} still exists{why_not_gone([live])}"
        for ref, live in _live_objects(api, release.manifest, release.namespace)
        if dig(live, "metadata", "deletionTimestamp")
    )
    return list(itertools.islice(lines, _MOST_OBJECTS))


def _live_objects(api: Api, manifest: str, namespace: str) -> Iterator[tuple[Ref, Object]]:
    """The wait has failed already, so errors are passed over."""
    api = replace(api, deadline=time.monotonic() + _LONGEST_LOOK_SECONDS, warn=lambda warning: None)
    for document in sorted(objects_in(manifest), key=lambda document: document["kind"] not in _AWAITED_KINDS):
        if time.monotonic() > api.deadline:
            return
        with contextlib.suppress(CoreException):
            ref = address(api, document, namespace)
            yield ref, api.read(ref)
