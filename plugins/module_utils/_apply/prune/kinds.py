"""From a recorded kind, which has no version, to the resource that serves it now."""

from __future__ import annotations

import functools

from ..._cluster.client.api import Api
from ..._cluster.client.discovery import GroupVersion, Resource
from ..._cluster.client.errors import ApiError, explained
from ..._cluster.client.ref import Ref
from ..._cluster.client.request import is_path_segment
from ..._objects.groups import group_of
from .record import Member


class ServedKinds:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._groups: dict[str, dict[str, Resource]] = {}

    def find(self, group_kind: str) -> Resource | None:
        """Return the kind in the first version that has it."""
        with explained("Failed to discover the kinds to prune"):
            return self._of_group(group_kind.partition(".")[2]).get(group_kind)

    def address(self, member: Member) -> Ref | None:
        """Return None for a member that cannot exist."""
        resource = self.find(member.group_kind)
        if resource is None:
            return None
        ref = Ref(resource, (member.namespace or None) if resource.namespaced else None, member.name or None)
        return ref if is_addressable(ref) else None

    def held_by_namespaces(self) -> list[Resource]:
        """Return the kinds whose objects go with their namespace."""
        resources: list[Resource] = []
        for group in dict.fromkeys(group_of(served.name) for served in self._served):
            try:
                resources += self._of_group(group).values()
            except ApiError as error:
                # An aggregated API without its server. Nothing can delete its objects either.
                if error.status != 503:
                    raise
        return [one for one in resources if one.namespaced and "list" in one.verbs and "delete" in one.verbs]

    @functools.cached_property
    def _served(self) -> list[GroupVersion]:
        return self._api.discovery.group_versions()

    def _of_group(self, group: str) -> dict[str, Resource]:
        if group not in self._groups:
            found: dict[str, Resource] = {}
            for served in self._served:
                if group_of(served.name) == group:
                    for resource in served.resources or self._api.discovery.resources(served.name):
                        if "get" in resource.verbs:
                            found.setdefault(resource.group_kind, resource)
            self._groups[group] = found
        return self._groups[group]


def is_addressable(ref: Ref) -> bool:
    """Tell whether an object could have this name and namespace."""
    parts = filter(None, (ref.namespace, ref.name))
    return not ref.lacks_namespace and all(is_path_segment(part) for part in parts)
