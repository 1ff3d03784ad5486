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

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import ALL_NAMESPACES_OPTION
from ansible_collections.kubernetes.core.plugins.module_utils._objects.arg_specs import NAME_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils._workloads.rollback import Rollback, roll_back_all
from ansible_collections.kubernetes.core.plugins.module_utils._workloads.rollout import ROLLOUT_WAIT_OPTIONS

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


def run(module: Module) -> Result:
    rollback = Rollback.of(module.params, module)
    return roll_back_all(Api.of(module), rollback)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
