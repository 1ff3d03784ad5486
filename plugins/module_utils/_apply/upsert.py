"""`state: present` and `state: patched`: creates or updates one object, whatever other writers do meanwhile."""

from __future__ import annotations

from collections.abc import Callable
from typing import Optional

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.conflicts import create_or_update
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import Ref
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from . import writes
from .advice import is_about_immutable_fields, with_advice
from .write_options import WriteOptions

Read = Callable[[Api, Ref], Optional[Object]]


def upsert(api: Api, ref: Ref, document: Object, options: WriteOptions, read: Read = Api.get) -> Change | None:
    """Return None for a missing object that `state: patched` leaves missing."""
    if ref.subresource:
        return _write_subresource(api, ref, document, options)
    if options.apply and not ref.name:
        kind = f"{ref.resource.api_version}.{ref.resource.kind}"
        raise CoreException(f"Failed to apply object: name is required to apply {kind}")
    try:
        with explained("Failed to retrieve requested object", ref):
            live = read(api, ref) if ref.name else None
    except ApiError as error:
        if error.status == 403 and ref.resource.kind in ("Project", "ProjectRequest") and not options.must_exist:
            return _request_project(api, ref, document)
        raise
    if options.must_exist:
        return _patch_if_present(api, ref, document, live, options)
    if dig(live, "metadata", "deletionTimestamp"):
        _report_pending_deletion(api, ref, options)
    creating = live is None

    def create() -> Change:
        nonlocal creating
        creating = True
        return _create(api, ref, document, options)

    def update(current: Object) -> Change:
        nonlocal creating, live
        creating, live = False, current
        if options.create_only:
            return Change(ref, options.creation_method, current, current)
        return _update(api, ref, document, current, options)

    try:
        return create_or_update(api, ref, live, create, update)
    except ApiError as error:
        if creating and error.is_conflict and ref.name:
            api.warn(
                f"{ref.name} was not found, but creating it returned a 409 Conflict error. "
                "It may be in the middle of being created or deleted."
            )
            return Change(ref, "create", {}, {})
        if creating or live is None or not (options.recreate and is_about_immutable_fields(error)):
            raise
    from .recreate import recreate

    return recreate(api, ref, document, live, options)


def _write_subresource(api: Api, ref: Ref, document: Object, options: WriteOptions) -> Change | None:
    from .._cluster.client.subresources import request_token, require_subresource, subresource_body

    require_subresource(ref.resource, ref.subresource or "")
    if not ref.name:
        raise CoreException(f"subresource needs the name of the {ref.resource.kind}")
    if ref.subresource == "token":
        return Change(ref, "create", {}, request_token(api, ref, document))
    with explained("Failed to retrieve requested object", ref):
        live = api.get(ref) if options.must_exist else api.read(ref)
    if live is None:
        warn_of_missing(api, document)
        return None
    return _update(api, ref, subresource_body(ref, document), live, options)


def warn_of_missing(api: Api, document: Object) -> None:
    api.warn(
        f"resource 'kind={document['kind']},name={dig(document, 'metadata', 'name')}' was not found "
        "but will not be created as 'state' parameter has been set to 'patched'"
    )


def _patch_if_present(
    api: Api, ref: Ref, document: Object, live: Object | None, options: WriteOptions
) -> Change | None:
    try:
        if live is not None:
            return _update(api, ref, document, live, options)
    except ApiError as error:
        if error.status != 404:
            raise
    warn_of_missing(api, document)
    return None


def _report_pending_deletion(api: Api, ref: Ref, options: WriteOptions) -> None:
    message = f"{ref} is being deleted, and will be gone when its finalizers have run. To get a new one, first wait "
    message += "for that with state: absent and wait: true."
    if options.wait.goal.strict:
        raise CoreException(message)
    api.warn(f"{message} Set wait_strict to have this fail the task.")


def _create(api: Api, ref: Ref, document: Object, options: WriteOptions) -> Change:
    with explained(f"Failed to {options.creation_method} object", ref), with_advice(ref, options):
        return writes.create(api, ref, document, options)


def _update(api: Api, ref: Ref, document: Object, live: Object, options: WriteOptions) -> Change:
    verb = "patch" if options.update_method == "update" else options.update_method
    with explained(f"Failed to {verb} object", ref), with_advice(ref, options):
        return writes.update(api, ref, document, live, options)


def _request_project(api: Api, ref: Ref, document: Object) -> Change:
    """On OpenShift, a user who may not read a project may still ask for it."""
    requests = api.discovery.find("ProjectRequest", ref.resource.api_version)
    with explained("Failed to create object", ref):
        return Change(ref, "create", {}, api.create(Ref(requests), {**document, "kind": requests.kind}))
