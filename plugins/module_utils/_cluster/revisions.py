"""The pod templates that a Deployment, DaemonSet or StatefulSet has had."""

from __future__ import annotations

from dataclasses import dataclass

from .._objects.selector import requirements_of
from .._runtime.data import Object, dig, dig_list
from .client.api import Api
from .client.discovery import Resource
from .client.errors import explained
from .client.ref import Ref

_REPLICA_SETS = Resource("apps/v1", "ReplicaSet", "replicasets", True)
_CONTROLLER_REVISIONS = Resource("apps/v1", "ControllerRevision", "controllerrevisions", True)
_REVISION = "deployment.kubernetes.io/revision"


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


def has_owner(member: Object, owner: Object) -> bool:
    references = dig_list(member, "metadata", "ownerReferences")
    return any(reference["uid"] == owner["metadata"]["uid"] for reference in references)


def history(api: Api, ref: Ref, live: Object) -> list[Revision]:
    """Return the revisions that this very object owns, oldest first."""
    holders = _REPLICA_SETS if ref.resource.kind == "Deployment" else _CONTROLLER_REVISIONS
    with explained("Failed to retrieve the rollout history", ref):
        found = api.items(api.select(holders, ref.namespace, labels=requirements_of(live["spec"]["selector"])))
    revisions = [
        Revision(int(holder.get("revision") or dig(holder, "metadata", "annotations", _REVISION) or 0), holder)
        for holder in found
        if has_owner(holder, live)
    ]
    return sorted(revisions, key=lambda revision: revision.number)
