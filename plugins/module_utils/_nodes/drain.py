"""k8s_drain: cordons a node and removes its pods."""

from __future__ import annotations

import enum
import math
import time
from dataclasses import dataclass, replace

from .._cluster.changes import ChangeSet
from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import ALL_NAMESPACES, PODS, Ref
from .._cluster.waiting.readiness import READY, Verdict, not_yet
from .._cluster.waiting.wait import Wait
from .._objects.selector import check_requirements
from .._runtime.data import Object, dig, without_none
from .._runtime.errors import CoreException
from .._runtime.module import Params, Result
from .._runtime.progress import ongoing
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
class Drain:
    selector: str | None
    force: bool
    ignore_daemonsets: bool
    delete_emptydir_data: bool
    disable_eviction: bool
    # None is each pod's own.
    grace_period: int | None
    # Its timeout covers the evictions too.
    wait: Wait

    @classmethod
    def of(cls, params: Params) -> Drain:
        selectors = [selector or "" for selector in params["pod_selectors"] or ()]
        check_requirements(selectors, option="pod_selectors")
        options = params["delete_options"]
        grace_period, timeout = options["terminate_grace_period"], options["wait_timeout"]
        wait = Wait(sleep=options["wait_sleep"], enabled=params["wait_strict"] or timeout is not None)
        return cls(
            ",".join(selectors) or None,
            options["force"],
            options["ignore_daemonsets"],
            options["delete_emptydir_data"],
            options["disable_eviction"],
            None if grace_period is None or grace_period < 0 else grace_period,
            wait if timeout is None else replace(wait, timeout=timeout or math.inf),
        )


def cordon(api: Api, node: Object, unschedulable: bool, changes: ChangeSet) -> str:
    """Return the sentence for the result."""

    def edit(spec: Object) -> tuple[Object, Object]:
        return {"unschedulable": spec.get("unschedulable") or None}, {"unschedulable": unschedulable or None}

    verb = "marked" if changes.add(change_spec(api, node, edit)[0]) else "already marked"
    state = "unschedulable" if unschedulable else "schedulable"
    return f"node {node['metadata']['name']} {verb} {state}."


def drain(api: Api, node: Object, options: Drain) -> Result:
    name, changes = node["metadata"]["name"], ChangeSet()
    on_node = Ref(PODS, ALL_NAMESPACES, label_selector=options.selector, field_selector=f"spec.nodeName={name}")
    result: Result = {"result": cordon(api, node, True, changes)}
    try:
        with explained(f"Failed to list pod from node {name} due to"):
            pods = _removable(api, api.items(on_node), options)
    except CoreException:
        if changes.outcome()["changed"]:
            cordon(api, read_node(api, name, f"Node {name} not found."), False, changes)
        raise
    with changes.reported_in(result):
        if pods and api.dry_run:
            changes.changes += map(_removal, pods)
            result["result"] += f" Would have deleted {len(pods)} Pod(s) from node if not in check mode."
        elif pods:
            deadline = time.monotonic() + (options.wait.timeout if options.wait.enabled else 0)
            _remove_all(api, pods, options, deadline, changes)
            result["result"] += f" {len(pods)} Pod(s) deleted from node."
            if options.wait.enabled:
                _await_removal(api, on_node, pods, replace(options.wait, timeout=max(deadline - time.monotonic(), 0)))
    return result


def classify_pod(pod: Object, options: Drain) -> PodClass:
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


def _removable(api: Api, pods: list[Object], options: Drain) -> list[Object]:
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


def _remove_all(api: Api, pods: list[Object], options: Drain, deadline: float, changes: ChangeSet) -> None:
    """A pod that its disruption budget protects does not hold up the others, and is tried again until the deadline."""
    pending = list(pods)
    removed: list[Object] = []
    while pending:
        for pod in list(pending):
            done = f"already removed: {_names(removed)}" if removed else None
            with explained(f"Failed to delete pod {_names([pod])} due to", done):
                try:
                    _remove(api, pod, options)
                except ApiError as error:
                    if error.status != 429 or time.monotonic() + _BUDGET_RETRY_SECONDS > deadline:
                        raise
                    continue
            pending.remove(pod)
            removed.append(pod)
            changes.add(_removal(pod))
        if pending:
            with ongoing("Waiting for a disruption budget to allow the eviction of", lambda: _names(pending)):
                time.sleep(_BUDGET_RETRY_SECONDS)


def _removal(pod: Object) -> Change:
    return Change(Ref(PODS).of(pod), "delete", pod, {})


def _remove(api: Api, pod: Object, options: Drain) -> None:
    ref, uid = Ref(PODS).of(pod), pod["metadata"]["uid"]
    # With the UID, a StatefulSet's pod of the same name on another node is not taken for this one.
    how = without_none({"gracePeriodSeconds": options.grace_period, "preconditions": {"uid": uid}})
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


def _await_removal(api: Api, on_node: Ref, pods: list[Object], wait: Wait) -> None:
    uids = {pod["metadata"]["uid"] for pod in pods}

    def judge(present: list[Object]) -> Verdict:
        left = [pod for pod in present if pod["metadata"]["uid"] in uids]
        return not_yet(_names(left), waiting_for=left[0]) if left else READY

    wait.until(api, on_node, judge, "timeout reached while pods were still running. Still there")
