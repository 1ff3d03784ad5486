#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_rollback
short_description: Roll a workload back to an earlier revision
description:
  - Restores the pod template of an earlier revision of a Deployment, DaemonSet or StatefulSet, as
    C(kubectl rollout undo) does.
  - Without O(to_revision), every run goes back one step, so a second run restores the newer template.
  - Without O(name) and without a selector, the task rolls back every workload of O(kind) in O(namespace).
  - The task fails, before it changes anything, if it finds no workload, or if one of them is paused.
  - A workload that has no earlier revision fails the task, after the others have been rolled back.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_all_namespaces_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_wait_options.limits
  - kubernetes.core.wait_log_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes.k8s_group
options:
  label_selectors:
    description: Label selectors that a workload must all match, such as V(app=web).
    type: list
    elements: str
    default: []
  field_selectors:
    description: Field selectors that a workload must all match, such as V(metadata.name!=db).
    type: list
    elements: str
    default: []
  to_revision:
    description:
      - The revision to restore, as M(kubernetes.core.k8s_rollout_info) lists it. If this is unset or V(0), the previous
        revision is restored.
      - The controller gives the restored revision a new number.
    type: int
    version_added: 6.7.0
  wait:
    description:
      - Whether to wait until the rollout of each selected workload is complete, as C(kubectl rollout status) does. The
        wait starts when all of them have been rolled back.
      - The task also waits for a workload that already had the template.
    type: bool
    default: false
    version_added: 6.8.0
seealso:
  - module: kubernetes.core.k8s_rollout
  - module: kubernetes.core.k8s_rollout_info
  - module: kubernetes.core.helm_rollback
"""

EXAMPLES = r"""
- name: Undo the last rollout, and wait until the earlier pods are back
  kubernetes.core.k8s_rollback:
    kind: Deployment
    name: web
    namespace: shop
    wait: true

- name: Go back to revision 3
  kubernetes.core.k8s_rollback:
    kind: StatefulSet
    name: db
    namespace: shop
    to_revision: 3
"""

RETURN = r"""
rollback_info:
  description: An entry for each selected workload.
  returned: success, and after a failed rollback or wait
  type: list
  elements: dict
  contains:
    changed:
      description: Whether the workload was rolled back.
      type: bool
    method:
      description: How it was written, which is always V(patch).
      returned: after a change
      type: str
    body:
      description: The patch that was sent.
      returned: after a change
      type: raw
    resources:
      description: The workload after the rollback, or after the wait. In check mode, it is the unchanged workload.
      returned: after a change or a wait
      type: dict
    duration:
      description: How many whole seconds the task has waited for the workload.
      returned: after a wait
      type: int
      version_added: 6.8.0
"""

import contextlib
from typing import Any

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api, resource_version
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.conflicts import guarded, update
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import NetworkError, explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import JSON_PATCH, STRATEGIC_PATCH
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.revisions import Revision, history
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import ALL_NAMESPACES_OPTION, Target
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import Wait
from ansible_collections.kubernetes.core.plugins.module_utils._objects.arg_specs import NAME_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, dig
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.secret_objects import LAST_APPLIED
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils._workloads.rollout import (
    CHANGE_CAUSE,
    ROLLOUT_WAIT_OPTIONS,
    WORKLOADS,
    await_rollout,
)

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        **ALL_NAMESPACES_OPTION,
        **ROLLOUT_WAIT_OPTIONS,
        "label_selectors": {"type": "list", "elements": "str", "default": []},
        "field_selectors": {"type": "list", "elements": "str", "default": []},
        "to_revision": {"type": "int"},
    }
)

_CONTROLLER_PREFIX = "deployment.kubernetes.io/"


def run(module: Module) -> Result:
    params = module.params
    if not params["kind"]:
        raise CoreException(f"missing required arguments: kind; it is one of {', '.join(WORKLOADS)}")
    target, wait = Target.of(params).for_write("roll back", whole_kind=True), Wait.of(params)
    changes = ChangeSet(DiffStyle.of(params, module), ("metadata.managedFields", "status"))
    api = Api.of(module)
    with changes.reported_in({"rollback_info": []}) as result:
        picked = _pick(api, target)
        revisions = [_revision_to_restore(api, ref, live, params["to_revision"]) for ref, live in picked]
        for (ref, live), revision in zip(picked, revisions):
            entry: Result = {"changed": False}
            if revision and changes.add(change := _roll_back(api, target, ref, live, revision)):
                entry = {"changed": True, "method": "patch", "body": _rollback_patch(ref, live, revision)}
                entry["resources"] = live if api.dry_run else change.after
            result["rollback_info"].append(entry)
        if not params["to_revision"]:
            _check_history(api, [ref for (ref, _live), revision in zip(picked, revisions) if revision is None])
        if wait.enabled and not api.dry_run:
            for index, ((ref, live), entry) in enumerate(zip(picked, result["rollback_info"])):
                written, later = entry.get("resources", live), [other for other, _live in picked[index + 1 :]]
                entry["resources"], entry["duration"] = await_rollout(api, wait, ref, written, later)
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
        return _previous(ref, live, revisions)
    for revision in revisions:
        if revision.number == number:
            return None if revision.is_current(live) else revision
    known = ", ".join(str(revision.number) for revision in revisions) or "none"
    raise CoreException(f"{ref} has no revision {number}; it has {known}")


def _check_history(api: Api, lacking: list[Ref]) -> None:
    """As in kubectl, a workload without an earlier revision fails the task, but does not hold up the others."""
    if not lacking:
        return
    names = ", ".join(f"{ref.resource.kind}/{ref.name}" for ref in lacking)
    message = f"No rollout history found for resource {names}"
    if not api.dry_run:
        raise CoreException(message)
    api.warn(f"{message}. Outside check mode the task fails, unless an earlier task changes the template.")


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


def _previous(ref: Ref, live: Object, revisions: list[Revision]) -> Revision | None:
    # By template, not by number: the controller may not have recorded the latest change yet.
    earlier = [revision for revision in revisions if not revision.is_current(live)]
    # A ControllerRevision lacks the defaults that a newer server has added since, so the latest may equal no template.
    recorded = dig(live, "status", "observedGeneration") == dig(live, "metadata", "generation")
    if recorded and ref.resource.kind != "Deployment" and earlier == revisions:
        earlier = earlier[:-1]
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


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
