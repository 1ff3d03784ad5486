"""A node's taints after a task."""

from __future__ import annotations

from .._runtime.data import Object


def with_taints(current: list[Object], given: list[Object], replace: bool) -> list[Object]:
    """Return `current` itself when nothing has to change."""
    new = [taint for taint in given if not any(_matches(taint, old) for old in current)]
    revalued = any(_matches(taint, old) and _value(taint) != _value(old) for taint in given for old in current)
    if not new and not revalued:
        return current
    resolved = [full for taint in given for full in _with_effects(taint, current)]
    if replace and new:
        return resolved
    return [*without_taints(current, given), *resolved]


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
