"""Says what a helm command is waiting for, and adds the cause to its message when that wait has failed.

Where the API client cannot be used, helm's own message stands alone.
"""

from __future__ import annotations

import contextlib
import functools
import re
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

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


@dataclass
class FailureWatcher:
    """Explains a deploy, a rollback or a run of tests."""

    module: Module
    helm: ConnectedHelm
    name: str
    # Without its own wait, helm still waits for hooks.
    hooks_only: bool
    log_lines: int
    _findings: list[str] = field(default_factory=list)
    # The revision that helm is deploying, once it has stored it.
    _pending: Release | None = None

    @contextlib.contextmanager
    def explaining(self, undone_after: str | None = None) -> Iterator[None]:
        """`undone_after` is the timeout after which helm undoes the command, if it does."""
        try:
            watching = self._watching(undone_after) if undone_after else contextlib.nullcontext()
            with watching, ongoing(f"Waiting for the release {self.name}", self._progress):
                yield
        except CoreException as error:
            if _is_failed_wait(error):
                with contextlib.suppress(CoreException):
                    error.add_lines(self._after_undoing(error) if undone_after else self._look())
            raise

    @functools.cached_property
    def _api(self) -> Api:
        return self.helm.api(self.module)

    def _progress(self) -> str:
        """Name only the first object that is not ready, since a release may have hundreds."""
        self._pending = self._pending or self._read(("pending-install", "pending-upgrade", "pending-rollback"))
        first = next(self._unready(self._pending, awaited_kinds_only=True), None) if self._pending else None
        if first is None:
            return "helm is still at work"
        return f"{first.ref}: {diagnosis.diagnose(self._api, first.ref, first.live).after(first.why)}"

    def _look(self) -> list[str]:
        release = read_release(self.helm, self.name)
        return self._describe(self._unready(release)) if release else []

    def _after_undoing(self, error: CoreException) -> list[str]:
        """A hook can fail before the first look. Helm names it, and leaves it behind when it undoes the rest."""
        if self._findings:
            return self._findings
        api, named = self._api, set(re.findall(r"[\w.-]+", error.fields["stderr"]))
        hooks = []
        for kind, api_version in (("Job", "batch/v1"), ("Pod", "v1")):
            everything = api.ref(api.discovery.find(kind, api_version), self.helm.environment.get("HELM_NAMESPACE"))
            for live in api.items(everything, METADATA_ONLY_LIST):
                if live["metadata"]["name"] in named and dig(live, "metadata", "annotations", "helm.sh/hook"):
                    hooks.append(everything.of(live))
        return self._describe(survey.unready_among(api, hooks, Goal()))

    @contextlib.contextmanager
    def _watching(self, timeout: str) -> Iterator[None]:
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
        release = read_release(self.helm, self.name)
        return release if release and release.status in statuses else None

    def _unready(self, release: Release, awaited_kinds_only: bool = False) -> Iterator[survey.Unready]:
        documents = objects_in(release.hooks if self.hooks_only else f"{release.hooks}\n{release.manifest}")
        awaited = [document for document in documents if document["kind"] in _AWAITED_KINDS]
        yield from survey.unready_among(self._api, _refs(self._api, awaited, release), Goal(strict=True))
        if not awaited_kinds_only:
            others = [document for document in documents if document["kind"] not in _AWAITED_KINDS]
            yield from survey.unready_among(self._api, _refs(self._api, others, release), Goal())

    def _describe(self, unready: Iterable[survey.Unready]) -> list[str]:
        return survey.describe_unready(self._api, unready, self.log_lines)


def _refs(api: Api, documents: list[Object], release: Release) -> Iterator[Ref]:
    for document in documents:
        with contextlib.suppress(CoreException):
            yield address(api, document, release.namespace)
