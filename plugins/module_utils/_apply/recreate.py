"""The `recreate` option. When in doubt, it deletes nothing."""

from __future__ import annotations

from dataclasses import replace

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.errors import ApiError, RefusedByPolicy, explained
from .._cluster.client.ref import ALL_NAMESPACES, Ref
from .._cluster.waiting.wait import WaitFailed
from .._objects.ordering import data_at_stake
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .write_options import WriteOptions
from .writes import create


def recreate(api: Api, ref: Ref, document: Object, live: Object, options: WriteOptions) -> Change:
    """Delete the live object and create the document in its place."""
    metadata = {key: value for key, value in document["metadata"].items() if key not in ("resourceVersion", "uid")}
    document = {**document, "metadata": metadata}
    with explained("Failed to recreate object, and nothing was deleted", ref):
        _refuse_to_lose_data(ref, live)
        _rehearse(api, ref, document)
        _refuse_taken_address(api, ref, document, live)
        uid = live["metadata"]["uid"]
        api.delete(
            ref, uid, {"propagationPolicy": "Foreground", **options.delete_options, "preconditions": {"uid": uid}}
        )
    if api.dry_run:
        return Change(ref, "recreate", live, document)
    with explained("Failed to recreate object after deleting it", ref, changed=True):
        try:
            options.wait.until_gone(api, ref, uid=uid)
        except WaitFailed as error:
            message = f"Failed to recreate object: it was deleted, but {error.observed.why}. Run the task again [{ref}]"
            raise CoreException(message, changed=True) from error
        return Change(ref, "recreate", live, create(api, ref, document, options).after)


def _refuse_to_lose_data(ref: Ref, live: Object) -> None:
    if data := data_at_stake(ref.resource.group_kind, live):
        raise RefusedByPolicy(
            f"an immutable field differs, but recreate never deletes a {ref.resource.kind} here: {data}"
        )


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
