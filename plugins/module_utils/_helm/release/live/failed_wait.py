"""Says what a helm command is waiting for, and adds the cause to its message when that wait has failed.

Where the API client cannot be used, helm's own message stands alone.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import re
import threading
from collections.abc import Iterable, Iterator

from ...._cluster.client.api import Api
from ...._cluster.client.ref import Ref
from ...._cluster.client.request import METADATA_ONLY_LIST
from ...._cluster.waiting import diagnosis, survey
from ...._cluster.waiting.goal import Goal
from ...._runtime.data import Object, dig
from ...._runtime.errors import CoreException
from ...._runtime.module import Module
from ...._runtime.progress import ongoing
from ...cli.connection import ConnectedHelm
from ...cli.durations import seconds_in
from ..manifests import address, objects_in
from ..options import DEFAULT_TIMEOUT
from ..stored import Release, read_release

_WAIT_FAILED = re.compile(r"deadline|timed out|not ready|\b(job|pod) (\S+ )?failed|status: Failed", re.IGNORECASE)
# How long before helm's timeout the first look is taken, and how long after each the next.
_LEAD_SECONDS = 10
_INTERVAL_SECONDS = 3
# Helm waits for these as wait_strict does. They come first, so that a chart's other objects cannot use up the time.
_AWAITED_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "Pod", "PersistentVolumeClaim", "Service")


@contextlib.contextmanager
def explained_wait(
    module: Module,
    helm: ConnectedHelm,
    name: str,
    undone_after: str | None = None,
    *,
    hooks_only: bool = False,
    log_lines: int = 0,
) -> Iterator[None]:
    """Explain a deploy or a rollback. `undone_after` is the timeout after which helm undoes it, if it does.

    Without its own wait, helm still waits for hooks.
    """
    watcher = FailureWatcher(module, helm, name, hooks_only, log_lines)
    try:
        watching = watcher.watching(undone_after) if undone_after else contextlib.nullcontext()
        with watching, ongoing(f"Waiting for the release {name}", watcher.progress):
            yield
    except CoreException as error:
        if _is_failed_wait(error):
            with contextlib.suppress(CoreException):
                error.add_lines(watcher.after_undoing(error) if undone_after else watcher.look())
        raise


@contextlib.contextmanager
def explained_removal(module: Module, helm: ConnectedHelm, release: Release) -> Iterator[None]:
    def remaining() -> Iterator[str]:
        api = helm.api(module)
        return survey.remaining_among(api, _refs(api, objects_in(release.manifest), release))

    try:
        with ongoing(f"Removing the release {release.name}", lambda: next(remaining(), "")):
            yield
    except CoreException as error:
        if _is_failed_wait(error):
            with contextlib.suppress(CoreException):
                error.add_lines(survey.first_lines(remaining()))
        raise


def _is_failed_wait(error: CoreException) -> bool:
    return bool(_WAIT_FAILED.search(error.fields.get("stderr", "")))


class FailureWatcher:
    def __init__(self, module: Module, helm: ConnectedHelm, name: str, hooks_only: bool, log_lines: int) -> None:
        self._module = module
        self._helm = helm
        self._name = name
        self._hooks_only = hooks_only
        self._log_lines = log_lines
        self._findings: list[str] = []
        # The revision that helm is deploying, once it has stored it.
        self._pending: Release | None = None

    @functools.cached_property
    def _api(self) -> Api:
        return self._helm.api(self._module)

    def progress(self) -> str:
        """Name only the first object that is not ready, since a release may have hundreds."""
        self._pending = self._pending or self._read(("pending-install", "pending-upgrade", "pending-rollback"))
        first = next(self._unready(self._pending, awaited_kinds_only=True), None) if self._pending else None
        if first is None:
            return "helm is still at work"
        return f"{first.ref}: {diagnosis.diagnose(self._api, first.ref, first.live).after(first.why)}"

    def look(self) -> list[str]:
        release = read_release(self._helm, self._name)
        return self._describe(self._unready(release)) if release else []

    def after_undoing(self, error: CoreException) -> list[str]:
        """A hook can fail before the first look. Helm names it, and leaves it behind when it undoes the rest."""
        if self._findings:
            return self._findings
        api, named = self._api, set(re.findall(r"[\w.-]+", error.fields["stderr"]))
        hooks = []
        for kind, api_version in (("Job", "batch/v1"), ("Pod", "v1")):
            everything = api.ref(api.discovery.find(kind, api_version), self._helm.environment.get("HELM_NAMESPACE"))
            for live in api.items(everything, METADATA_ONLY_LIST):
                if live["metadata"]["name"] in named and dig(live, "metadata", "annotations", "helm.sh/hook"):
                    hooks.append(everything.of(live))
        return self._describe(survey.unready_among(api, hooks, Goal()))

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
        deploying = ("pending-install", "pending-upgrade")
        with contextlib.suppress(CoreException):
            while not ended.is_set():
                if release := self._read(deploying):
                    findings = self._describe(self._unready(release))
                    # Once helm has begun to undo the deploy, the objects tell of that instead.
                    if not self._findings or self._read(deploying):
                        self._findings = findings
                ended.wait(min(_INTERVAL_SECONDS, first_pause / 2))

    def _read(self, statuses: tuple[str, ...]) -> Release | None:
        # This runs in another thread, and a call swaps the environment of its object.
        release = read_release(copy.copy(self._helm), self._name)
        return release if release and release.status in statuses else None

    def _unready(self, release: Release, awaited_kinds_only: bool = False) -> Iterator[survey.Unready]:
        documents = objects_in(release.hooks if self._hooks_only else f"{release.hooks}\n{release.manifest}")
        awaited = [document for document in documents if document["kind"] in _AWAITED_KINDS]
        yield from survey.unready_among(self._api, _refs(self._api, awaited, release), Goal(strict=True))
        if not awaited_kinds_only:
            others = [document for document in documents if document["kind"] not in _AWAITED_KINDS]
            yield from survey.unready_among(self._api, _refs(self._api, others, release), Goal())

    def _describe(self, unready: Iterable[survey.Unready]) -> list[str]:
        return survey.describe_unready(self._api, unready, self._log_lines)


def _refs(api: Api, documents: list[Object], release: Release) -> Iterator[Ref]:
    for document in documents:
        with contextlib.suppress(CoreException):
            yield address(api, document, release.namespace)
