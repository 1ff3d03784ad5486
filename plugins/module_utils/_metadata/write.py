"""Writes labels, annotations and finalizers to one object."""

from __future__ import annotations

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.conflicts import guarded, update
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import Ref
from .._runtime.data import Object
from .edit import Edit, is_being_deleted


def finalizers_held_back(ref: Ref, live: Object, edit: Edit) -> list[str]:
    """Return the named finalizers that stay, because the object is not being deleted."""
    if is_being_deleted(live):
        return []
    in_spec = edit.named_finalizers(live, "spec") if _is_namespace(ref) else []
    return [*edit.named_finalizers(live, "metadata"), *in_spec]


def write_metadata(api: Api, ref: Ref, live: Object, edit: Edit) -> Change | None:
    """Return None if the object has gone since it was read. Nothing is sent to an object that is already right."""

    def write(current: Object) -> Object:
        if patch := edit.metadata_patch(current):
            current = api.patch(ref, guarded({"metadata": patch}, current))
        # A Namespace has further finalizers in its spec, which only this subresource can change.
        if _is_namespace(ref) and is_being_deleted(current) and edit.named_finalizers(current, "spec"):
            spec = {**current["spec"], "finalizers": edit.other_finalizers(current, "spec")}
            current = api.replace(ref.sub("finalize"), {**current, "spec": spec})
        return current

    with explained("Failed to patch object", ref):
        try:
            # The list of finalizers is sent whole. Without a guard, it could bring back one that was just removed.
            return update(api, ref, live, write, always_guarded=bool(edit.finalizers_to_remove))
        except ApiError as error:
            if error.status != 404:
                raise
            if error.resent and edit.finalizers_to_remove:
                # The answer to our first attempt was lost, and that attempt has let the deletion finish.
                return Change(ref, "update", live, {**live, "metadata": {**live["metadata"], "finalizers": []}})
            return None


def editable_part(ref: Ref, live: Object) -> Object:
    """Return the object's identity and the fields that k8s_metadata can change."""
    fields = ("name", "namespace", "labels", "annotations", "finalizers")
    metadata = {field: live["metadata"][field] for field in fields if live["metadata"].get(field)}
    part = {"apiVersion": ref.resource.api_version, "kind": ref.resource.kind, "metadata": metadata}
    if _is_namespace(ref):
        part["spec"] = live.get("spec") or {}
    return part


def _is_namespace(ref: Ref) -> bool:
    return ref.resource.group_kind == "Namespace"
