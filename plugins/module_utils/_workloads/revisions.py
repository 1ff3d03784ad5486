"""The earlier pod templates that a Deployment, DaemonSet or StatefulSet keeps, and the way back to one."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

from .._cluster.client.api import Api, resource_version
from .._cluster.client.change import Change
from .._cluster.client.conflicts import guarded, update
from .._cluster.client.discovery import Resource
from .._cluster.client.errors import NetworkError, explained
from .._cluster.client.ref import Ref
from .._cluster.client.request import JSON_PATCH, STRATEGIC_PATCH
from .._cluster.target import Target
from .._objects.selector import requirements_of
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.masking.secret_objects import LAST_APPLIED

WORKLOADS = ("Deployment", "DaemonSet", "StatefulSet")
CHANGE_CAUSE = "kubernetes.io/change-cause"

_REPLICA_SETS = Resource("apps/v1", "ReplicaSet", "replicasets", True)
_CONTROLLER_REVISIONS = Resource("apps/v1", "ControllerRevision", "controllerrevisions", True)
_CONTROLLER_PREFIX = "deployment.kubernetes.io/"
_REVISION = f"{_CONTROLLER_PREFIX}revision"


@dataclass(frozen=True)
class Revision:
    number: int
    # The ReplicaSet or ControllerRevision.
    holder: Object

    @property
    def template(self) -> Object:
        template = dig(self.holder, "spec", "template") or dig(self.holder, "data", "spec", "template") or {}
        metadata = dict(template.get("metadata") or {})
        metadata["labels"] = {
            key: value for key, value in (metadata.get("labels") or {}).items() if key != "pod-template-hash"
        }
        return {**{key: value for key, value in template.items() if key != "$patch"}, "metadata": metadata}

    @property
    def annotations(self) -> dict[str, str]:
        return dig(self.holder, "metadata", "annotations") or {}

    def is_current(self, live: Object) -> bool:
        return _comparable(self.template) == _comparable(live["spec"]["template"])


def _comparable(template: Object) -> Object:
    """Revisions written before Kubernetes 1.34 hold a null creationTimestamp."""
    return {**template, "metadata": {key: value for key, value in (template.get("metadata") or {}).items() if value}}


def history(api: Api, ref: Ref, live: Object) -> list[Revision]:
    """Return the revisions that this very object owns, oldest first."""
    holders = _REPLICA_SETS if ref.resource.kind == "Deployment" else _CONTROLLER_REVISIONS
    with explained("Failed to retrieve the rollout history", ref):
        found = api.items(api.select(holders, ref.namespace, labels=requirements_of(live["spec"]["selector"])))
    revisions = [
        Revision(int(holder.get("revision") or dig(holder, "metadata", "annotations", _REVISION) or 0), holder)
        for holder in found
        if any(owner["uid"] == live["metadata"]["uid"] for owner in holder["metadata"].get("ownerReferences") or [])
    ]
    return sorted(revisions, key=lambda revision: revision.number)


def revision_to_restore(api: Api, ref: Ref, live: Object, number: int | None) -> Revision | None:
    """Return the revision with this number, or else the previous one. None means that there is nothing to restore."""
    if dig(live, "spec", "paused"):
        raise CoreException(f"{ref} is paused, so its pods would not be rolled back. Resume it with k8s_rollout first.")
    revisions = history(api, ref, live)
    if not number:
        return _previous(api, ref, live, revisions)
    for revision in revisions:
        if revision.number == number:
            return None if revision.is_current(live) else revision
    known = ", ".join(str(revision.number) for revision in revisions) or "none"
    raise CoreException(f"{ref} has no revision {number}; it has {known}")


def rollback_patch(ref: Ref, live: Object, revision: Revision) -> Any:
    return _deployment_patch(live, revision) if ref.resource.kind == "Deployment" else revision.holder["data"]


def roll_back(api: Api, target: Target, ref: Ref, live: Object, revision: Revision) -> Change:
    if api.dry_run:
        return Change(ref, "update", live, {**live, "spec": {**live["spec"], "template": revision.template}})

    def write(current: Object) -> Object:
        # If the revision is current, the answer to our first attempt was lost.
        if revision.is_current(current) or target.has_lost(api, ref, live, current):
            return current
        # Somebody else has deployed or rolled back. The revision that we chose may no longer be the one to go back to.
        if current["spec"]["template"] != live["spec"]["template"]:
            raise CoreException(f"Failed to roll back object: its template changed in the meantime [{ref}]")
        if ref.resource.kind == "Deployment":
            return _send_deployment_patch(api, ref, current, revision)
        return api.patch(ref, guarded(revision.holder["data"], current), STRATEGIC_PATCH)

    with explained("Failed to roll back object", ref):
        return update(api, ref, live, write)


def _send_deployment_patch(api: Api, ref: Ref, live: Object, revision: Revision) -> Object:
    operations = _deployment_patch(live, revision)
    if version := resource_version(live):
        operations.append({"op": "replace", "path": "/metadata/resourceVersion", "value": version})
    try:
        return api.patch(ref, operations, JSON_PATCH)
    except NetworkError:
        # A JSON patch is never sent twice, but a read shows whether it took effect.
        with contextlib.suppress(CoreException):
            if revision.is_current(current := api.read(ref)):
                return current
        raise


def _previous(api: Api, ref: Ref, live: Object, revisions: list[Revision]) -> Revision | None:
    # By template, not by number: the controller may not have recorded the latest change yet.
    earlier = [revision for revision in revisions if not revision.is_current(live)]
    # A ControllerRevision lacks the defaults that a newer server has added since, so the latest may equal no template.
    recorded = dig(live, "status", "observedGeneration") == dig(live, "metadata", "generation")
    if recorded and ref.resource.kind != "Deployment" and earlier == revisions:
        earlier = earlier[:-1]
    if not earlier:
        api.warn(f"No rollout history found for resource {ref.resource.kind}/{ref.name}")
    return earlier[-1] if earlier else None


def _deployment_patch(live: Object, revision: Revision) -> list[Object]:
    """The Deployment keeps its annotations, with those that the revision recorded laid over them."""
    restored = {
        key: value
        for key, value in revision.annotations.items()
        if key != LAST_APPLIED and not key.startswith(_CONTROLLER_PREFIX)
    }
    kept = {key: value for key, value in (live["metadata"].get("annotations") or {}).items() if key != CHANGE_CAUSE}
    return [
        {"op": "replace", "path": "/spec/template", "value": revision.template},
        {"op": "replace", "path": "/metadata/annotations", "value": {**kept, **restored}},
    ]
