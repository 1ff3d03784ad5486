"""The `recreate` option. When in doubt, it deletes nothing."""

from __future__ import annotations

from dataclasses import replace

from .._cluster.client import conflicts
from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.errors import ApiError, RefusedByPolicy, explained
from .._cluster.client.ref import ALL_NAMESPACES, Ref
from .._cluster.waiting.wait import WaitFailed
from .._objects.merging.ignore_fields import with_fields_of
from .._objects.ordering import CRD
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .prune import surroundings
from .write_options import WriteOptions
from .writes import create, new_object

# Only a cause's message tells an immutable field from an ordinary mistake.
_IMMUTABLE = (
    "is immutable",
    "may not change once set",
    "updates to statefulset spec for fields other than",
    "cannot change roleRef",
    "pod updates may not change fields",
    "self == oldSelf",
)
_DATA_AT_STAKE = {
    "Namespace": "everything in it would be deleted with it",
    f"{CRD}.apiextensions.k8s.io": "all objects of its kind would be deleted with it",
    "PersistentVolume": "its data could be deleted with it",
    "PersistentVolumeClaim": "its data could be deleted with it",
}


def immutable_causes(error: ApiError) -> list[Object]:
    return [cause for cause in error.causes if any(phrase in str(cause.get("message")) for phrase in _IMMUTABLE)]


def is_about_immutable_fields(error: ApiError) -> bool:
    return error.status == 422 and bool(error.causes) and immutable_causes(error) == error.causes


def recreate(api: Api, ref: Ref, document: Object, live: Object, options: WriteOptions) -> Change:
    """Delete the live object and create the document in its place, with the live values of the ignored fields."""
    uid = live["metadata"]["uid"]

    def delete(current: Object) -> Object:
        if current["metadata"]["uid"] != uid:
            raise RefusedByPolicy("another writer has just created it anew. Run the task again")
        successor = new_object(document, options, current)
        if data := _data_at_stake(api, ref, current, options):
            kind = ref.resource.kind
            raise RefusedByPolicy(f"an immutable field differs, but recreate never deletes a {kind} here: {data}")
        _rehearse(api, ref, successor)
        _refuse_taken_address(api, ref, successor, current)
        preconditions = {"uid": uid}
        if options.ignore_fields:
            preconditions["resourceVersion"] = current["metadata"]["resourceVersion"]
        api.delete(
            ref, uid, {"propagationPolicy": "Foreground", **options.delete_options, "preconditions": preconditions}
        )
        return current

    with explained("Failed to recreate object, and nothing was deleted", ref):
        deleted = conflicts.update(api, ref, live, delete).after
    if api.dry_run:
        return Change(ref, "recreate", deleted, with_fields_of(deleted, document, options.ignore_fields))
    with explained("Failed to recreate object after deleting it", ref, changed=True):
        try:
            options.wait.until_gone(api, ref, uid=uid)
        except WaitFailed as error:
            message = f"Failed to recreate object: it was deleted, but {error.observed.why}. Run the task again"
            if options.ignore_fields:
                message += " before it is gone, because only it has the values of the ignored fields"
            raise CoreException(f"{message} [{ref}]", changed=True) from error
        return Change(ref, "recreate", deleted, create(api, ref, document, options, deleted).after)


def _data_at_stake(api: Api, ref: Ref, live: Object, options: WriteOptions) -> str | None:
    """Say which data the deletion may take along, also through what the object owns at any depth."""
    if dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
        return "its retention policy would delete its claims with it"
    if ref.resource.group_kind in _DATA_AT_STAKE:
        return _DATA_AT_STAKE[ref.resource.group_kind]
    if options.delete_options.get("propagationPolicy") == "Orphan":
        return None
    return surroundings.owned_data(api, ref, live)


def _rehearse(api: Api, ref: Ref, document: Object) -> None:
    """While the old object exists, the server refuses a valid successor with 409, and only after checking it."""
    try:
        replace(api, dry_run=True).create(ref, document)
    except ApiError as error:
        if error.status != 409:
            raise


def _refuse_taken_address(api: Api, ref: Ref, document: Object, live: Object) -> None:
    """A dry run does not notice that another Service has the address."""

    def addresses(service: Object) -> set[object]:
        return {dig(service, "spec", "clusterIP"), *(dig(service, "spec", "clusterIPs") or ())} - {None, "", "None"}

    wanted = addresses(document) - addresses(live) if ref.resource.group_kind == "Service" else set()
    for other in api.items(Ref(ref.resource, ALL_NAMESPACES)) if wanted else ():
        if wanted & addresses(other):
            raise RefusedByPolicy(f"its clusterIP belongs to {ref.of(other)}")
