"""A v1 record lists only kinds and namespaces. Its members are the objects there that the set has labelled."""

from __future__ import annotations

from collections.abc import Iterable

from ..._objects.merging.ownership import OUR_MANAGER
from ..._runtime.data import Object, dig
from .inventory import PART_OF


def our_managers(field_manager: str | None, listed: Iterable[Object]) -> set[str]:
    """Return the names under which this set writes: its own, and those that have applied its listed members."""
    managers = {OUR_MANAGER, *filter(None, [field_manager])}
    for live in listed:
        entries = dig(live, "metadata", "managedFields") or []
        managers |= label_managers(live) & {entry["manager"] for entry in entries if entry.get("operation") == "Apply"}
    return managers


def label_managers(live: Object) -> set[str]:
    """Return the field managers that have set the label of the set."""
    return {
        entry.get("manager")
        for entry in dig(live, "metadata", "managedFields") or []
        if dig(entry, "fieldsV1", "f:metadata", "f:labels", f"f:{PART_OF}") is not None
    }


def is_controllers_copy(live: Object) -> bool:
    """Controllers pass labels on, as from a Service to its Endpoints."""
    controlled = any(owner.get("controller") for owner in dig(live, "metadata", "ownerReferences") or [])
    return controlled or label_managers(live) == {"kube-controller-manager"}
