"""Finds the live objects of a prune set, and tells its members from objects that merely carry its label."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from ..._cluster.client.api import Api
from ..._cluster.client.discovery import Resource
from ..._cluster.client.errors import explained
from ..._cluster.client.ref import Ref
from ..._objects.groups import group_of
from ..._objects.merging.ownership import OUR_MANAGER
from ..._runtime.data import Object, dig
from .inventory import PART_OF, Member, set_id, v1_scope


def served_resources(api: Api, group_kinds: Iterable[str]) -> dict[str, Resource]:
    """Find each kind that is still served, in the first version that has it."""
    wanted = set(group_kinds)
    groups = {group_kind.partition(".")[2] for group_kind in wanted}
    found: dict[str, Resource] = {}
    with explained("Failed to discover the kinds to prune"):
        for served in api.discovery.group_versions() if wanted else ():
            if group_of(served.name) not in groups:
                continue
            for resource in served.resources or api.discovery.resources(served.name):
                if resource.group_kind in wanted and "get" in resource.verbs:
                    found.setdefault(resource.group_kind, resource)
    return found


def label_managers(live: Object) -> set[str]:
    """Return the field managers that have set the label of the set."""
    return {
        entry.get("manager")
        for entry in dig(live, "metadata", "managedFields") or []
        if dig(entry, "fieldsV1", "f:metadata", "f:labels", f"f:{PART_OF}") is not None
    }


def our_managers(field_manager: str | None, members: Iterable[Object]) -> set[str]:
    """Return the names under which this set writes: its own, and those that have applied its current members."""
    managers = {OUR_MANAGER, *filter(None, [field_manager])}
    for live in members:
        entries = dig(live, "metadata", "managedFields") or []
        managers |= label_managers(live) & {entry["manager"] for entry in entries if entry.get("operation") == "Apply"}
    return managers


def members_of_v1(
    api: Api, parent: Ref, secret: Object, wanted: Collection[Member], field_manager: str | None
) -> dict[Member, str]:
    """A v1 record lists only kinds and namespaces. Its members are the objects there that we have labelled."""
    labelled = dict(_labelled_objects(api, parent, secret))
    managers = our_managers(field_manager, (live for ref, live in labelled.items() if Member.at(ref) in wanted))
    members = {}
    for ref, live in labelled.items():
        controlled = any(owner.get("controller") for owner in live["metadata"].get("ownerReferences") or [])
        if Member.at(ref) in wanted or (label_managers(live) & managers and not controlled):
            members[Member.at(ref)] = live["metadata"]["uid"]
        elif not controlled and label_managers(live) != {"kube-controller-manager"}:
            api.warn(
                f"{ref} has the label of the set {parent.name}, but nothing shows that the set wrote it, "
                "so it is never pruned."
            )
    return members


def _labelled_objects(api: Api, parent: Ref, secret: Object) -> Iterator[tuple[Ref, Object]]:
    kinds, namespaces = v1_scope(secret)
    for resource in served_resources(api, kinds).values():
        for namespace in [parent.namespace, *namespaces] if resource.namespaced else [None]:
            ref = Ref(resource, namespace, label_selector=f"{PART_OF}={set_id(parent)}")
            with explained("Failed to look for objects to prune", ref):
                found = api.read_all(ref)
            yield from ((ref.of(live), live) for live in found)
