"""Finds a loop in which two items name the same prune set, where each would delete what the other has applied.

The first item must know that already, and Ansible shows an action only its own item. So the task's text is templated
for every item once more.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing.mod_args import ModuleArgsParser
from ansible.plugins.loader import lookup_loader

_CLUSTER_OPTIONS = ("kubeconfig", "context", "host")

# All items of a loop run in one worker, which ends with the task.
_first_items: dict[str, object] = {}
_is_foreseen: list[bool] = []


def shares_a_set(task: Any, templar: Any, variables: Mapping[str, Any]) -> bool:
    if not isinstance(task.args.get("prune"), Mapping) or task.loop is None or task.args.get("state") == "absent":
        return False
    if not _is_foreseen:
        _is_foreseen.append(_foresees_shared_set(task, templar, variables))
    item = variables.get(variables["ansible_loop_var"])
    identity = str([_set_of(task.args), task.delegate_to, task.environment])
    # The second test catches what could not be foreseen. The same item again is a retry.
    return _is_foreseen[0] or _first_items.setdefault(identity, item) != item


def _foresees_shared_set(task: Any, templar: Any, variables: Mapping[str, Any]) -> bool:
    identities = []
    for index, item in enumerate(_items(task, templar, variables)):
        own = {variables["ansible_loop_var"]: item, variables.get("ansible_index_var", "_index"): index}
        if "ansible_loop" in variables:
            own["ansible_loop"] = {**variables["ansible_loop"], "index": index + 1, "index0": index}
        # An item that cannot be templated will not run either.
        with contextlib.suppress(AnsibleError):
            identities += _sets_of_item(task, templar.copy_with_new_env(available_variables={**variables, **own}))
    return len(set(identities)) < len(identities)


def _items(task: Any, templar: Any, variables: Mapping[str, Any]) -> list[Any]:
    terms = templar.template(task.get_ds()[f"with_{task.loop_with}" if task.loop_with else "loop"])
    if not task.loop_with:
        return list(terms)
    lookup = lookup_loader.get(task.loop_with, loader=task.get_loader(), templar=templar)
    return list(lookup.run(terms if isinstance(terms, list) else [terms], variables=dict(variables), wantlist=True))


def _sets_of_item(task: Any, templar: Any) -> list[str]:
    """Return the identity of the set that the item applies, if it applies one."""
    if not _is_run(task, templar):
        return []
    text = task.get_ds()
    _action, own_args, delegate = ModuleArgsParser(text, collection_list=task.collections).parse()
    args: dict[str, Any] = {}
    for given in (*_defaults(task, templar), own_args):
        for name in ("_variable_params", "_raw_params"):
            args.update(templar.template(given.get(name)) or {})
        args.update({name: given[name] for name in ("prune", "state", *_CLUSTER_OPTIONS) if name in given})
    if templar.template(args.get("state")) == "absent":
        return []
    places = [delegate if isinstance(delegate, str) else None, text.get("environment"), task._parent.environment]
    return [str([_set_of(templar.template(args)), templar.template(places)])]


def _is_run(task: Any, templar: Any) -> bool:
    # Before ansible-core 2.19, the task evaluates its conditions.
    if hasattr(templar, "evaluate_conditional"):
        return all(map(templar.evaluate_conditional, task.when))
    return bool(task.evaluate_conditional(templar, templar.available_variables))


def _defaults(task: Any, templar: Any) -> Iterator[Mapping[str, Any]]:
    """Yield the module_defaults for this module as they were written, from the weakest to the strongest."""
    own = task.get_ds().get("module_defaults") or []
    layers = [*(task._parent.module_defaults or []), *(own if isinstance(own, list) else [own])]
    entries = [(name, args) for layer in layers for name, args in layer.items() if re.search(r"(^|[./])k8s$", name)]
    for _name, args in sorted(entries, key=lambda entry: not entry[0].startswith("group/")):
        yield args if isinstance(args, Mapping) else templar.template(args)


def _set_of(args: Mapping[str, Any]) -> list[object]:
    prune = args.get("prune") or {}
    return [prune.get("name"), prune.get("namespace"), *map(args.get, _CLUSTER_OPTIONS)]
