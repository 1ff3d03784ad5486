"""Whether an object is ready: a pure verdict on what it says about itself, by the conventions of kstatus."""

from __future__ import annotations

import enum
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..._objects.fieldpath import equal
from ..._runtime.data import Object, dig, dig_list
from ..client.discovery import Resource

CLAIM = "PersistentVolumeClaim"

PERMANENT_IMAGE_ERRORS = ("ErrImageNeverPull", "InvalidImageName")


class State(enum.Enum):
    READY = "ready"
    NOT_YET = "not yet"
    # Waiting longer is of no use.
    FAILED = "failed"


@dataclass(frozen=True)
class Verdict:
    state: State
    why: str = ""
    # In a collection, a member that has to change before the wait can end.
    waiting_for: Object | None = None
    # The wait has come a step further, and gets its whole timeout again.
    restarts_timeout: bool = False

    @property
    def ready(self) -> bool:
        return self.state is State.READY

    @property
    def failed(self) -> bool:
        return self.state is State.FAILED


READY = Verdict(State.READY)
Rule = Callable[[Object], Verdict]


def not_yet(why: str, waiting_for: Object | None = None) -> Verdict:
    return Verdict(State.NOT_YET, why, waiting_for)


def failed(why: str) -> Verdict:
    return Verdict(State.FAILED, why)


def ready_if(met: object, why: str) -> Verdict:
    return Verdict(State.READY if met else State.NOT_YET, why)


def readiness(live: Object, resource: Resource) -> Verdict:
    if dig(live, "metadata", "deletionTimestamp"):
        return not_yet("it is being deleted")
    if stale := stale_status(live):
        return stale
    for name, state in (("Stalled", State.FAILED), ("Reconciling", State.NOT_YET)):
        entry = condition(live, name)
        if holds(live, name) and not is_older_generation(entry.get("observedGeneration"), live):
            return Verdict(state, f"{name}: {_explanation(entry)}")
    if resource.group_kind in _RULES:
        return _RULES[resource.group_kind](live)
    return condition_met(live, {"type": "Ready"}) if condition(live, "Ready") else READY


def condition(live: Object, name: str) -> Object:
    return next((entry for entry in dig_list(live, "status", "conditions") if dig(entry, "type") == name), {})


def condition_met(live: Object, wanted: Mapping[str, Any]) -> Verdict:
    """As for kubectl wait, a condition without an observedGeneration of its own goes by that of the status."""
    name = wanted["type"]
    entry = condition(live, name)
    if not entry:
        return not_yet(f"there is no condition {name} yet")
    if is_older_generation(entry.get("observedGeneration", dig(live, "status", "observedGeneration")), live):
        return not_yet(f"the condition {name} is of an older generation")
    status = wanted.get("status")
    met = equal(entry.get("status"), "True" if status is None else status)
    met = met and (not wanted.get("reason") or wanted["reason"] == entry.get("reason"))
    return ready_if(met, f"the condition {name} is {entry.get('status')} {_explanation(entry)}".strip())


def is_older_generation(observed: object, live: Object) -> bool:
    """Flux's kinds begin at -1. Some controllers write the number as text, and some a hash in its place."""
    generation = dig(live, "metadata", "generation")
    return bool(re.fullmatch(r"-?[0-9]+", str(observed))) and generation is not None and int(str(observed)) < generation


def stale_status(live: Object, default: int | None = None) -> Verdict | None:
    """Return a verdict if the status is of an older generation. `default` stands for a missing observedGeneration."""
    observed = dig(live, "status", "observedGeneration")
    behind = is_older_generation(default if observed is None else observed, live)
    return not_yet("its controller has not seen the latest change") if behind else None


def container_statuses(pod: Object) -> list[Object]:
    return [status for kind in ("initContainer", "container") for status in dig(pod, "status", f"{kind}Statuses") or []]


def without_inherited_deadline(live: Object, written: Object) -> Object:
    """Leave out a passed progress deadline that the Deployment had before it was written.

    After a return to an earlier template, the controller keeps that condition until it sees progress.
    """
    inherited = condition(written, "Progressing")
    if inherited.get("reason") != "ProgressDeadlineExceeded" or not stale_status(written):
        return live
    conditions = [entry for entry in dig(live, "status", "conditions") or () if entry != inherited]
    return {**live, "status": {**(live.get("status") or {}), "conditions": conditions}}


def why_not_gone(objects: list[Object]) -> str:
    """Return the end of a sentence that names what holds up their deletion, or nothing if they do not say."""
    finalizers: set[str] = set()
    remains: list[str] = []
    for live in objects:
        finalizers.update(dig(live, "metadata", "finalizers") or ())
        if live.get("kind") == "Namespace":
            finalizers.update(dig(live, "spec", "finalizers") or ())
            conditions = dig(live, "status", "conditions") or ()
            remains += [str(entry.get("message")) for entry in conditions if entry.get("status") == "True"]
    held_by = f", held by the finalizers {', '.join(sorted(finalizers))}" if finalizers else ""
    return ". ".join([held_by, *remains])


def holds(live: Object, name: str, status: str = "True") -> bool:
    return str(condition(live, name).get("status")) == status


def _explanation(entry: Object) -> str:
    return ": ".join(str(entry[key]) for key in ("reason", "message") if entry.get(key))


def _count(live: Object, field: str) -> int:
    return dig(live, "status", field) or 0


def _replicas(live: Object, wanted: int, ready: int, total: int, updated: int | None, settled: bool = True) -> Verdict:
    """`updated` is None where the revision does not matter, and `settled` is any further demand of the kind."""
    old = 0 if updated is None else total - updated
    if old > 0:
        # The count of ready pods would include the old ones.
        why = f"rolling out, with {old} old {'pod' if old == 1 else 'pods'} left"
    elif total > wanted:
        why = f"scaling down from {total} to {wanted}"
    else:
        why = f"{ready} of {wanted} ready"
    return stale_status(live, 0) or ready_if(ready == total == wanted and updated in (None, wanted) and settled, why)


def _deployment(live: Object) -> Verdict:
    if dig(live, "spec", "paused"):
        return stale_status(live, 0) or Verdict(State.READY, "it is paused")
    progress = condition(live, "Progressing")
    if progress.get("reason") == "ProgressDeadlineExceeded":
        return failed(_explanation(progress))
    return deployment_pods(live)


def deployment_pods(live: Object) -> Verdict:
    """Judge the pods alone. A paused Deployment still scales, but updates none."""
    wanted, total = dig(live, "spec", "replicas"), _count(live, "replicas")
    updated = None if dig(live, "spec", "paused") else _count(live, "updatedReplicas")
    settled = not _count(live, "unavailableReplicas")
    return _replicas(live, wanted, _count(live, "availableReplicas"), total, updated, settled)


def _updates_on_delete(live: Object) -> bool:
    return bool(dig(live, "spec", "updateStrategy", "type") == "OnDelete")


def _daemon_set(live: Object) -> Verdict:
    """As for kubectl, a pod counts only once it has been ready for minReadySeconds."""
    updated = None if _updates_on_delete(live) else _count(live, "updatedNumberScheduled")
    wanted, available = _count(live, "desiredNumberScheduled"), _count(live, "numberAvailable")
    return _replicas(live, wanted, available, _count(live, "currentNumberScheduled"), updated)


def _stateful_set(live: Object) -> Verdict:
    wanted, ready = dig(live, "spec", "replicas"), _count(live, "readyReplicas")
    total, updated = _count(live, "replicas"), _count(live, "updatedReplicas")
    partition = dig(live, "spec", "updateStrategy", "rollingUpdate", "partition")
    if _updates_on_delete(live) or (partition and updated >= wanted - partition):
        return _replicas(live, wanted, ready, total, None)
    rolled = dig(live, "status", "updateRevision") == dig(live, "status", "currentRevision")
    return _replicas(live, wanted, ready, total, updated, rolled)


def _replica_set(live: Object) -> Verdict:
    wanted = dig(live, "spec", "replicas")
    return _replicas(live, wanted, _count(live, "availableReplicas"), _count(live, "replicas"), None)


def _pod(live: Object) -> Verdict:
    phase = dig(live, "status", "phase")
    if phase == "Failed":
        return failed(f"the pod has failed {_explanation(live['status'])}".strip())
    for status in container_statuses(live):
        if dig(status, "state", "waiting", "reason") in PERMANENT_IMAGE_ERRORS:
            return failed(_explanation(status["state"]["waiting"]))
    ready = sum(bool(status.get("ready")) for status in dig(live, "status", "containerStatuses") or [])
    why = f"{phase}, {ready} of {len(dig(live, 'spec', 'containers') or [])} containers ready"
    return ready_if(phase == "Succeeded" or holds(live, "Ready"), why)


def _job(live: Object) -> Verdict:
    if holds(live, "Failed"):
        return failed(_explanation(condition(live, "Failed")))
    suspended = dig(live, "spec", "suspend") and holds(live, "Suspended")
    why = f"{_count(live, 'active')} active, {_count(live, 'succeeded')} succeeded"
    return ready_if(holds(live, "Complete") or suspended, why)


def _claim(live: Object) -> Verdict:
    phase = dig(live, "status", "phase")
    return failed("it is Lost") if phase == "Lost" else ready_if(phase == "Bound", f"it is {phase}")


def _service(live: Object) -> Verdict:
    balanced = dig(live, "spec", "type") == "LoadBalancer"
    return ready_if(not balanced or dig(live, "spec", "clusterIP"), "it has no cluster IP yet")


def _custom_resource_definition(live: Object) -> Verdict:
    if holds(live, "NamesAccepted", "False"):
        return failed(_explanation(condition(live, "NamesAccepted")))
    return condition_met(live, {"type": "Established"})


def _volume_snapshot(live: Object) -> Verdict:
    # The controller tries again after an error.
    error = dig(live, "status", "error", "message")
    why = f"it is not ready to use: {error}" if error else "it is not ready to use"
    return ready_if(dig(live, "status", "readyToUse"), why)


def _cluster_operator(live: Object) -> Verdict:
    wanted = {"Available": "True", "Progressing": "False", "Degraded": "False"}
    unmet = [f"{name} is not {status}" for name, status in wanted.items() if not holds(live, name, status)]
    return ready_if(not unmet, ", ".join(unmet))


_RULES: dict[str, Rule] = {
    "Deployment.apps": _deployment,
    "DaemonSet.apps": _daemon_set,
    "StatefulSet.apps": _stateful_set,
    "ReplicaSet.apps": _replica_set,
    "ReplicationController": _replica_set,
    "Pod": _pod,
    "Job.batch": _job,
    CLAIM: _claim,
    "Service": _service,
    "CustomResourceDefinition.apiextensions.k8s.io": _custom_resource_definition,
    "APIService.apiregistration.k8s.io": lambda live: condition_met(live, {"type": "Available"}),
    "VolumeSnapshot.snapshot.storage.k8s.io": _volume_snapshot,
    "Gateway.gateway.networking.k8s.io": lambda live: condition_met(live, {"type": "Programmed"}),
    "ClusterOperator.config.openshift.io": _cluster_operator,
}
