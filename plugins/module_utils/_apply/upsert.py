"""`state: present` and `state: patched`: creates or updates one object, whatever other writers do meanwhile."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from .._cluster.client import subresources
from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.conflicts import create_or_update
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import Ref
from .._cluster.waiting.wait import Wait
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from . import recreate, writes
from .ahead import early_trial
from .write_options import WriteOptions

_READ_FAILED = "Failed to retrieve requested object"


def upsert(api: Api, ref: Ref, document: Object, options: WriteOptions, live: Object | None = None) -> Change | None:
    """`live` is the object, if it has been read already. Return None if `state: patched` finds none."""
    if ref.subresource:
        return _write_subresource(api, ref, document, options)
    if options.apply and not ref.name:
        kind = f"{ref.resource.api_version}.{ref.resource.kind}"
        raise CoreException(f"Failed to apply object: name is required to apply {kind}")
    try:
        with explained(_READ_FAILED, ref):
            if not ref.name:
                live = None
            elif options.expects_no_change and early_trial.is_possible(ref, options):
                live, api = early_trial.read_and_try(api, ref, document, options)
            else:
                live = live or api.get(ref)
    except ApiError as error:
        if error.status == 403 and ref.resource.kind in ("Project", "ProjectRequest") and not options.must_exist:
            return _request_project(api, ref, document)
        raise
    if options.must_exist:
        return _update_if_present(api, ref, document, live, options)
    if live is None and ref.resource.kind == "ProjectRequest":
        return _request_project(api, ref, document)
    return _make_present(api, ref, document, live, options)


def outlasting_deletion(
    api: Api, live: Object | None, write: Callable[[Object | None], Change], predicted: Change, wait: Wait
) -> Change:
    """Call `write(live)`. If the object is being deleted, wait until it is gone, and call `write(None)`.

    Check mode does not wait, and returns `predicted`.
    """
    ref = predicted.ref
    if not _is_being_deleted(live):
        change = write(live)
        if not _is_being_deleted(change.after):
            return change
        live = change.after
    if api.dry_run:
        return predicted
    timed_out = f"{ref} is being deleted, and cannot be created again before it is gone. wait_timeout has passed"
    wait.until_gone(api, ref, timed_out, uid=dig(live, "metadata", "uid"))
    change = write(None)
    if _is_being_deleted(change.after):
        raise CoreException(f"{ref} was deleted and created again by someone else, and is being deleted once more")
    return change


def warn_of_missing(api: Api, document: Object) -> None:
    api.warn(
        f"resource 'kind={document['kind']},name={dig(document, 'metadata', 'name')}' was not found "
        "but will not be created as 'state' parameter has been set to 'patched'"
    )


def _is_being_deleted(live: Object | None) -> bool:
    return bool(dig(live, "metadata", "deletionTimestamp"))


def _make_present(api: Api, ref: Ref, document: Object, live: Object | None, options: WriteOptions) -> Change:
    # An earlier run of recreate may have timed out after its deletion.
    predecessor = live if options.recreate and _is_being_deleted(live) else None

    def create() -> Change:
        with explained(f"Failed to {options.creation_method} object", ref), _with_advice(ref, options):
            return writes.create(api, ref, document, options, predecessor)

    def update(current: Object) -> Change:
        if options.create_only:
            return Change(ref, options.creation_method, current, current)
        try:
            return _update(api, ref, document, current, options)
        except ApiError as error:
            if not (options.recreate and recreate.is_about_immutable_fields(error)):
                raise
        return recreate.recreate(api, ref, document, current, options)

    def write(current: Object | None) -> Change:
        return create_or_update(api, ref, current, create, update)

    # Waiting would hold up the very edit that lets the deletion finish.
    if "finalizers" in document["metadata"] and not options.create_only:
        change = write(live)
        if _is_being_deleted(change.after) and dig(change.after, "metadata", "finalizers"):
            api.warn(f"{ref} is being deleted. It was edited, and not created again, because it sets finalizers.")
        return change
    return outlasting_deletion(api, live, write, Change(ref, options.creation_method, {}, document), options.wait)


def _write_subresource(api: Api, ref: Ref, document: Object, options: WriteOptions) -> Change | None:
    subresources.require_subresource(ref.resource, ref.subresource or "")
    if not ref.name:
        raise CoreException(f"subresource needs the name of the {ref.resource.kind}")
    if ref.subresource == "token":
        return Change(ref, "create", {}, subresources.request_token(api, ref, document))
    with explained(_READ_FAILED, ref):
        live = api.get(ref) if options.must_exist else api.read(ref)
    if live is None:
        warn_of_missing(api, document)
        return None
    return _update(api, ref, subresources.subresource_body(ref, document), live, options)


def _update_if_present(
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


def _update(api: Api, ref: Ref, document: Object, live: Object, options: WriteOptions) -> Change:
    verb = "patch" if options.update_method == "update" else options.update_method
    with explained(f"Failed to {verb} object", ref), _with_advice(ref, options):
        return writes.update(api, ref, document, live, options)


def _request_project(api: Api, ref: Ref, document: Object) -> Change:
    """On OpenShift, a user who may not read a project may still ask for it. One that exists is left as it is."""
    requests = api.discovery.find("ProjectRequest", ref.resource.api_version)
    try:
        with explained("Failed to create object", ref):
            return Change(ref, "create", {}, api.create(Ref(requests), {**document, "kind": requests.kind}))
    except ApiError as error:
        if not error.is_conflict:
            raise
    return Change(ref, "create", {}, {})


@contextlib.contextmanager
def _with_advice(ref: Ref, options: WriteOptions) -> Iterator[None]:
    """Put the cause of an invalid write first, with the option that gets past it."""
    try:
        yield
    except ApiError as error:
        if error.status == 422 and (advice := _advice(error, ref, options)):
            error.reword(f"{advice} The server says: {error}")
        raise


def _advice(error: ApiError, ref: Ref, options: WriteOptions) -> str | None:
    if fields := list(dict.fromkeys(str(cause.get("field")) for cause in recreate.immutable_causes(error))):
        cause = f"{', '.join(fields)}: field is immutable."
        if options.recreate or options.must_exist or ref.subresource:
            return cause
        return f"{cause} Set recreate: true to delete the object and create it anew."
    too_long = any(
        cause.get("reason") == "FieldValueTooLong" and cause.get("field") == "metadata.annotations"
        for cause in error.causes
    )
    if too_long and options.apply and not options.server_side:
        return "The document is too large for the last-applied annotation. Set server_side_apply, which needs none."
    return None
