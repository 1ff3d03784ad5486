"""Server-side apply of an existing object, which first takes over the fields of an earlier client-side apply."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from .._cluster.client.api import Api
from .._cluster.client.conflicts import guarded
from .._cluster.client.errors import ApiError
from .._cluster.client.ref import Ref
from .._cluster.client.request import APPLY_PATCH
from .._objects.fieldpath import FieldPath
from .._objects.hidden_fields import hide_fields
from .._objects.merging.ignore_fields import with_fields_of, without_fields_of
from .._objects.merging.ownership import continues_client_side_apply, handed_over, is_client_side_manager
from .._objects.merging.three_way import annotated, last_applied, three_way_merge
from .._runtime.data import Object
from .._runtime.masking.secret_objects import LAST_APPLIED

_CONFLICTING_MANAGER = re.compile(r'conflict with "([^"]*)"')


def apply_server_side(api: Api, ref: Ref, document: Object, live: Object, guard: Object, query: Object) -> Object:
    manager = query["fieldManager"]
    takes_over = not ref.subresource and continues_client_side_apply(document, live, manager)
    if not (takes_over and _is_whole_object(api, ref, document)):
        return api.patch(ref, guarded(document, guard), APPLY_PATCH, **query)
    # First a dry run, so that a refusal leaves the ownership as it was.
    predicted = _rehearse(api, ref, document, query)
    if api.dry_run:
        # The dry run has removed nothing, because the fields were not handed over.
        removed = three_way_merge(last_applied(live), annotated(document), predicted)
        shown: Object = hide_fields(removed, [f"metadata.annotations[{LAST_APPLIED}]", "stringData"])
        return shown
    api.patch(ref, guarded({"metadata": {"managedFields": handed_over(document, live, manager)}}, guard))
    metadata = {key: value for key, value in document["metadata"].items() if key != "resourceVersion"}
    return api.patch(ref, {**document, "metadata": metadata}, APPLY_PATCH, **query)


def leaving_fields(
    api: Api, ref: Ref, document: Object, live: Object, query: Object, ignored: Sequence[FieldPath]
) -> Object:
    """Return the document to apply. It has an ignored field's live value only if the apply would otherwise remove it.

    Sending the value makes us one of its owners, with whom the field's real owner would later conflict.
    """
    if not ignored:
        return document
    without = without_fields_of(live, document, ignored)
    try:
        predicted = api.silent_dry_run().patch(ref, without, APPLY_PATCH, **{**query, "force": True})
    except ApiError:  # One of the fields may be required.
        return with_fields_of(live, document, ignored)
    lost = [path for path in ignored if with_fields_of(live, predicted, [path]) != predicted]
    return with_fields_of(live, without, lost)


def _is_whole_object(api: Api, ref: Ref, document: Object) -> bool:
    """A fragment must not take all fields over: the apply would remove those that it lacks."""
    try:
        api.silent_dry_run().create(ref, document)
    except ApiError as error:
        # A Service is refused only because it holds its node ports itself.
        return error.status != 422 or all("already allocated" in str(cause.get("message")) for cause in error.causes)
    return True


def _rehearse(api: Api, ref: Ref, document: Object, query: Object) -> Object:
    dry = replace(api, dry_run=True)
    try:
        return dry.patch(ref, document, APPLY_PATCH, **query)
    except ApiError as error:
        managers = [name for cause in error.causes for name in _CONFLICTING_MANAGER.findall(str(cause.get("message")))]
        if error.status != 409 or not managers or not all(map(is_client_side_manager, managers)):
            raise
    return dry.patch(ref, document, APPLY_PATCH, **{**query, "force": True})
