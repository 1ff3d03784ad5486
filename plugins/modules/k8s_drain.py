#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_drain
short_description: Cordon, drain or uncordon a node
description:
  - Cordons a node and evicts its pods, as C(kubectl drain) does. It can also just cordon or uncordon the node.
  - The module checks all pods before it evicts any. If one of them needs an option of O(delete_options) that is not
    set, the task fails, evicts nothing, and undoes its own cordon.
  - Static pods cannot be removed through the API server. They stay on the node, with a warning.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    details: The task counts the pods that it would remove. It does not test their PodDisruptionBudgets.
options:
  name:
    description: The name of the node.
    type: str
    required: true
  state:
    description:
      - V(cordon) marks the node as unschedulable, so that no new pods are placed on it.
      - V(drain) cordons the node and then removes its pods.
      - V(uncordon) marks the node as schedulable again.
    type: str
    default: drain
    choices: [cordon, drain, uncordon]
  pod_selectors:
    description:
      - Label selectors, such as V(app=web). Only the pods that match all of them are removed.
      - A blank selector fails the task, instead of matching every pod.
    type: list
    elements: str
    aliases: [label_selectors]
  wait_strict:
    description:
      - Whether the task waits for the pods to go even if O(delete_options.wait_timeout) is not set.
      - With V(false) and no timeout, the task ends when the pods have been told to stop, so they may still run.
    type: bool
    default: true
    version_added: 6.7.0
  delete_options:
    description: Options that control which pods may be removed, and how.
    type: dict
    default: {}
    suboptions:
      force:
        description: Whether to remove pods that have no controller. Nothing will recreate such a pod.
        type: bool
        default: false
      ignore_daemonsets:
        description:
          - Whether to leave the pods of DaemonSets running and drain the rest. Otherwise such a pod fails the task.
        type: bool
        default: false
      delete_emptydir_data:
        description: Whether to remove pods that have an C(emptyDir) volume. The data in that volume is lost.
        type: bool
        default: false
      disable_eviction:
        description: Whether to delete the pods instead of evicting them. Deletion ignores PodDisruptionBudgets.
        type: bool
        default: false
      terminate_grace_period:
        description:
          - How many seconds each pod gets to shut down. It overrides the pod's C(terminationGracePeriodSeconds),
            unless it is negative.
        type: int
      wait_timeout:
        description:
          - How many seconds to wait until the pods are gone. The task fails if one is still there by then.
          - V(0) waits without a limit. If this is not set, the limit is 120 seconds.
          - While the task waits, it retries every second an eviction that a PodDisruptionBudget has refused. Without a
            wait, such a refusal fails the task.
        type: int
      wait_sleep:
        description:
          - How many seconds to sleep between checks when the task polls, as it does if RBAC or a proxy prevents a
            watch.
        type: int
        default: 5
seealso:
  - module: kubernetes.core.k8s_taint
  - module: kubernetes.core.k8s_info
"""

EXAMPLES = r"""
- name: Empty a node for maintenance
  kubernetes.core.k8s_drain:
    name: worker-3
    delete_options:
      ignore_daemonsets: true
      wait_timeout: 300

- name: Put it back into service
  kubernetes.core.k8s_drain:
    name: worker-3
    state: uncordon
"""

RETURN = r"""
result:
  description: A message that says whether the node was cordoned or uncordoned, and how many pods were removed.
  returned: success, and after a failed eviction or wait
  type: str
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._nodes.drain import Drain, cordon, drain
from ansible_collections.kubernetes.core.plugins.module_utils._nodes.node_spec import read_node
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        "name": {"type": "str", "required": True},
        "state": {"type": "str", "default": "drain", "choices": ["cordon", "drain", "uncordon"]},
        "pod_selectors": {"type": "list", "elements": "str", "aliases": ["label_selectors"]},
        "wait_strict": {"type": "bool", "default": True},
        "delete_options": {
            "type": "dict",
            "default": {},
            "options": {
                "force": {"type": "bool", "default": False},
                "ignore_daemonsets": {"type": "bool", "default": False},
                "delete_emptydir_data": {"type": "bool", "default": False},
                "disable_eviction": {"type": "bool", "default": False},
                "terminate_grace_period": {"type": "int"},
                "wait_timeout": {"type": "int"},
                "wait_sleep": {"type": "int", "default": 5},
            },
        },
    }
)


def run(module: Module) -> Result:
    name, state = module.params["name"], module.params["state"]
    options = Drain.of(module.params) if state == "drain" else None
    api = Api.of(module)
    node = read_node(api, name, f"Node {name} not found.")
    if options:
        return drain(api, node, options)
    changes = ChangeSet()
    return {"result": cordon(api, node, state == "cordon", changes), **changes.outcome()}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
