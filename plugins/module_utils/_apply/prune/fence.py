"""Voids the requests that an unfinished run may still have under way.

Each of them is guarded by a resource version, so it is enough to give every member a new one. An entry in managedFields
does that without a change that a controller would act on.
"""

from __future__ import annotations

from ..._cluster.client.api import Api
from ..._cluster.client.conflicts import guarded, update
from ..._cluster.client.errors import ApiError, explained
from ..._cluster.client.ref import Ref
from ..._objects.groups import is_custom
from ..._runtime.data import Object, dig
from .kinds import ServedKinds
from .ownership import owner_of
from .record import Member
from .store import RecordStore

# The server drops an entry that owns nothing. No object has this annotation.
_OWNED: Object = {"f:metadata": {"f:annotations": {"f:kubernetes.core/fence": {}}}}


def fence_members(api: Api, store: RecordStore, kinds: ServedKinds) -> None:
    for member in store.record.members:
        try:
            ref = kinds.address(member)
            if ref and ref.name:
                with explained("Failed to take over from an unfinished run", ref):
                    _fence(api, store, ref)
        except ApiError as error:
            if not _stops_every_write(error, member):
                raise


def _stops_every_write(error: ApiError, member: Member) -> bool:
    """Such an error must not block the set: this run may be the one that repairs the webhook or the API."""
    is_extension_down = "webhook" in error.message or (error.status == 503 and is_custom(f"{member.group}/v1"))
    return is_extension_down or error.status in (400, 403, 404, 405, 422)


def _fence(api: Api, store: RecordStore, ref: Ref) -> None:
    def write(live: Object) -> Object:
        entries = dig(live, "metadata", "managedFields") or []
        is_anothers = owner_of(live) not in (None, store.set_id)
        if is_anothers or any(entry.get("manager") == store.run_name for entry in entries):
            return live
        fence = {
            "manager": store.run_name,
            "operation": "Update",
            "apiVersion": ref.resource.api_version,
            "fieldsType": "FieldsV1",
            "fieldsV1": _OWNED,
        }
        others = [entry for entry in entries if entry.get("fieldsV1") != _OWNED]
        return api.patch(ref, guarded({"metadata": {"managedFields": [*others, fence]}}, live))

    update(api, ref, api.read(ref), write)
