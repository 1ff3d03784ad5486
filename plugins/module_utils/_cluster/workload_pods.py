"""Which pods belong to a workload, and which of them to its current revision."""

from __future__ import annotations

from .._runtime.data import Object, dig, dig_list
from .client.api import Api
from .client.ref import Ref
from .revisions import has_owner, history

_TEMPLATE_HASH, _REVISION_HASH = "pod-template-hash", "controller-revision-hash"
_DIRECT_OWNERS = ("StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "ReplicationController", "Job.batch")
# For each kind that has revisions: the fields of its status that count all pods, and those of the current revision.
_ROLLOUT_COUNTS = {
    "Deployment.apps": ("replicas", "updatedReplicas"),
    "StatefulSet.apps": ("replicas", "updatedReplicas"),
    "DaemonSet.apps": ("currentNumberScheduled", "updatedNumberScheduled"),
}


def owned_pods(api: Api, ref: Ref, owner: Object, matching: list[Object]) -> list[Object]:
    """A workload's selector may also match the pods of another, such as a canary or a migration Job."""
    kind = ref.resource.group_kind
    if kind in _DIRECT_OWNERS:
        return [pod for pod in matching if has_owner(pod, owner)]
    if kind != "Deployment.apps":
        return matching
    # If the pods that bear the Deployment's name are as many as it counts, the permissions of kubectl are enough.
    namesakes = [pod for pod in matching if _has_replica_set_named_after(pod, owner)]
    active = [pod for pod in not_terminating(namesakes) if dig(pod, "status", "phase") not in ("Succeeded", "Failed")]
    if not matching or len(active) == dig(owner, "status", "replicas"):
        return namesakes
    replica_sets = [revision.holder for revision in history(api, ref, owner)]
    return [pod for pod in matching if any(has_owner(pod, replica_set) for replica_set in replica_sets)]


def of_current_revision(api: Api, ref: Ref, owner: Object, pods: list[Object]) -> list[Object]:
    kind = ref.resource.group_kind
    if kind not in _ROLLOUT_COUNTS:
        return pods
    observed = dig(owner, "status", "observedGeneration") == owner["metadata"]["generation"]
    total, updated = (dig(owner, "status", field) for field in _ROLLOUT_COUNTS[kind])
    # Outside a rollout the history is not read, so the permissions that kubectl needs are enough.
    if observed and updated and total == updated and len(set(map(_revision_of, pods))) == 1:
        return pods
    revisions = history(api, ref, owner)
    if not observed:
        revisions = [revision for revision in revisions if revision.is_current(owner)]
    if not revisions:
        return []
    holder = revisions[-1].holder
    if kind == "Deployment.apps":
        return [pod for pod in pods if has_owner(pod, holder)]
    current = holder["metadata"]["name"] if kind == "StatefulSet.apps" else _revision_of(holder)
    return [pod for pod in pods if _revision_of(pod) == current]


def keeps_old_pods(owner: Object) -> bool:
    """With these settings, pods of an earlier revision are meant to stay."""
    strategy = dig(owner, "spec", "updateStrategy")
    on_delete = dig(strategy, "type") == "OnDelete"
    return bool(on_delete or dig(strategy, "rollingUpdate", "partition") or dig(owner, "spec", "paused"))


def not_terminating(pods: list[Object]) -> list[Object]:
    return [pod for pod in pods if not dig(pod, "metadata", "deletionTimestamp")]


def _revision_of(member: Object) -> str | None:
    labels: dict[str, str] = dig(member, "metadata", "labels") or {}
    return labels.get(_REVISION_HASH) or labels.get(_TEMPLATE_HASH)


def _has_replica_set_named_after(pod: Object, deployment: Object) -> bool:
    name = f"{deployment['metadata']['name']}-{dig(pod, 'metadata', 'labels', _TEMPLATE_HASH)}"
    owners = dig_list(pod, "metadata", "ownerReferences")
    return any((owner["kind"], owner["name"]) == ("ReplicaSet", name) for owner in owners)
