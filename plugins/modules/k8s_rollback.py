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
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  label_selectors:
    description: Label selectors that a workload must all match, such as V(app=web). They are ignored with O(name).
    type: list
    elements: str
    default: []
  field_selectors:
    description:
      - Field selectors that a workload must all match, such as V(metadata.name!=db). They are ignored with O(name).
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
      - The task also waits for a workload that already had the template. It does not wait for a paused Deployment.
    type: bool
    default: false
    version_added: 6.8.0
  wait_timeout:
    description: How many seconds to wait for each workload.
    type: int
    default: 120
    version_added: 6.8.0
  wait_sleep:
    description: The polling interval in seconds, used when the server or RBAC does not allow a watch.
    type: int
    default: 5
    version_added: 6.8.0
seealso:
  - module: kubernetes.core.k8s_rollout
  - module: kubernetes.core.k8s_rollout_info
  - module: kubernetes.core.helm_rollback
author:
  - kubernetes.core contributors (!UNKNOWN)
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

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import Target
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.find import Query, find
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle, labelled
from ansible_collections.kubernetes.core.plugins.module_utils._objects.targets import (
    blank_selector_options,
    empty_options,
    real_selectors,
    refuse_empty_target,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, dig
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils._workloads.revisions import WORKLOADS, roll_back
from ansible_collections.kubernetes.core.plugins.module_utils._workloads.rollout import (
    ROLLOUT_WAIT_OPTIONS,
    await_rollout,
)
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import NAME_ARG_SPEC

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        **ROLLOUT_WAIT_OPTIONS,
        "label_selectors": {"type": "list", "elements": "str", "default": []},
        "field_selectors": {"type": "list", "elements": "str", "default": []},
        "to_revision": {"type": "int"},
    }
)


def run(module: Module) -> Result:
    api = Api.of(module)
    targets = _targets(api, module.params)
    result: Result = {"changed": False, "rollback_info": []}
    try:
        written = [_roll_back(module, api, ref, live, result) for ref, live in targets]
        if module.params["wait"] and not module.check_mode:
            for (ref, _live), after, entry in zip(targets, written, result["rollback_info"]):
                if not dig(after, "spec", "paused"):
                    entry["resources"], entry["duration"] = await_rollout(module, api, ref, after)
    except CoreException as error:
        error.fields.update(result)
        raise
    return result


def _targets(api: Api, params: Object) -> list[tuple[Ref, Object]]:
    kind, api_version = params["kind"], params["api_version"]
    if not kind:
        raise CoreException(f"missing required arguments: kind; it is one of {', '.join(WORKLOADS)}")
    labels, fields = real_selectors(params["label_selectors"]), real_selectors(params["field_selectors"])
    if not (params["name"] or labels or fields):
        empty = empty_options(params, "name", "namespace")
        empty += blank_selector_options(params, "label_selectors", "field_selectors")
        refuse_empty_target(empty, "roll back", kind)
        if not (params["namespace"] or api.default_namespace):
            raise CoreException(
                f"The task would roll back every {kind} of the cluster. Set name, label_selectors or namespace."
            )
    query = Query(Target.of(params))
    found = find(api, query)["resources"]
    if not found:
        api.warn(f"There is nothing to roll back: found no {kind} {params['name'] or 'that matches'}.")
        return []
    resource = api.discovery.find(kind, api_version)
    if resource.kind not in WORKLOADS:
        raise CoreException(f"Cannot perform rollback on resource of kind {kind}")
    return [(Ref(resource).of(live), live) for live in found]


def _roll_back(module: Module, api: Api, ref: Ref, live: Object, result: Result) -> Object:
    """Add the workload's entry to the result, and return the workload as it is afterwards."""
    entry, after = roll_back(api, ref, live, module.params["to_revision"])
    result["rollback_info"].append(entry)
    result["changed"] |= entry["changed"]
    if entry["changed"] and (style := DiffStyle.if_asked(module.params, module)):
        diff = style.render(ref, live, after, ["metadata.managedFields", "status"])
        result.setdefault("diff", []).append(labelled(diff, ref))
    return after


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
