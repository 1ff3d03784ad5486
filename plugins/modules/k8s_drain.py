#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_drain
short_description: Cordon, drain or uncordon a node
description:
  - Draining cordons the node and evicts its pods. If any pod must not be removed, none is, and the cordon is undone.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
options:
  name:
    description: The name of the node.
    type: str
    required: true
  state:
    description: V(cordon) keeps new pods away, V(drain) also removes those that run, and V(uncordon) lets pods back.
    type: str
    default: drain
    choices: [cordon, drain, uncordon]
  pod_selectors:
    description: Label requirements that a pod must meet in order to be removed.
    type: list
    elements: str
    aliases: [label_selectors]
  wait_strict:
    description:
      - Whether pods that outlast O(delete_options.wait_timeout) fail the task, rather than causing a warning.
      - Without that timeout, it waits for 120 seconds.
    type: bool
    default: false
    version_added: 6.7.0
  delete_options:
    description: How the pods are removed.
    type: dict
    default: {}
    suboptions:
      force:
        description: Whether to remove pods that no controller will recreate.
        type: bool
        default: false
      ignore_daemonsets:
        description: Whether to leave the pods of DaemonSets, rather than refuse.
        type: bool
        default: false
      delete_emptydir_data:
        description: Whether to remove pods with an C(emptyDir) volume, whose data is lost.
        type: bool
        default: false
      disable_eviction:
        description: Whether to delete pods outright, which passes over disruption budgets.
        type: bool
        default: false
      terminate_grace_period:
        description: The seconds that each pod gets to shut down, in place of its own setting.
        type: int
      wait_timeout:
        description:
          - The seconds to wait for the pods to go. Unset does not wait, and V(0) waits without limit.
          - Within a positive timeout, an eviction that a disruption budget refuses is tried again.
        type: int
      wait_sleep:
        description: The seconds between two looks, where the server does not allow a watch.
        type: int
        default: 5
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
  description: What was done, in a sentence or two.
  returned: success
  type: str
"""

from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._nodes.drain import DrainOptions, cordon, drain
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._nodes.node_spec import read_node
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.targets import (
    blank_selector_options,
    real_selectors,
    refuse_empty_target,
)
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._waiting.wait import Wait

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
    params, api = module.params, connect(module)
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
