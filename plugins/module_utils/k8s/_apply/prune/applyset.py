"""The `prune` option. The record is a kubectl ApplySet; docs/applying.md gives its format."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...._data import Object, deep_merge, dig
from ...._errors import CoreException
from ..._client.api import Api
from ..._client.change import Change
from ..._client.conflicts import create_or_update, guarded, update
from ..._client.discovery import KindNotFound, Resource
from ..._client.errors import ApiError, explained
from ..._client.ref import SECRETS, Ref
from ..._objects.ordering import HOLD_DATA, stage_of
from ..._waiting.wait import timeout_message
from ..options import TaskOptions

_PREFIX = "applyset.kubernetes.io"
_ID, _PART_OF, _TOOLING = f"{_PREFIX}/id", f"{_PREFIX}/part-of", f"{_PREFIX}/tooling"
_KINDS, _NAMESPACES = f"{_PREFIX}/contains-group-kinds", f"{_PREFIX}/additional-namespaces"
# The version is that of the record's format.
TOOLING = "kubernetes.core/v1"


@dataclass(frozen=True)
class Scope:
    """Where members may be."""

    kinds: frozenset[str] = frozenset()
    namespaces: frozenset[str] = frozenset()

    def __or__(self, other: Scope) -> Scope:
        return Scope(self.kinds | other.kinds, self.namespaces | other.namespaces)

    def __sub__(self, other: Scope) -> Scope:
        return Scope(self.kinds - other.kinds, self.namespaces - other.namespaces)


class ApplySet:
    def __init__(self, api: Api, option: Mapping[str, Any], definitions: list[Object], options: TaskOptions) -> None:
        """Check everything that can be checked before a write."""
        self._api, self._options = api, options
        self._parent = Ref(SECRETS, api.namespace(option.get("namespace"), "prune.namespace"), option["name"])
        digest = hashlib.sha256(f"{self._parent.name}.{self._parent.namespace}.Secret.".encode()).digest()
        self._id = f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"
        self._wanted = self._scope_of([self._member_ref(definition) for definition in definitions])
        self._recorded = self._read()[1]
        self._kept: list[Ref] = []

    def labelled(self, definition: Object) -> Object:
        return deep_merge(definition, {"metadata": {"labels": {_PART_OF: self._id}}})

    def widen(self) -> bool:
        """Record where the members will be before writing them, so that an interruption orphans nothing."""
        return self._write(add=self._wanted, remove=Scope())

    def narrow(self) -> bool:
        return self._write(add=Scope(), remove=self._recorded - self._wanted - self._scope_of(self._kept))

    def takeover_warnings(self, change: Change) -> list[str]:
        if dig(change.before, "metadata", "labels", _PART_OF) in (None, self._id):
            return []
        return [f"{change.ref} belonged to another prune set, and now belongs to {self._parent.name}."]

    def prune(self, applied: list[Change]) -> Iterator[Change]:
        """Delete what is labelled but was not applied."""
        for ref, live in sorted(self._leftovers(applied), key=lambda pair: -stage_of(pair[1])):
            if ref.resource.group_kind in HOLD_DATA:
                self._kept.append(ref)
                self._api.warn(
                    f"{ref} has left the set, but is never pruned. Delete it, or remove its label {_PART_OF}."
                )
            elif (answer := self._delete(ref, live)) is not None:
                yield Change(ref, "delete", live, answer)

    def await_removal(self, change: Change) -> None:
        wait, ref = self._options.wait, change.ref
        if wait and not self._api.dry_run:
            observed = wait.until_gone(self._api, ref, change.before["metadata"]["uid"])
            if not observed.verdict.ready:
                timed_out = f"Timed out waiting for the pruned {ref} to go"
                raise CoreException(timeout_message(self._api, ref, observed, timed_out))

    def _member_ref(self, definition: Object) -> Ref:
        kind, api_version = definition.get("kind"), definition.get("apiVersion")
        try:
            resource = self._api.discovery.find(kind, api_version)
        except KindNotFound:  # The set itself may be about to define it.
            resource = Resource(str(api_version), str(kind), "", True)
        ref = self._api.ref(resource, dig(definition, "metadata", "namespace"), dig(definition, "metadata", "name"))
        if not ref.name:
            raise CoreException(f"prune needs a name in every document, and a {kind} has none")
        if (resource.group_kind, ref.namespace, ref.name) == ("Secret", self._parent.namespace, self._parent.name):
            raise CoreException(f"prune keeps its record in {self._parent}, which cannot be a member too")
        return ref

    def _scope_of(self, refs: list[Ref]) -> Scope:
        namespaces = {ref.namespace for ref in refs if ref.namespace and ref.namespace != self._parent.namespace}
        return Scope(frozenset(ref.resource.group_kind for ref in refs), frozenset(namespaces))

    def _read(self) -> tuple[Object | None, Scope]:
        with explained("Failed to read the prune record", self._parent):
            parent = self._api.get(self._parent)
        return parent, self._scope_in(parent) if parent else Scope()

    def _scope_in(self, parent: Object) -> Scope:
        annotations = dig(parent, "metadata", "annotations") or {}
        if annotations.get(_TOOLING) != TOOLING or dig(parent, "metadata", "labels", _ID) != self._id:
            owner = annotations.get(_TOOLING) or "no tool"
            raise CoreException(f"prune refuses {self._parent}: it is not a record of {TOOLING}, but one of {owner}")
        return Scope(*(frozenset(filter(None, annotations.get(key, "").split(","))) for key in (_KINDS, _NAMESPACES)))

    def _record(self, scope: Scope) -> Object:
        lists = {_KINDS: ",".join(sorted(scope.kinds)), _NAMESPACES: ",".join(sorted(scope.namespaces))}
        metadata = {"name": self._parent.name, "labels": {_ID: self._id}, "annotations": {_TOOLING: TOOLING, **lists}}
        return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}

    def _write(self, add: Scope, remove: Scope) -> bool:
        """Return whether the record has changed."""
        api, ref = self._api, self._parent

        def write(live: Object) -> Object:
            scope = (self._scope_in(live) | add) - remove
            return api.patch(ref, guarded(self._record(scope), live))

        parent, scope = self._read()
        if (scope | add) - remove == scope:
            return False
        if not api.dry_run:
            with explained("Failed to write the prune record", ref):
                create_or_update(
                    api,
                    ref,
                    parent,
                    lambda: Change(ref, "create", {}, api.create(ref, self._record(add))),
                    lambda live: update(api, ref, live, write, always_guarded=True),
                )
        return True

    def _leftovers(self, changes: list[Change]) -> Iterator[tuple[Ref, Object]]:
        applied = {dig(state, "metadata", "uid") for change in changes for state in (change.before, change.after)}
        for resource in self._resources():
            namespaces = [self._parent.namespace, *sorted(self._recorded.namespaces)] if resource.namespaced else [None]
            for namespace in namespaces:
                ref = Ref(resource, namespace, label_selector=f"{_PART_OF}={self._id}")
                with explained("Failed to look for objects to prune", ref):
                    found = self._api.read_all(ref)
                for live in found:
                    metadata = live["metadata"]
                    if not (metadata["uid"] in applied or metadata.get("deletionTimestamp") or _inherits_label(live)):
                        yield ref.of(live), live

    def _resources(self) -> Iterator[Resource]:
        """Yield each recorded kind that is still served, in the first version that has it."""
        discovery = self._api.discovery
        missing = set(self._recorded.kinds)
        with explained("Failed to discover the kinds to prune"):
            for served in discovery.group_versions() if missing else ():
                if served.name.rpartition("/")[0] in {kind.partition(".")[2] for kind in missing}:
                    for resource in served.resources or discovery.resources(served.name):
                        if resource.group_kind in missing and "list" in resource.verbs:
                            missing.remove(resource.group_kind)
                            yield resource

    def _delete(self, ref: Ref, live: Object) -> Object | None:
        uid = live["metadata"]["uid"]
        options = {"propagationPolicy": "Background", **self._options.delete_options}
        with explained("Failed to prune object", ref):
            try:
                return self._api.delete(ref, uid, {**options, "preconditions": {"uid": uid}})
            except ApiError as error:
                if error.status != 409:  # Otherwise another object has the name by now.
                    raise
                return None


def _inherits_label(live: Object) -> bool:
    """Controllers copy a member's labels to what they make for it, as from a Service to its Endpoints."""
    metadata = live["metadata"]
    setters = {
        entry.get("manager")
        for entry in metadata.get("managedFields") or []
        if dig(entry, "fieldsV1", "f:metadata", "f:labels", f"f:{_PART_OF}") is not None
    }
    controlled = any(owner.get("controller") for owner in metadata.get("ownerReferences") or [])
    return controlled or setters == {"kube-controller-manager"}
