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
  - kubernetes.core.attributes
  - kubernetes.core.attributes.k8s_group
attributes:
  check_mode:
    support: full
    details: The task counts the pods that it would remove. It does not test their PodDisruptionBudgets.
  diff_mode:
    support: none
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
      - If the list holds only blank selectors, the task fails instead of removing every pod.
    type: list
    elements: str
    aliases: [label_selectors]
  wait_strict:
    description:
      - Whether the task fails if pods are still on the node after O(delete_options.wait_timeout). By default it only
        warns.
      - If O(delete_options.wait_timeout) is not set, this option makes the task wait for up to 120 seconds.
    type: bool
    default: false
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
          - How many seconds each pod gets to shut down. It overrides the pod's C(terminationGracePeriodSeconds).
        type: int
      wait_timeout:
        description:
          - How many seconds to wait until the pods are gone. V(0) waits without a limit. If this is not set, the task
            does not wait.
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
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Empty a node for maintenance
  kubernetes.core.k8s_drain:
    name: worker-3
    wait_strict: true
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
  returned: success
  type: str
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import Wait
from ansible_collections.kubernetes.core.plugins.module_utils._nodes.drain import DrainOptions, cordon, drain
from ansible_collections.kubernetes.core.plugins.module_utils._nodes.node_spec import read_node
from ansible_collections.kubernetes.core.plugins.module_utils._objects.targets import (
    blank_selector_options,
    real_selectors,
    refuse_empty_target,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        "name": {"type": "str", "required": True},
        "state": {"type": "str", "default": "drain", "choices": ["cordon", "drain", "uncordon"]},
        "pod_selectors": {"type": "list", "elements": "str", "aliases": ["label_selectors"]},
        "wait_strict": {"type": "bool", "default": False},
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
    params, api = module.params, Api.of(module)
    node = read_node(api, params["name"], f"Node {params['name']} not found.")
    if params["state"] != "drain":
        return cordon(api, node, params["state"] == "cordon")
    refuse_empty_target(blank_selector_options(params, "pod_selectors"), "remove", "pod of the node")
    options = {**params["delete_options"], "wait_strict": params["wait_strict"]}
    if options["wait_strict"] and options["wait_timeout"] is None:
        options["wait_timeout"] = Wait.timeout
    return drain(api, node, real_selectors(params["pod_selectors"]), DrainOptions(**options), module.progress)


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
