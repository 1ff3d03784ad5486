"""The addresses of members: of those in the record, and of those that a run's documents name."""

from __future__ import annotations

import functools
import threading

from ..._cluster.client.api import Api
from ..._cluster.client.discovery import GroupVersion, KindNotFound, Resource
from ..._cluster.client.errors import ApiError, RequestError, explained
from ..._cluster.client.ref import Ref
from ..._cluster.client.request import is_path_segment
from ..._objects.groups import group_of
from ..._objects.hashes import with_hashed_name
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from .record import Member


class ServedKinds:
    """Leads from a recorded kind, which has no version, to the resource that serves it now."""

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


class Listing:
    """A document whose kind the same task defines has no address until the server serves that kind."""

    def __init__(self, api: Api, definitions: list[Object], append_hash: bool) -> None:
        self.refs: dict[Member, Ref] = {}
        self._api = api
        self._append_hash = append_hash
        self._lock = threading.Lock()
        self._pending: dict[tuple[str, str], list[Object]] = {}
        for definition in definitions:
            if not dig(definition, "metadata", "name"):
                raise CoreException(f"prune needs a name in every document, and a {definition.get('kind')} has none")
            spelling = str(definition.get("kind") or ""), str(definition.get("apiVersion") or "")
            self._pending.setdefault(spelling, []).append(definition)
        for kind, api_version in self._pending:
            try:
                api.discovery.find_now(kind, api_version)
            except (KindNotFound, RequestError):
                continue  # The document fails in its own turn, unless an earlier one brings its kind.
        self._resolve()

    @property
    def unresolved(self) -> set[Member]:
        """Estimates of the members that have no address yet."""
        return {
            Member(f"{kind}.{api_version}", str(dig(one, "metadata", "namespace")), str(one["metadata"]["name"]))
            for (kind, api_version), definitions in self._pending.items()
            for one in definitions
        }

    def includes(self, ref: Ref) -> bool:
        if Member.at(ref) not in self.refs:
            self._resolve()
        return Member.at(ref) in self.refs

    def _resolve(self) -> None:
        with self._lock:
            for kind, api_version in list(self._pending):
                if resource := self._api.discovery.already_found(kind, api_version):
                    refs = {}
                    for definition in self._pending.pop((kind, api_version)):
                        body = {**definition, "kind": resource.kind, "apiVersion": resource.api_version}
                        metadata = (with_hashed_name(body) if self._append_hash else body)["metadata"]
                        ref = self._api.ref(resource, metadata.get("namespace"), metadata["name"])
                        refs[Member.at(ref)] = ref
                    # Replaced whole, because another thread may be reading it.
                    self.refs = {**self.refs, **refs}


def is_addressable(ref: Ref) -> bool:
    """Tell whether an object could have this name and namespace."""
    parts = filter(None, (ref.namespace, ref.name))
    return not ref.lacks_namespace and all(is_path_segment(part) for part in parts)
