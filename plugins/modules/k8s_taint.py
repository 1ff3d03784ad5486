#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_taint
short_description: Add or remove a node's taints
description:
  - Taints match by key and effect. One without an effect matches every effect of its key.
  - Tasks that change one node at the same time keep each other's changes.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
options:
  name:
    description: The name of the node.
    type: str
    required: true
  state:
    description: Whether the node should have the taints.
    type: str
    default: present
    choices: [present, absent]
  taints:
    description: The taints.
    type: list
    elements: dict
    required: true
    suboptions:
      key:
        description: The taint's key.
        type: str
      value:
        description: Its value, which plays no part in matching.
        type: str
      effect:
        description: What it does to pods that do not tolerate it.
        type: str
        choices: [NoSchedule, NoExecute, PreferNoSchedule]
  replace:
    description: Whether the node's other taints are removed. This happens only when at least one given taint is new.
    type: bool
    default: false
author:
  - kubernetes.core contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Reserve a node
  kubernetes.core.k8s_taint:
    name: worker-3
    taints:
      - key: dedicated
        value: gpu
        effect: NoSchedule

- name: Release it
  kubernetes.core.k8s_taint:
    name: worker-3
    state: absent
    taints:
      - key: dedicated
"""

RETURN = r"""
result:
  description:
    - The node, with snake_case keys.
    - Empty for a change in check mode, and for O(state=absent) unless the node had no taints.
  returned: success
  type: dict
"""

from ansible_collections.kubernetes.core.plugins.module_utils._data import Object, deep_merge, dig, without_none
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._client.api import connect
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._nodes.node_model import model_form
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._nodes.node_spec import change_spec, read_node
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._nodes.taints import with_taints, without_taints
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._objects.diff import DIFF_OPTIONS, DiffStyle

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        "name": {"type": "str", "required": True},
        "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
        # The suboptions are left to the server, so that taints read from a node can be passed back.
        "taints": {"type": "list", "elements": "dict", "required": True},
        "replace": {"type": "bool", "default": False},
    }
)


def run(module: Module) -> Result:
    params, api = module.params, connect(module)
    present = params["state"] == "present"
    given = [without_none(taint) for taint in params["taints"]]

    def changes(spec: Object) -> Object:
        current = spec.get("taints") or []
        wanted = with_taints(current, given, params["replace"]) if present else without_taints(current, given)
        return {} if wanted == current else {"taints": wanted}

    node = read_node(api, params["name"], f"Node '{params['name']}' has not been found.")
    changed, after = change_spec(api, node, changes)
    # As on the reference, the node is left out after a removal and after a change in check mode.
    predicted = present and changed and module.check_mode
    removing = not present and dig(node, "spec", "taints")
    result = {"changed": changed, "result": {} if predicted or removing else model_form(after)}
    style = DiffStyle.if_asked(params, module) if changed else None
    if style and style.as_yaml:
        result["diff"] = style.render(f"Node {params['name']}", node, deep_merge(node, {"spec": changes(node["spec"])}))
    elif style:
        result["diff"] = {"before": {"taints": dig(node, "spec", "taints") or []}, "after": changes(node["spec"])}
    return result


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
