"""The earlier pod templates that a Deployment, DaemonSet or StatefulSet keeps, and the way back to one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .._data import Object, dig
from .._errors import CoreException
from .._masking import LAST_APPLIED
from .._module import Result
from ._api import Api, guarded, resource_version
from ._discovery import Resource
from ._failures import explained
from ._ref import Ref
from ._request import JSON_PATCH, STRATEGIC_PATCH
from ._selector import requirements_of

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
        metadata["labels"] = {k: v for k, v in (metadata.get("labels") or {}).items() if k != "pod-template-hash"}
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
        found = api.items(api.ref(holders, ref.namespace, labels=requirements_of(live["spec"]["selector"])))
    revisions = [
        Revision(int(holder.get("revision") or dig(holder, "metadata", "annotations", _REVISION) or 0), holder)
        for holder in found
        if any(owner["uid"] == live["metadata"]["uid"] for owner in holder["metadata"].get("ownerReferences") or [])
    ]
    return sorted(revisions, key=lambda revision: revision.number)


def roll_back(api: Api, ref: Ref, live: Object, to_revision: int | None) -> tuple[Result, Object]:
    """Return the entry for `rollback_info`, and the object as it is, or would be, afterwards."""
    entry: Result = {"changed": False}

    def write(live: Object) -> Object:
        target = _target(api, ref, live, to_revision)
        if target is None or target.is_current(live):
            return live
        is_deployment = ref.resource.kind == "Deployment"
        patch: Any = _deployment_patch(live, target) if is_deployment else target.holder["data"]
        if api.dry_run:
            after = {**live, "spec": {**live["spec"], "template": target.template}}
        elif is_deployment:
            guard = {"op": "replace", "path": "/metadata/resourceVersion", "value": resource_version(live)}
            after = api.patch(ref, [*patch, guard], JSON_PATCH)
        else:
            after = api.patch(ref, guarded(patch, live), STRATEGIC_PATCH)
        entry.update(changed=True, method="patch", body=patch, resources=live if api.dry_run else after)
        return after

    def write_once(fresh: Object) -> Object:
        # Going back twice would lead forward again.
        if fresh["spec"]["template"] != live["spec"]["template"]:
            raise CoreException(f"Failed to roll back object: its template changed in the meantime [{ref}]")
        return write(fresh)

    with explained("Failed to roll back object", ref):
        return entry, api.update(ref, live, write_once)[1]


def _target(api: Api, ref: Ref, live: Object, to_revision: int | None) -> Revision | None:
    revisions = history(api, ref, live)
    if to_revision:
        for revision in revisions:
            if revision.number == to_revision:
                return revision
        known = ", ".join(str(revision.number) for revision in revisions) or "none"
        raise CoreException(f"{ref} has no revision {to_revision}; it has {known}")
    # By template, not by number: the controller may not have recorded the latest change yet.
    earlier = [revision for revision in revisions if not revision.is_current(live)]
    if not earlier:
        api.warn(f"No rollout history found for resource {ref.resource.kind}/{ref.name}")
    return earlier[-1] if earlier else None


def _deployment_patch(live: Object, target: Revision) -> list[Object]:
    """The Deployment keeps its annotations, with those that the revision recorded laid over them."""
    restored = {
        k: v for k, v in target.annotations.items() if k != LAST_APPLIED and not k.startswith(_CONTROLLER_PREFIX)
    }
    kept = {key: value for key, value in (live["metadata"].get("annotations") or {}).items() if key != CHANGE_CAUSE}
    return [
        {"op": "replace", "path": "/spec/template", "value": target.template},
        {"op": "replace", "path": "/metadata/annotations", "value": {**kept, **restored}},
    ]
