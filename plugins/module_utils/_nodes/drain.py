"""k8s_drain: cordons a node and removes its pods."""

from __future__ import annotations

import enum
import math
import time
from dataclasses import dataclass

from .._cluster.client.api import Api
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import ALL_NAMESPACES, PODS, Ref
from .._cluster.waiting.readiness import READY, Verdict, not_yet
from .._cluster.waiting.wait import Progress, Wait
from .._runtime.data import Object, dig, without_none
from .._runtime.errors import CoreException
from .._runtime.module import Result
from .node_spec import change_spec, read_node

_BUDGET_RETRY_SECONDS = 1


class PodClass(enum.Enum):
    """What a drain does with a pod."""

    REMOVE = enum.auto()
    IGNORE = enum.auto()
    MIRROR = enum.auto()
    UNMANAGED = enum.auto()
    LOCAL_STORAGE = enum.auto()
    DAEMON_SET = enum.auto()


_REFUSALS = {
    PodClass.UNMANAGED: "cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or "
    "StatefulSet (use option force set to yes)",
    PodClass.LOCAL_STORAGE: "cannot delete Pods with local storage",
    PodClass.DAEMON_SET: "cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes)",
}


@dataclass(frozen=True)
class DrainOptions:
    force: bool
    ignore_daemonsets: bool
    delete_emptydir_data: bool
    disable_eviction: bool
    terminate_grace_period: int | None
    # None does not wait, and 0 waits without limit.
    wait_timeout: int | None
    wait_sleep: int
    wait_strict: bool


def cordon(api: Api, node: Object, unschedulable: bool) -> Result:
    def changes(spec: Object) -> Object:
        if bool(spec.get("unschedulable")) == unschedulable:
            return {}
        return {"unschedulable": True if unschedulable else None}

    changed = change_spec(api, node, changes)[0]
    verb = "marked" if changed else "already marked"
    state = "unschedulable" if unschedulable else "schedulable"
    return {"changed": changed, "result": f"node {node['metadata']['name']} {verb} {state}."}


def drain(api: Api, node: Object, selectors: list[str], options: DrainOptions, progress: Progress | None) -> Result:
    name = node["metadata"]["name"]
    on_node = Ref(
        PODS, ALL_NAMESPACES, label_selector=",".join(selectors) or None, field_selector=f"spec.nodeName={name}"
    )
    result = cordon(api, node, True)
    try:
        with explained(f"Failed to list pod from node {name} due to"):
            pods = _removable(api, api.items(on_node), options)
    except CoreException:
        if result["changed"]:
            cordon(api, read_node(api, name, f"Node {name} not found."), False)
        raise
    if not pods:
        return result
    if api.dry_run:
        return {
            "changed": True,
            "result": f"{result['result']} Would have deleted {len(pods)} Pod(s) from node if not in check mode.",
        }
    deadline = math.inf if options.wait_timeout == 0 else time.monotonic() + (options.wait_timeout or 0)
    _remove_all(api, pods, options, deadline, result["changed"])
    result = {"changed": True, "result": f"{result['result']} {len(pods)} Pod(s) deleted from node."}
    if options.wait_timeout is not None:
        wait = Wait(max(deadline - time.monotonic(), 0), options.wait_sleep, progress=progress)
        with explained("Failed to wait for the pods to go", **result):
            _await_removal(api, on_node, pods, wait, options, result)
    return result


def classify_pod(pod: Object, options: DrainOptions) -> PodClass:
    owners = dig(pod, "metadata", "ownerReferences") or []
    if "kubernetes.io/config.mirror" in (dig(pod, "metadata", "annotations") or {}):
        return PodClass.MIRROR
    if dig(pod, "status", "phase") in ("Succeeded", "Failed"):
        return PodClass.REMOVE
    if any(owner.get("kind") == "DaemonSet" for owner in owners):
        return PodClass.IGNORE if options.ignore_daemonsets else PodClass.DAEMON_SET
    if not options.delete_emptydir_data and any("emptyDir" in volume for volume in dig(pod, "spec", "volumes") or []):
        return PodClass.LOCAL_STORAGE
    # Only a controller brings a pod back. Any other owner merely takes it along when it is deleted.
    if options.force or any(owner.get("controller") for owner in owners):
        return PodClass.REMOVE
    return PodClass.UNMANAGED


def _removable(api: Api, pods: list[Object], options: DrainOptions) -> list[Object]:
    by_class: dict[PodClass, list[Object]] = {pod_class: [] for pod_class in PodClass}
    for pod in pods:
        by_class[classify_pod(pod, options)].append(pod)
    if by_class[PodClass.MIRROR]:
        api.warn(f"cannot delete mirror Pods using API server: {_names(by_class[PodClass.MIRROR])}.")
    refusals = [f"{text}: {_names(by_class[refused])}." for refused, text in _REFUSALS.items() if by_class[refused]]
    if refusals:
        raise CoreException(f"Pod deletion errors: {' '.join(refusals)}")
    return by_class[PodClass.REMOVE]


def _names(pods: list[Object]) -> str:
    return ",".join(f"{pod['metadata']['namespace']}/{pod['metadata']['name']}" for pod in pods)


def _remove_all(api: Api, pods: list[Object], options: DrainOptions, deadline: float, cordoned: bool) -> None:
    """A pod that its disruption budget protects does not hold up the others, and is tried again until the deadline."""
    pending = list(pods)
    removed: list[Object] = []
    while pending:
        for pod in list(pending):
            done = f"already removed: {_names(removed)}" if removed else None
            with explained(f"Failed to delete pod {_names([pod])} due to", done, changed=cordoned or bool(removed)):
                try:
                    _remove(api, pod, options)
                except ApiError as error:
                    if error.status != 429 or time.monotonic() + _BUDGET_RETRY_SECONDS > deadline:
                        raise
                    continue
            pending.remove(pod)
            removed.append(pod)
        if pending:
            time.sleep(_BUDGET_RETRY_SECONDS)


def _remove(api: Api, pod: Object, options: DrainOptions) -> None:
    ref, uid = Ref(PODS).of(pod), pod["metadata"]["uid"]
    # With the UID, a StatefulSet's pod of the same name on another node is not taken for this one.
    how = without_none({"gracePeriodSeconds": options.terminate_grace_period, "preconditions": {"uid": uid}})
    metadata = {"name": ref.name, "namespace": ref.namespace}
    try:
        if options.disable_eviction:
            api.delete(ref, uid, how)
        else:
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": how}
            api.create(ref.sub("eviction"), eviction)
    except ApiError as error:
        gone = error.status == 404 or (error.status == 409 and "UID" in error.message)
        # A namespace that is being deleted takes no evictions, and removes its pods itself.
        if not (gone or any(cause.get("reason") == "NamespaceTerminating" for cause in error.causes)):
            raise


def _await_removal(
    api: Api, on_node: Ref, pods: list[Object], wait: Wait, options: DrainOptions, result: Result
) -> None:
    uids = {pod["metadata"]["uid"] for pod in pods}

    def judge(present: list[Object]) -> Verdict:
        left = [pod for pod in present if pod["metadata"]["uid"] in uids]
        return not_yet(f"Still there: {_names(left)}", waiting_for=left[0]) if left else READY

    observed = wait.observe(api, on_node, judge)
    if not observed.verdict.ready:
        message = "timeout reached while pods were still running."
        if options.wait_strict:
            raise CoreException(f"{message} {observed.why}", **result)
        api.warn(message)
        api.warn(f"{observed.why}. Set wait_strict to have that fail the task.")
