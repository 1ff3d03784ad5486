"""Notices a loop whose items all name the same prune set, so that each deletes what the one before has applied."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_CLUSTER_OPTIONS = ("kubeconfig", "context", "host")

# The first item that has used each set. All items of a loop run in one worker, which ends with the task.
_first_items: dict[str, object] = {}


def loop_warnings(task: Any, args: Mapping[str, Any], variables: Mapping[str, Any]) -> list[str]:
    prune = args.get("prune")
    if not isinstance(prune, Mapping) or "ansible_loop_var" not in variables or args.get("state") == "absent":
        return []
    cluster = [task.delegate_to, task.environment, *map(args.get, _CLUSTER_OPTIONS)]
    identity = str([prune.get("name"), prune.get("namespace"), cluster])
    item = variables.get(variables["ansible_loop_var"])
    # The same item again is a retry.
    if _first_items.setdefault(identity, item) == item:
        return []
    return [
        f"Each item of this loop prunes what the others have applied, because all name the set {prune.get('name')}. "
        "Give the documents to one task as a list, or each item a set of its own."
    ]
