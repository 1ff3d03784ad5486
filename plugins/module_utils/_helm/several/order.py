"""Which release has to wait for which."""

from __future__ import annotations

import graphlib
from collections.abc import Sequence

from ..._runtime.errors import CoreException
from .items import Item


def predecessors(items: Sequence[Item]) -> dict[int, set[int]]:
    """Return, by position in the list, the releases that must have succeeded before each one starts."""
    positions: dict[str, list[int]] = {}
    for position, item in enumerate(items):
        if any(items[other].cluster == item.cluster for other in positions.get(str(item), ())):
            raise CoreException(f"The release {item} is listed twice. Leave out one of them.")
        for name in (item.name, str(item)):
            positions.setdefault(name, []).append(position)
    before: dict[int, set[int]] = {position: set() for position in range(len(items))}
    for position, item in enumerate(items):
        for need in item.needs:
            needed = _meant(item, need, {other: items[other] for other in positions.get(need, ())})
            if not items[needed].is_removal:
                before[position].add(needed)
            elif item.is_removal:
                before[needed].add(position)
            else:
                raise CoreException(f"{item} needs {items[needed]}, which the task removes.")
    try:
        graphlib.TopologicalSorter(before).prepare()
    except graphlib.CycleError as error:
        cycle = ", ".join(str(items[position]) for position in error.args[1])
        raise CoreException(f"The needs of these releases form a cycle: {cycle}") from None
    return before


def _meant(item: Item, need: str, candidates: dict[int, Item]) -> int:
    """A name that several releases have means the one in the item's own cluster and namespace."""
    if not candidates:
        raise CoreException(f"{item} needs {need}, which is not among the releases.")
    in_cluster = [position for position, other in candidates.items() if other.cluster == item.cluster]
    in_namespace = [position for position in in_cluster if candidates[position].namespace == item.namespace]
    meant = in_namespace or in_cluster or list(candidates)
    if len(meant) > 1:
        found = ", ".join(str(candidates[position]) for position in meant)
        raise CoreException(f"{item} needs {need}, which could be any of {found}. Write namespace/name.")
    return meant[0]
