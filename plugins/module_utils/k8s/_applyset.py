"""The `prune` option. The record is a kubectl ApplySet; docs/applying.md gives its format."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._data import Object, deep_merge, dig
from .._errors import CoreException
from ._api import Api, guarded
from ._discovery import KindNotFound, Resource
from ._failures import ApiError, explained
from ._ordering import HOLD_DATA, rank
from ._outcome import Outcome
from ._ref import SECRETS, Ref
from ._wait import complaint
from ._watching import look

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
    def __init__(self, api: Api, option: Mapping[str, Any], members: list[Outcome], pruning: Outcome) -> None:
        """Check everything that can be checked before a write, and label the members."""
        self._api, self._members, self._pruning = api, members, pruning
        self._parent = Ref(SECRETS, api.namespace(option.get("namespace")), option["name"])
        digest = hashlib.sha256(f"{self._parent.name}.{self._parent.namespace}.Secret.".encode()).digest()
        self._id = f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"
        self.pruned: list[Object] = []
        refs = [self._member_ref(member.definition) for member in members]
        self._wanted = self._scope_of(refs)
        self._recorded = self._read()[1]
        for member in members:
            member.definition = deep_merge(member.definition, {"metadata": {"labels": {_PART_OF: self._id}}})

    def widen(self) -> None:
        """Record where the members will be before writing them, so that an interruption orphans nothing."""
        self._write(add=self._wanted, remove=Scope())

    def prune(self) -> None:
        """Delete what is labelled but was not applied, and only then narrow the record."""
        if any(member.error or not member.after for member in self._members):
            self._pruning.warn("Nothing was pruned, because a document has failed.")
            return
        for member in self._members:
            if dig(member.before, "metadata", "labels", _PART_OF) not in (None, self._id):
                member.warn(f"{member} belonged to another prune set, and now belongs to {self._parent.name}.")
        leftovers = sorted(self._leftovers(), key=lambda pair: -rank(pair[1]))
        kept = [ref for ref, live in leftovers if ref.resource.group_kind in HOLD_DATA]
        for ref in kept:
            self._pruning.warn(
                f"{ref} has left the set, but is never pruned. Delete it, or remove its label {_PART_OF}."
            )
        doomed = [(ref, live) for ref, live in leftovers if ref not in kept]
        for ref, live in doomed:
            self._delete(ref, live)
        self._write(add=Scope(), remove=self._recorded - self._wanted - self._scope_of(kept))
        for ref, live in doomed:
            self._await(ref, live)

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

    def _write(self, add: Scope, remove: Scope) -> None:
        def write(live: Object) -> Object:
            scope = (self._scope_in(live) | add) - remove
            return self._api.patch(self._parent, guarded(self._record(scope), live))

        parent, scope = self._read()
        if (scope | add) - remove == scope:
            return
        if not self._api.dry_run:
            with explained("Failed to write the prune record", self._parent):
                self._api.create_or_update(self._parent, parent, self._record(add), write)
        self._pruning.entry["changed"] = True

    def _leftovers(self) -> Iterator[tuple[Ref, Object]]:
        applied = {dig(state, "metadata", "uid") for member in self._members for state in (member.before, member.after)}
        for resource in self._resources():
            namespaces = [self._parent.namespace, *sorted(self._recorded.namespaces)] if resource.namespaced else [None]
            for namespace in namespaces:
                ref = Ref(resource, namespace, label_selector=f"{_PART_OF}={self._id}")
                with explained("Failed to look for objects to prune", ref):
                    found = look(self._api, ref)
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

    def _delete(self, ref: Ref, live: Object) -> None:
        uid = live["metadata"]["uid"]
        options = {"propagationPolicy": "Background", **self._pruning.options.delete_options}
        with explained("Failed to prune object", ref):
            try:
                deleted = self._api.delete(ref, uid, {**options, "preconditions": {"uid": uid}})
            except ApiError as error:
                if error.status != 409:  # Otherwise another object has the name by now.
                    raise
                return
        if deleted is not None:
            self._pruning.record_deletion(ref, live)
            where = {"namespace": ref.namespace} if ref.namespace else {}
            self.pruned.append({"apiVersion": live["apiVersion"], "kind": live["kind"], "name": ref.name, **where})

    def _await(self, ref: Ref, live: Object) -> None:
        wait = self._pruning.options.wait
        if wait and not self._api.dry_run:
            observed = wait.until_gone(self._api, ref, live["metadata"]["uid"])
            if not observed.verdict.ready:
                raise CoreException(
                    complaint(self._api, ref, observed, f"Timed out waiting for the pruned {ref} to go")
                )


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
