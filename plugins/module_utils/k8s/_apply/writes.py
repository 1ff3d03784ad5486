"""The ways to write a document: create, patch, replace and apply."""

from __future__ import annotations

from collections.abc import Callable

from ..._data import Object
from .._client import conflicts
from .._client.api import Api, resource_version
from .._client.change import Change
from .._client.conflicts import guarded
from .._client.errors import ApiError, RequestError
from .._client.ref import Ref
from .._client.request import APPLY_PATCH, JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH
from .._merging.three_way import annotated, apply_patch, merge_patch_is_harmful
from .._objects.keyed_lists import MissingKey
from .options import TaskOptions

_CONTENT_TYPES = {"strategic-merge": STRATEGIC_PATCH, "merge": MERGE_PATCH, "json": JSON_PATCH}


def create(api: Api, ref: Ref, document: Object, options: TaskOptions) -> Change:
    if options.server_side:
        created = api.patch(ref, document, APPLY_PATCH, **options.server_side)
    else:
        created = api.create(ref, annotated(document) if options.apply else document)
    return Change(ref, options.creation_method, {}, created)


def update(api: Api, ref: Ref, document: Object, live: Object, options: TaskOptions) -> Change:
    def write(live: Object) -> Object:
        guard = document if resource_version(document) else live
        if options.server_side:
            return api.patch(ref, guarded(document, guard), APPLY_PATCH, **options.server_side)
        if options.apply:
            patch = _client_side_patch(ref, document, live)
            return api.patch(ref, guarded(patch, guard)) if patch else live
        if options.force:
            return api.replace(ref, guarded(document, guard))
        if options.merge_types:
            return _patch_as_given(api, ref, guarded(document, guard), options.merge_types)
        return _patch(api, ref, guarded(document, guard), live, options)

    # A resource version of the user's own is a precondition, whose conflict stands.
    if resource_version(document):
        return Change(ref, options.update_method, live, write(live))
    retry: Callable[..., Change] = conflicts.update_with_own_diff
    # A replacement needs the version too, because custom resources take none without it.
    if (options.apply and not options.server_side) or options.update_method == "replace":
        retry = conflicts.update
    return retry(api, ref, live, write, options.update_method)


def _client_side_patch(ref: Ref, document: Object, live: Object) -> Object:
    try:
        return apply_patch(document, live)
    except MissingKey as error:
        raise RequestError(f"Could not apply strategic merge to {ref.resource.kind}/{ref.name}: {error}") from None


def _patch_as_given(api: Api, ref: Ref, body: Object, merge_types: tuple[str, ...]) -> Object:
    refusals: list[ApiError] = []
    for merge_type in merge_types:
        try:
            return api.patch(ref, body, _CONTENT_TYPES[merge_type])
        except ApiError as error:
            if error.status not in (400, 415, 422):
                raise
            refusals.append(error)
    # That a patch type is not supported says least about the document.
    raise next((refusal for refusal in refusals if refusal.status != 415), refusals[0])


def _patch(api: Api, ref: Ref, body: Object, live: Object, options: TaskOptions) -> Object:
    """Send a strategic merge patch, and a JSON merge patch if the kind has none or the server finds it invalid."""
    try:
        return api.patch(ref, body, STRATEGIC_PATCH)
    except ApiError as error:
        if error.status == 415:
            return api.patch(ref, body, MERGE_PATCH)
        if error.status != 422 or merge_patch_is_harmful(body, live, options.state == "patched"):
            raise
        invalid = error
    try:
        patched = api.patch(ref, body, MERGE_PATCH)
    except ApiError as error:
        if error.status in (400, 415, 422):
            raise invalid from None
        raise
    api.warn(f"{ref} was patched by JSON merge, which replaces whole lists, because of: {invalid}")
    return patched
