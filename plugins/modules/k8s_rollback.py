#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_rollback
short_description: Take a workload back to an earlier revision
description:
  - Gives a Deployment, DaemonSet or StatefulSet the pod template of an earlier revision, as C(kubectl rollout undo)
    does. It does not wait. Without O(to_revision), a second run returns to the newer template.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
options:
  label_selectors:
    description: Label requirements that must all hold, such as V(app=web). They do not count with a name.
    type: list
    elements: str
    default: []
  field_selectors:
    description: Field requirements that must all hold, such as V(status.phase=Running). They do not count with a name.
    type: list
    elements: str
    default: []
  to_revision:
    description:
      - The revision to go back to, as M(kubernetes.core.k8s_rollout_info) lists them. Unset or V(0), the previous one.
      - The controller then gives that revision a new number.
    type: int
    version_added: 6.7.0
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Undo the last rollout
  kubernetes.core.k8s_rollback:
    kind: Deployment
    name: web
    namespace: shop

- name: Go back to revision 3
  kubernetes.core.k8s_rollback:
    kind: StatefulSet
    name: db
    namespace: shop
    to_revision: 3
"""

RETURN = r"""
rollback_info:
  description:
    - For each workload, C(changed), and after a change the C(method), the patch as C(body), and the object as
      C(resources).
  returned: always
  type: list
  elements: dict
"""

from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import NAME_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.diff import DIFF_OPTIONS, DiffStyle, labelled
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.targets import (
    blank_selector_options,
    empty_options,
    real_selectors,
    refuse_empty_target,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._waiting.find import Query, find
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._workloads.revisions import WORKLOADS, roll_back

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        "label_selectors": {"type": "list", "elements": "str", "default": []},
        "field_selectors": {"type": "list", "elements": "str", "default": []},
        "to_revision": {"type": "int"},
    }
)


def run(module: Module) -> Result:
    params, api = module.params, connect(module)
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
    query = Query(kind, api_version, params["name"], params["namespace"], labels, fields)
    targets = find(api, query)["resources"]
    if not targets:
        module.warn(f"There is nothing to roll back: found no {kind} {params['name'] or 'that matches'}.")
    result: Result = {"changed": False, "rollback_info": []}
    for live in targets:
        ref = Ref(api.discovery.find(kind, api_version)).of(live)
        if ref.resource.kind not in WORKLOADS:
            raise CoreException(f"Cannot perform rollback on resource of kind {kind}")
        try:
            entry, after = roll_back(api, ref, live, params["to_revision"])
        except CoreException as error:
            error.fields.update(result)
            raise
        result["rollback_info"].append(entry)
        result["changed"] = result["changed"] or entry["changed"]
        if entry["changed"] and (style := DiffStyle.if_asked(params, module)):
            diff = style.render(ref, live, after, ["metadata.managedFields", "status"])
            result.setdefault("diff", []).append(labelled(diff, ref))
    return result


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
