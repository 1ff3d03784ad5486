"""Finds the objects of a release that were edited or deleted, and reports or restores them.

The server decides what counts as an edit. It answers a dry run of the stored manifest with the object as it would be,
with its defaults, its spelling of quantities and the work of admission policies.
"""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from ...._cluster.client.api import Api
from ...._cluster.client.change import Change
from ...._cluster.client.conflicts import read_past_cache
from ...._cluster.client.discovery import KindNotFound, Resource
from ...._cluster.client.errors import ApiError, explained
from ...._cluster.client.ref import Ref
from ...._cluster.waiting.wait import Wait
from ...._objects.fieldpath import FieldPath
from ...._objects.groups import group_of
from ...._objects.ordering import stage_of
from ...._runtime.data import Object, deep_merge, dig, same
from ...._runtime.errors import CoreException
from ...cli.binary import Helm
from ...cli.durations import seconds_in
from ..changes import listed
from ..manifests import address, deployed_objects, owning_release
from ..options import DEFAULT_TIMEOUT, ReleaseOptions
from ..plan import diff_fields
from ..report import Report
from ..stored import Release, read_release
from .crds import await_established
from .writes import ChartObject, content_of, helms_entries

_CONCURRENCY = 8
_AUTOSCALERS = Resource("autoscaling/v1", "HorizontalPodAutoscaler", "horizontalpodautoscalers", True)
_REPLICAS = FieldPath("spec.replicas")


@dataclass(frozen=True)
class Drift:
    """An object that differs from the manifest."""

    document: Object = field(repr=False)
    namespace: str | None
    # Empty if the object was deleted.
    live: Object = field(repr=False)
    restored: Object = field(repr=False)
    # Why the server would not take the chart's version back.
    refusal: str = ""

    def __str__(self) -> str:
        name = "/".join(filter(None, (self.namespace, self.document["metadata"]["name"])))
        what = f"was edited ({', '.join(self.fields)})" if self.live else "was deleted"
        obstacle = f", and cannot be restored: {self.refusal}" if self.refusal else ""
        return f"{self.document['kind']} {name} {what}{obstacle}"

    @property
    def fields(self) -> list[str]:
        return list(differing_paths(self.document, self.live, self.restored)) if self.live else []

    @property
    def entry(self) -> Object:
        """Its element in the result's `drift`."""
        return {
            "api_version": self.document.get("apiVersion"),
            "kind": self.document["kind"],
            "namespace": self.namespace,
            "name": self.document["metadata"]["name"],
            "state": "edited" if self.live else "deleted",
            "fields": self.fields,
        }


def report_drift(api: Api, report: Report, release: Release) -> None:
    drifts, problems = _ReleaseObjects(api, release, report.options).compare()
    for drift in drifts:
        _note(report, drift)
    if report.options.drift != "warn":
        return
    if problems:
        raise CoreException(f"Could not check the release {release.name} for drift: {listed(problems, '; ')}")
    if drifts:
        objects = listed(drifts, "; ")
        warning = f"The release {release.name} has drifted: {objects}. Set 'drift: correct' to restore it."
        sides = [(drift.live, drift.restored) for drift in drifts]
        # Ansible prints the diff of a task only if the task is changed.
        if report.module._diff and (shown := diff_fields(sides, release.namespace, None, report.conceal)):
            warning += "\n" + shown["diff"]["prepared"]
        report.warn(warning)


def correct_drift(api: Api, helm: Helm, report: Report, release: Release) -> None:
    objects = _ReleaseObjects(api, release, report.options)
    drifts, problems = objects.compare()
    if drifts and not report.module.check_mode:
        # The objects of an upgrade that began meanwhile look like drift.
        newest = read_release(helm, release.name)
        if newest is None or (newest.revision, newest.status) != (release.revision, release.status):
            raise CoreException(f"Another run changed the release {release.name}, so its drift was not corrected.")
    restored = []
    for drift in drifts:
        _note(report, drift)
        try:
            restored.append(objects.restore(drift))
            report.reasons.append("Objects of the release have drifted.")
        except CoreException as error:
            problems.append(str(error))
    if problems:
        raise CoreException(f"Could not correct the drift of the release {release.name}: {listed(problems, '; ')}")
    if report.options.waits:
        objects.wait_for(filter(None, restored))


def _note(report: Report, drift: Drift) -> None:
    def identity(entry: Object) -> list[object]:
        return [entry[key] for key in ("api_version", "kind", "namespace", "name")]

    if identity(drift.entry) not in map(identity, report.fields["drift"]):
        report.fields["drift"].append(drift.entry)
        report.writes.append((drift.live, drift.restored))


class _ReleaseObjects:
    def __init__(self, api: Api, release: Release, options: ReleaseOptions) -> None:
        self._api = api
        self._release = release
        self._options = options
        # In the order in which they can be created.
        self._documents = sorted(deployed_objects(release), key=stage_of)
        self._scale_targets = functools.cache(self._read_scale_targets)

    def compare(self) -> tuple[list[Drift], list[str]]:
        """Return the objects that differ, and the reasons why others could not be compared."""
        drifts: list[Drift] = []
        problems = []
        # Discovery remembers its answers, so that the threads do not all ask the same.
        for document in self._documents:
            with contextlib.suppress(KindNotFound):
                address(self._api, document, self._release.namespace)
        with ThreadPoolExecutor(_CONCURRENCY) as pool:
            for comparison in [pool.submit(self._drift_of, document) for document in self._documents]:
                try:
                    drifts += filter(None, [comparison.result()])
                except CoreException as error:
                    problems.append(str(error))
        return drifts, problems

    def restore(self, drift: Drift) -> Change | None:
        """Return None in check mode, where the comparison has already tried the write."""
        if drift.refusal:
            raise CoreException(drift)
        if self._api.dry_run:
            return None
        target = self._target(drift.document)
        with explained("Failed to restore", target.ref):
            change = target.write(self._api, self._api.get(target.ref))
        await_established(self._api, target.ref)
        return change

    def wait_for(self, restored: Iterable[Change]) -> None:
        deadline = time.monotonic() + seconds_in(self._options.timeout or DEFAULT_TIMEOUT, "timeout")
        for change in restored:
            if change.ref.resource.kind != "Job" or self._options.wait_for_jobs:
                timed_out = f"{change.ref} was restored, but did not become ready in time"
                wait = Wait(max(deadline - time.monotonic(), 0), log_lines=self._options.wait_log_lines)
                wait.until_ready(self._api, change.ref, timed_out, written=change.after)

    def _target(self, document: Object) -> ChartObject:
        ref = address(self._api, document, self._release.namespace)
        target = ChartObject(ref, document, self._options.ignore_fields)
        if ref.namespace and _REPLICAS.find(document):
            identity = (ref.resource.group, ref.resource.kind, ref.name)
            if identity in self._scale_targets(ref.namespace):
                return target.ignoring(_REPLICAS)
        return target

    def _read_scale_targets(self, namespace: str) -> set[tuple[str, str, str | None]]:
        """Return the group, kind and name of each workload whose replicas a HorizontalPodAutoscaler sets."""
        autoscalers = [
            document
            for document in self._documents
            if document["kind"] == _AUTOSCALERS.kind and self._namespace_of(document) == namespace
        ]
        try:
            autoscalers += self._api.items(Ref(_AUTOSCALERS, namespace))
        except ApiError as error:
            if error.status not in (403, 404):
                raise
        targets = [dig(autoscaler, "spec", "scaleTargetRef") or {} for autoscaler in autoscalers]
        return {(group_of(each.get("apiVersion", "")), each.get("kind", ""), each.get("name")) for each in targets}

    def _namespace_of(self, document: Object) -> str:
        return str(document["metadata"].get("namespace") or self._release.namespace)

    def _drift_of(self, document: Object) -> Drift | None:
        try:
            target = self._target(document)
        except KindNotFound as error:
            if not error.may_lack_crd:
                raise
            # Its CRD was deleted, and the object with it.
            return Drift(document, self._namespace_of(document), {}, document)
        with explained("Failed to compare an object with the manifest", target.ref):
            live = self._api.get(target.ref)
            if live is None:
                return None if _expires(document) else Drift(document, target.ref.namespace, {}, document)
            return self._edit_of(target, live)

    def _edit_of(self, target: ChartObject, live: Object) -> Drift | None:
        ref, document = target.ref, target.document
        owner = owning_release(live)
        if owner not in (None, owning_release(document)):
            self._api.warn(f"{ref} now belongs to the release {owner}, so it was not checked for drift.")
            return None
        try:
            trial = target.write(self._api.silent_dry_run(), live)
        except ApiError as error:
            if error.status != 422:
                raise
            return Drift(
                document, ref.namespace, content_of(live), content_of(deep_merge(live, document)), error.message
            )
        if not any(differing_paths(document, trial.before, trial.after)) or _is_as_helm_created_it(trial):
            return None
        # What admission would do to any write, an empty one included, is not drift.
        admitted = read_past_cache(self._api, ref)
        if admitted and not any(differing_paths(document, admitted, trial.after)):
            return None
        return Drift(document, ref.namespace, content_of(trial.before), content_of(trial.after))


def differing_paths(document: Any, live: Any, restored: Any, path: str = "") -> Iterator[str]:
    """Yield the fields in which the other two differ, and that the document sets or a write removes.

    A list is one field. Kubernetes takes some mappings as one value too, so a key that was added to them goes.
    """
    if document and all(isinstance(each, dict) for each in (document, live, restored)):
        # An empty text that goes is no addition: it is what the server has made of a null in the chart.
        added = [key for key in live.keys() - restored.keys() - document.keys() if live[key] != ""]
        for key in [*document, *sorted(added)]:
            step = f"['{key}']" if "." in key else f".{key}"
            yield from differing_paths(document.get(key), live.get(key), restored.get(key), path + step)
    elif not same(live, restored):
        yield path.removeprefix(".")


def _expires(document: Object) -> bool:
    """Kubernetes deletes such a Job when it has finished. Restoring it would run it again, on every run."""
    return document["kind"] == "Job" and dig(document, "spec", "ttlSecondsAfterFinished") is not None


def _is_as_helm_created_it(trial: Change) -> bool:
    """Whether a difference can only be the work of an admission policy that acts on creation alone.

    Whoever edits or removes a field takes it from helm, and a later write by helm moves the time of its entry.
    """
    entries = helms_entries(trial.before)
    created = trial.before["metadata"].get("creationTimestamp") or ""
    if not entries or any(not entry.get("time") or entry["time"] > created for entry in entries):
        return False
    owned = _all_fields(entries)
    return deep_merge(owned, _all_fields(helms_entries(trial.after))) == owned


def _all_fields(entries: list[Object]) -> Object:
    return functools.reduce(deep_merge, [entry.get("fieldsV1") or {} for entry in entries], {})
