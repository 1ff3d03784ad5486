"""Takes a Deployment, DaemonSet or StatefulSet back to an earlier revision."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

from .._cluster.changes import ChangeSet
from .._cluster.client.api import Api, resource_version
from .._cluster.client.change import Change
from .._cluster.client.conflicts import guarded, update
from .._cluster.client.errors import NetworkError, explained
from .._cluster.client.ref import Ref
from .._cluster.client.request import JSON_PATCH, STRATEGIC_PATCH
from .._cluster.revisions import Revision, history
from .._cluster.target import Target
from .._cluster.waiting.wait import Wait
from .._objects.diff import DiffStyle
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.masking.secret_objects import LAST_APPLIED
from .._runtime.module import Module, Params, Result
from .rollout import CHANGE_CAUSE, WORKLOADS, await_rollout

_CONTROLLER_PREFIX = "deployment.kubernetes.io/"


@dataclass(frozen=True)
class Rollback:
    target: Target
    to_revision: int | None
    wait: Wait
    diff: DiffStyle | None

    @classmethod
    def of(cls, params: Params, module: Module) -> Rollback:
        if not params["kind"]:
            raise CoreException(f"missing required arguments: kind; it is one of {', '.join(WORKLOADS)}")
        target = Target.of(params).for_write("roll back", whole_kind=True)
        return cls(target, params["to_revision"], Wait.of(params), DiffStyle.of(params, module))


def roll_back_all(api: Api, task: Rollback) -> Result:
    changes = ChangeSet(task.diff, ("metadata.managedFields", "status"))
    with changes.reported_in({"rollback_info": []}) as result:
        picked = _pick(api, task.target)
        revisions = [_revision_to_restore(api, ref, live, task.to_revision) for ref, live in picked]
        for (ref, live), revision in zip(picked, revisions):
            entry: Result = {"changed": False}
            if revision and changes.add(change := _roll_back(api, task.target, ref, live, revision)):
                entry = {"changed": True, "method": "patch", "body": _rollback_patch(ref, live, revision)}
                entry["resources"] = live if api.dry_run else change.after
            result["rollback_info"].append(entry)
        if task.wait.enabled and not api.dry_run:
            for index, ((ref, live), entry) in enumerate(zip(picked, result["rollback_info"])):
                written, later = entry.get("resources", live), [other for other, _live in picked[index + 1 :]]
                entry["resources"], entry["duration"] = await_rollout(api, task.wait, ref, written, later)
    return result


def _pick(api: Api, target: Target) -> list[tuple[Ref, Object]]:
    resource = api.discovery.find(target.kind, target.api_version)
    if resource.kind not in WORKLOADS:
        raise CoreException(f"Cannot perform rollback on resource of kind {target.kind}")
    picked = target.pick(api, resource)
    if not picked:
        raise CoreException(f"There is nothing to roll back: found no matching {target.locate(api, resource)}.")
    return picked


def _revision_to_restore(api: Api, ref: Ref, live: Object, number: int | None) -> Revision | None:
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


def _rollback_patch(ref: Ref, live: Object, revision: Revision) -> Any:
    return _deployment_patch(live, revision) if ref.resource.kind == "Deployment" else revision.holder["data"]


def _roll_back(api: Api, target: Target, ref: Ref, live: Object, revision: Revision) -> Change:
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
