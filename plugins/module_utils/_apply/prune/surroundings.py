"""Looks for what a deletion would take along: an owner's dependents, a Namespace's contents, a CRD's objects."""

from __future__ import annotations

import collections
import functools
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ..._cluster.client.api import Api
from ..._cluster.client.discovery import Resource
from ..._cluster.client.errors import ApiError, explained
from ..._cluster.client.ref import ALL_NAMESPACES, PODS, Ref
from ..._cluster.client.request import JSON, METADATA_ONLY_LIST
from ..._objects.groups import group_of, is_custom
from ..._objects.ordering import CRD
from ..._runtime.data import Object, dig
from .addresses import ServedKinds

CLAIMS = Resource("v1", "PersistentVolumeClaim", "persistentvolumeclaims", True)
VOLUMES = Resource("v1", "PersistentVolume", "persistentvolumes", False)
NAMESPACES = Resource("v1", "Namespace", "namespaces", False)
DEFINITIONS = Resource("apiextensions.k8s.io/v1", CRD, "customresourcedefinitions", False)
DATA_KINDS = (CLAIMS, VOLUMES, NAMESPACES, DEFINITIONS)


class Found(NamedTuple):
    ref: Ref
    # Of an object that was found in a list, only the metadata.
    live: Object

    @property
    def uid(self) -> str:
        return str(dig(self.live, "metadata", "uid"))

    @property
    def definition_name(self) -> str:
        """The name of its CRD, if it is a custom object."""
        return f"{self.ref.resource.plural}.{self.ref.resource.group}"

    @property
    def is_terminating(self) -> bool:
        return bool(dig(self.live, "metadata", "deletionTimestamp"))


class MayNotLook(Exception):
    """The user may not list a kind, so nobody can tell what a deletion would take along."""

    def __init__(self, collection: str) -> None:
        super().__init__(f"this user may not list {collection}, to see what would be deleted with it")


def owned_data(api: Api, ref: Ref, live: Object) -> str | None:
    """Say why deleting the object may delete data that it owns, at any depth."""
    try:
        dependent = Surroundings(api, ServedKinds(api), purge=(), staying=()).protected_dependent(Found(ref, live))
    except MayNotLook as reason:
        return str(reason)
    return f"{dependent} would be deleted with it" if dependent else None


class Surroundings:
    """Lists each kind at most once, so make a new one for each stage of a removal."""

    def __init__(self, api: Api, kinds: ServedKinds, purge: Collection[str], staying: Iterable[Found]) -> None:
        # That a kind is deprecated, such as Endpoints, is no news about the task.
        self._api = replace(api, warn=lambda warning: None)
        self._kinds = kinds
        self._purge = purge
        self._staying: dict[str | None, list[Found]] = collections.defaultdict(list)
        for found in staying:
            self._staying[None].append(found)
            if found.ref.namespace is not None:
                self._staying[found.ref.namespace].append(found)
        self._read_once = functools.cache(self._read)
        self._by_name: dict[Resource, dict[str, Found]] = {}
        self._protected: dict[str | None, dict[str, Ref]] = {}
        self._with_pods: dict[str | None, dict[str, Ref]] = {}

    def protected_dependent(self, found: Found) -> Ref | None:
        """Return data that is not purged, or a member that stays, which would be deleted with this object."""
        scope = found.ref.namespace
        if scope not in self._protected:
            self._protected[scope] = self._ancestors([*self._data(scope), *self._staying[scope]], scope)
        return self._protected[scope].get(found.uid)

    def has_pods(self, found: Found) -> bool:
        scope = found.ref.namespace
        if scope not in self._with_pods:
            self._with_pods[scope] = self._ancestors(self._list(PODS, scope).values(), scope)
        return found.uid in self._with_pods[scope]

    def contents(self, found: Found) -> Iterator[Found]:
        """Yield the objects in a Namespace, or of a CRD's kind."""
        if found.ref.resource.group_kind == NAMESPACES.group_kind:
            for resource in self._kinds.held_by_namespaces():
                yield from self._list(resource, found.ref.name).values()
        elif found.ref.resource.group_kind == DEFINITIONS.group_kind:
            spec = found.live["spec"]
            if defined := self._kinds.find(f"{spec['names']['kind']}.{spec['group']}"):
                yield from self._list(defined, None).values()

    def _data(self, scope: str | None) -> Iterator[Found]:
        """An object in a namespace can own only what is in that namespace."""
        for resource in DATA_KINDS:
            if resource.kind not in self._purge and (resource.namespaced or scope is None):
                listed = self._list(resource, scope).values()
                yield from (found for found in listed if not (found.is_terminating or self._is_scratch(found)))

    def _is_scratch(self, claim: Found) -> bool:
        """The claim of an ephemeral volume goes with its pod in every rollout."""
        for owner in _owners(claim):
            if owner.get("kind") == "Pod" and str(claim.ref.name).startswith(f"{owner['name']}-"):
                pod = self._list(PODS, claim.ref.namespace, whole=True).get(owner["uid"])
                volumes = (dig(pod.live, "spec", "volumes") or []) if pod else []
                return claim.ref.name in {f"{owner['name']}-{one['name']}" for one in volumes if "ephemeral" in one}
        return False

    def _ancestors(self, objects: Iterable[Found], scope: str | None) -> dict[str, Ref]:
        """Map the UID of everything in the scope whose deletion takes one of the objects along to that object."""
        ancestors: dict[str, Ref] = {}
        for start in objects:
            pending = [start]
            while pending:
                for parent in self._parents(pending.pop(), scope):
                    if parent.uid not in ancestors:
                        ancestors[parent.uid] = start.ref
                        pending.append(parent)
        return ancestors

    def _parents(self, found: Found, scope: str | None) -> Iterator[Found]:
        for owner in _owners(found):
            resource = self._kinds.find(f"{owner['kind']}.{group_of(owner['apiVersion'])}".rstrip("."))
            if resource is None or (scope and not resource.namespaced):
                continue
            if parent := self._list(resource, scope).get(owner["uid"]):
                yield parent
        if scope is None:
            if found.ref.namespace:
                yield from self._named(NAMESPACES, found.ref.namespace)
            if is_custom(found.ref.resource.api_version):
                yield from self._named(DEFINITIONS, found.definition_name)

    def _named(self, resource: Resource, name: str) -> list[Found]:
        if resource not in self._by_name:
            self._by_name[resource] = {str(found.ref.name): found for found in self._list(resource, None).values()}
        return [self._by_name[resource][name]] if name in self._by_name[resource] else []

    def _list(self, resource: Resource, namespace: str | None, whole: bool = False) -> dict[str, Found]:
        """Return the objects by UID. No namespace stands for the whole cluster."""
        ref = Ref(resource, (namespace or ALL_NAMESPACES) if resource.namespaced else None)
        listed = self._read_once(ref, JSON if whole else METADATA_ONLY_LIST)
        if listed is None:
            where = f"in {ref.namespace}" if ref.namespace else "in the whole cluster"
            raise MayNotLook(f"{resource.plural} {where}")
        return listed

    def _read(self, ref: Ref, accept: str) -> dict[str, Found] | None:
        """Return None if the user may not list."""
        try:
            with explained("Failed to look for what a deletion would take along", ref):
                found = [Found(ref.of(live), live) for live in self._api.read_all(ref, accept)]
        except ApiError as error:
            if error.status != 403:
                raise
            return None
        return {one.uid: one for one in found}


def _owners(found: Found) -> list[Object]:
    return dig(found.live, "metadata", "ownerReferences") or []
