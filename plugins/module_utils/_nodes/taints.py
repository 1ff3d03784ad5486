"""A node's taints after a task."""

from __future__ import annotations

from .._runtime.data import Object
from .._runtime.errors import CoreException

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
