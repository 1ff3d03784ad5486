"""Whether an object is ready: a pure verdict on what it says about itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..._objects.fieldpath import equal
from ..._runtime.data import Object, dig
from ..client.discovery import Resource

_PERMANENT_IMAGE_ERRORS = ("ErrImageNeverPull", "InvalidImageName")


@dataclass(frozen=True)
class Verdict:
    ready: bool
    why: str = ""
    # Without `ready`, waiting longer is of no use. With it, the wait is over although the object has failed.
    failed: bool = False
    # In a collection, a member that has to change before the wait can end.
    waiting_for: Object | None = None
    # The wait has come a step further, and gets its whole timeout again.
    restarts_timeout: bool = False


READY = Verdict(True)
Rule = Callable[[Object], Verdict]


@dataclass(frozen=True)
class Goal:
    condition: Mapping[str, Any] | None = None
    fields: tuple[Rule, ...] = ()
    strict: bool = False
    # Each returns the reason for which the object has failed, or None.
    fail_fields: tuple[Callable[[Object], str | None], ...] = ()
    # For k8s_info: how many matches must be ready. None means all of them.
    count: int | None = None
    # For k8s_info: wait until nothing matches.
    absent: bool = False

    @property
    def must_exist(self) -> bool:
        """Whether it fails a wait of k8s_info that nothing appears."""
        return bool(self.strict or self.fields or self.fail_fields or self.count)

    def field_failure(self, live: Object) -> str | None:
        return next(filter(None, (reason_of(live) for reason_of in self.fail_fields)), None)

    def judge(self, live: Object, resource: Resource) -> Verdict:
        if reason := self.field_failure(live):
            return Verdict(False, reason, failed=True)
        own = _strict(live, resource) if self.strict else _RULES.get(resource.kind, _exists)(live)
        if not self.condition and not self.fields:
            return own
        verdicts = [rule(live) for rule in self.fields]
        if self.condition:
            verdicts.insert(0, _condition_met(live, self.condition))
        if self.strict:
            verdicts.append(stale_status(live) or READY)
        unmet = [verdict for verdict in verdicts if not verdict.ready]
        if not unmet:
            return READY
        # An object that has failed will never meet them.
        return own if self.strict and own.failed else unmet[0]


def condition(live: Object, name: str) -> Object:
    entries = dig(live, "status", "conditions")
    if not isinstance(entries, list):
        return {}
    return next((entry for entry in entries if dig(entry, "type") == name), {})


def _holds(live: Object, name: str, status: str = "True") -> bool:
    return str(condition(live, name).get("status")) == status


def _explanation(entry: Object) -> str:
    return ": ".join(str(entry[key]) for key in ("reason", "message") if entry.get(key))


def _condition_met(live: Object, wanted: Mapping[str, Any]) -> Verdict:
    name = wanted["type"]
    entry = condition(live, name)
    if not entry:
        return Verdict(False, f"there is no condition {name} yet")
    if is_older_generation(entry.get("observedGeneration"), live):
        return Verdict(False, f"the condition {name} is of an older generation")
    status = wanted.get("status")
    met = equal(entry.get("status"), "True" if status is None else status)
    met = met and (not wanted.get("reason") or wanted["reason"] == entry.get("reason"))
    return Verdict(met, f"the condition {name} is {entry.get('status')} {_explanation(entry)}".strip())


def is_older_generation(observed: object, live: Object) -> bool:
    generation = dig(live, "metadata", "generation")
    return str(observed).isdecimal() and generation is not None and int(str(observed)) < generation


def stale_status(live: Object, default: int | None = None) -> Verdict | None:
    """Return a verdict if the status is of an older generation. `default` stands for a missing observedGeneration."""
    observed = dig(live, "status", "observedGeneration")
    behind = is_older_generation(default if observed is None else observed, live)
    return Verdict(False, "its controller has not seen the latest change") if behind else None


def _count(live: Object, field: str) -> int:
    return dig(live, "status", field) or 0


def _replicas(live: Object, wanted: int, ready: int, updated: int | None = None, settled: bool = True) -> Verdict:
    """`updated` is None where the revision does not matter, and `settled` is any further demand of the kind."""
    all_updated = updated in (None, wanted)
    why = f"{ready} of {wanted} ready" if all_updated else f"{ready} of {wanted} ready, {updated} updated"
    return stale_status(live, 0) or Verdict(ready == wanted and all_updated and settled, why)


def _exists(live: Object) -> Verdict:
    return READY


def _deployment(live: Object) -> Verdict:
    wanted = dig(live, "spec", "replicas")
    # A watch sees the instant at which the old replicas are all still there and no new one is.
    updated = None if dig(live, "spec", "paused") else _count(live, "updatedReplicas")
    settled = _count(live, "replicas") == wanted and not _count(live, "unavailableReplicas")
    return _replicas(live, wanted, _count(live, "availableReplicas"), updated, settled)


def _daemon_set(live: Object) -> Verdict:
    wanted = _count(live, "desiredNumberScheduled")
    return _replicas(live, wanted, _count(live, "numberReady"), _count(live, "updatedNumberScheduled"))


def _strict_daemon_set(live: Object) -> Verdict:
    """As for kubectl, a pod counts only once it has been ready for minReadySeconds."""
    wanted = _count(live, "desiredNumberScheduled")
    return _replicas(live, wanted, _count(live, "numberAvailable"), _count(live, "updatedNumberScheduled"))


def _stateful_set(live: Object) -> Verdict:
    wanted, present = dig(live, "spec", "replicas"), _count(live, "replicas")
    if dig(live, "spec", "updateStrategy", "type") == "OnDelete":
        return stale_status(live, 0) or Verdict(present == wanted, f"{present} of {wanted} exist")
    ready, updated = _count(live, "readyReplicas"), _count(live, "updatedReplicas")
    if partition := dig(live, "spec", "updateStrategy", "rollingUpdate", "partition"):
        return _replicas(live, wanted, ready, settled=present == wanted and updated >= wanted - partition)
    rolled = dig(live, "status", "updateRevision") == dig(live, "status", "currentRevision")
    return _replicas(live, wanted, ready, updated, settled=present == wanted and rolled)


def replica_set(live: Object) -> Verdict:
    return _replicas(live, dig(live, "spec", "replicas"), _count(live, "readyReplicas"))


def _pod(live: Object) -> Verdict:
    statuses = dig(live, "status", "containerStatuses") or []
    ready = sum(bool(status.get("ready")) for status in statuses)
    why = f"{dig(live, 'status', 'phase')}, {ready} of {len(dig(live, 'spec', 'containers') or [])} containers ready"
    return Verdict(bool(statuses) and ready == len(statuses), why)


def _job(live: Object) -> Verdict:
    if _holds(live, "Failed"):
        return Verdict(True, _explanation(condition(live, "Failed")), failed=True)
    return Verdict(_holds(live, "Complete"), f"{_count(live, 'active')} active, {_count(live, 'succeeded')} succeeded")


def _cluster_operator(live: Object) -> Verdict:
    wanted = {"Available": "True", "Progressing": "False", "Degraded": "False"}
    unmet = [f"{name} is not {status}" for name, status in wanted.items() if not _holds(live, name, status)]
    return Verdict(not unmet, ", ".join(unmet))


_RULES: dict[str, Rule] = {
    "Deployment": _deployment,
    "DaemonSet": _daemon_set,
    "StatefulSet": _stateful_set,
    "Pod": _pod,
    "Job": _job,
    "ClusterOperator": _cluster_operator,
}


def _strict(live: Object, resource: Resource) -> Verdict:
    """Judge by the conventions of kstatus."""
    if dig(live, "metadata", "deletionTimestamp"):
        return Verdict(False, "it is being deleted")
    if stale := stale_status(live):
        return stale
    for name in ("Stalled", "Reconciling"):
        entry = condition(live, name)
        if _holds(live, name) and not is_older_generation(entry.get("observedGeneration"), live):
            return Verdict(False, f"{name}: {_explanation(entry)}", failed=name == "Stalled")
    if resource.group_kind in _STRICT_RULES:
        return _STRICT_RULES[resource.group_kind](live)
    if condition(live, "Ready"):
        return _condition_met(live, {"type": "Ready"})
    custom = "." in resource.group and not resource.group.endswith(".k8s.io")
    if custom and "status" in resource.subresources and not live.get("status"):
        return Verdict(False, "its controller has reported no status yet")
    return READY


def _strict_deployment(live: Object) -> Verdict:
    progress = condition(live, "Progressing")
    if progress.get("reason") == "ProgressDeadlineExceeded":
        return Verdict(False, _explanation(progress), failed=True)
    return _deployment(live)


def without_inherited_deadline(live: Object, written: Object) -> Object:
    """Leave out a passed progress deadline that the Deployment had before it was written.

    After a return to an earlier template, the controller keeps that condition until it sees progress.
    """
    inherited = condition(written, "Progressing")
    if inherited.get("reason") != "ProgressDeadlineExceeded" or not stale_status(written):
        return live
    conditions = [entry for entry in dig(live, "status", "conditions") or () if entry != inherited]
    return {**live, "status": {**(live.get("status") or {}), "conditions": conditions}}


def _strict_stateful_set(live: Object) -> Verdict:
    verdict = _stateful_set(live)
    return replica_set(live) if verdict.ready else verdict


def _strict_pod(live: Object) -> Verdict:
    phase = dig(live, "status", "phase")
    if phase == "Failed":
        return Verdict(False, f"the pod has failed {_explanation(live['status'])}".strip(), failed=True)
    for status in container_statuses(live):
        if dig(status, "state", "waiting", "reason") in _PERMANENT_IMAGE_ERRORS:
            return Verdict(False, _explanation(status["state"]["waiting"]), failed=True)
    return Verdict(phase == "Succeeded" or _holds(live, "Ready"), _pod(live).why)


def container_statuses(pod: Object) -> list[Object]:
    return [status for kind in ("initContainer", "container") for status in dig(pod, "status", f"{kind}Statuses") or []]


def _strict_job(live: Object) -> Verdict:
    verdict = _job(live)
    return Verdict(False, verdict.why, failed=True) if verdict.failed else verdict


def _claim(live: Object) -> Verdict:
    phase = dig(live, "status", "phase")
    return Verdict(phase == "Bound", f"it is {phase}", failed=phase == "Lost")


def _service(live: Object) -> Verdict:
    balanced = dig(live, "spec", "type") == "LoadBalancer"
    return Verdict(not balanced or bool(dig(live, "status", "loadBalancer", "ingress")), "it has no address yet")


def _custom_resource_definition(live: Object) -> Verdict:
    if _holds(live, "NamesAccepted", "False"):
        return Verdict(False, _explanation(condition(live, "NamesAccepted")), failed=True)
    return _condition_met(live, {"type": "Established"})


_STRICT_RULES: dict[str, Rule] = {
    "Deployment.apps": _strict_deployment,
    "DaemonSet.apps": _strict_daemon_set,
    "StatefulSet.apps": _strict_stateful_set,
    "ReplicaSet.apps": replica_set,
    "ReplicationController": replica_set,
    "Pod": _strict_pod,
    "Job.batch": _strict_job,
    "PersistentVolumeClaim": _claim,
    "Service": _service,
    "CustomResourceDefinition.apiextensions.k8s.io": _custom_resource_definition,
    "APIService.apiregistration.k8s.io": lambda live: _condition_met(live, {"type": "Available"}),
    "ClusterOperator.config.openshift.io": _cluster_operator,
}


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
