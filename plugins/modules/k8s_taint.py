#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_taint
short_description: Add or remove a node's taints
description:
  - Adds taints to a node, changes their values, or removes them, as C(kubectl taint) does.
  - A given taint matches a taint of the node if it has the same key and effect. If it has no effect, it matches every
    taint with that key.
  - Tasks that change the same node at the same time do not overwrite each other's taints.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes.k8s_group
options:
  name:
    description: The name of the node.
    type: str
    required: true
  state:
    description: V(present) adds the taints or updates their values, and V(absent) removes them.
    type: str
    default: present
    choices: [present, absent]
  taints:
    description: The taints to add or remove.
    type: list
    elements: dict
    required: true
    suboptions:
      key:
        description: The key of the taint.
        type: str
      value:
        description: The value of the taint. It is ignored when taints are matched, and so by O(state=absent).
        type: str
      effect:
        description: The effect of the taint on pods that do not tolerate it. A new taint must have one.
        type: str
        choices: [NoSchedule, NoExecute, PreferNoSchedule]
  replace:
    description:
      - Whether to remove all other taints from the node. Those that Kubernetes derives from the node's state, such as
        C(node.kubernetes.io/not-ready), stay.
      - If O(taints) is empty, the task fails instead of removing them all.
    type: bool
    default: false
seealso:
  - module: kubernetes.core.k8s_drain
  - module: kubernetes.core.k8s_metadata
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
    - The node, with its keys in snake case, such as C(resource_version).
    - It is empty if check mode predicts a change, and with O(state=absent) if the node had any taints.
  returned: success
  type: dict
"""

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._nodes.node_model import model_form
from ansible_collections.kubernetes.core.plugins.module_utils._nodes.node_spec import change_spec, read_node
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, without_none
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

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

# The node controller derives these from the node's conditions, and would put them back at once.
_SET_BY_CONTROLLER = frozenset(
    f"node.kubernetes.io/{name}"
    for name in (
        "not-ready",
        "unreachable",
        "unschedulable",
        "memory-pressure",
        "disk-pressure",
        "pid-pressure",
        "network-unavailable",
    )
)


def run(module: Module) -> Result:
    name, replace, present = module.params["name"], module.params["replace"], module.params["state"] == "present"
    given = [without_none(taint) for taint in module.params["taints"]]

    def edit(spec: Object) -> tuple[Object, Object]:
        current = spec.get("taints") or []
        wanted = with_taints(current, given, replace) if present else without_taints(current, given)
        return {"taints": current}, {"taints": wanted}

    api = Api.of(module)
    change, node = change_spec(api, read_node(api, name, f"Node '{name}' has not been found."), edit)
    changes = ChangeSet(DiffStyle.of(module.params, module), single=True)
    changed = changes.add(change)
    predicted = present and changed and module.check_mode
    removing = not present and change.before["taints"]
    return {**changes.outcome(), "result": {} if predicted or removing else model_form(node)}


def with_taints(current: list[Object], given: list[Object], replace: bool) -> list[Object]:
    """Return `current` itself when nothing has to change."""
    others = without_taints(current, given)
    kept = [taint for taint in others if not replace or taint["key"] in _SET_BY_CONTROLLER]
    if kept != others and not given:
        raise CoreException(
            "taints is empty, so replace would remove every taint of the node. Name them under state: absent instead."
        )
    wanted = [*kept, *(full for taint in given for full in _with_effects(taint, current))]
    if all(taint in current for taint in wanted) and kept == others:
        return current
    return wanted


def without_taints(current: list[Object], given: list[Object]) -> list[Object]:
    return [old for old in current if not any(_matches(taint, old) for taint in given)]


def _matches(given: Object, existing: Object) -> bool:
    return given.get("key") == existing.get("key") and given.get("effect") in (None, existing.get("effect"))


def _value(taint: Object) -> str:
    return str(taint.get("value") or "")


def _with_effects(given: Object, current: list[Object]) -> list[Object]:
    """A taint without an effect stands for each effect of its key, and one that is there keeps its timeAdded."""
    matches = [old for old in current if _matches(given, old)]
    if not matches:
        return [given]
    return [old if _value(old) == _value(given) else {**given, "effect": old["effect"]} for old in matches]


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
