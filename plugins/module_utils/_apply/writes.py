"""The ways to write a document: create, patch, replace and apply."""

from __future__ import annotations

from .._cluster.client import conflicts
from .._cluster.client.api import Api, resource_version
from .._cluster.client.change import Change
from .._cluster.client.conflicts import guarded
from .._cluster.client.errors import ApiError, RequestError
from .._cluster.client.ref import Ref
from .._cluster.client.request import JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH
from .._objects.keyed_lists import MissingKey
from .._objects.merging.ignore_fields import with_fields_of
from .._objects.merging.strategic_patch import as_merge_patch, merge_patch_is_harmful, would_fold_items
from .._runtime.data import Object, deep_merge
from .write_options import WriteOptions

_CONTENT_TYPES = {"strategic-merge": STRATEGIC_PATCH, "merge": MERGE_PATCH, "json": JSON_PATCH}


def create(api: Api, ref: Ref, document: Object, options: WriteOptions) -> Change:
    if options.server_side:
        created = options.server_side.send(api, ref, document)
    elif options.apply:
        from .._objects.merging.three_way import annotated

        created = api.create(ref, annotated(document))
    else:
        created = api.create(ref, document)
    return Change(ref, options.creation_method, {}, created)


def update(api: Api, ref: Ref, document: Object, live: Object, options: WriteOptions) -> Change:
    def write(live: Object) -> Object:
        guard = document if resource_version(document) else live
        if options.server_side:
            body = options.server_side.leaving_fields(api, ref, document, live, options.ignore_fields)
            return options.server_side.update(api, ref, body, live, guard)
        if options.apply:
            return _apply_client_side(api, ref, document, live, guard, options)
        # Left out, an ignored field would be removed by a replacement, or from a list that is replaced whole.
        body = with_fields_of(live, document, options.ignore_fields)
        if options.force:
            return api.replace(ref, guarded(body, guard))
        if options.merge_types[:1] in ((), ("strategic-merge",)) and would_fold_items(body, live):
            return api.patch(ref, guarded(as_merge_patch(body, live), guard))
        if options.merge_types:
            return _patch_as_given(api, ref, guarded(body, guard), options.merge_types)
        return _patch(api, ref, guarded(body, guard), live, options)

    # A resource version of the user's own is a precondition, whose conflict stands.
    if resource_version(document):
        return Change(ref, options.update_method, live, write(live))
    if _depends_on_live(document, live, options):
        return conflicts.update(api, ref, live, write, options.update_method)
    return conflicts.update_with_own_diff(api, ref, live, write, options.update_method)


def _depends_on_live(document: Object, live: Object, options: WriteOptions) -> bool:
    if options.ignore_fields:
        return True
    if options.apply:
        return not options.server_side
    # A custom resource takes no replacement without its resource version.
    return options.force or would_fold_items(document, live)


def _apply_client_side(
    api: Api, ref: Ref, document: Object, live: Object, guard: Object, options: WriteOptions
) -> Object:
    from .._objects.merging.three_way import apply_patch, last_applied

    try:
        patch = apply_patch(document, live, options.ignore_fields)
    except MissingKey as error:
        raise RequestError(f"Could not apply strategic merge to {ref.resource.kind}/{ref.name}: {error}") from None
    if not patch:
        return live
    try:
        return api.patch(ref, guarded(patch, guard))
    except ApiError as error:
        # Without a record, a port whose number has changed looks like another writer's, and its name appears twice.
        if error.status != 422 or last_applied(live).get("spec"):
            raise
        replacing = deep_merge(patch, with_fields_of(live, document, options.ignore_fields))
        if merge_patch_is_harmful(replacing, live, containers_are_partial=False):
            raise
        return _patch_replacing_lists(api, ref, guarded(replacing, guard), error)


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


def _patch(api: Api, ref: Ref, body: Object, live: Object, options: WriteOptions) -> Object:
    """Send a strategic merge patch, and a JSON merge patch if the kind has none or the server finds it invalid."""
    try:
        return api.patch(ref, body, STRATEGIC_PATCH)
    except ApiError as error:
        if error.status == 415:
            return api.patch(ref, body, MERGE_PATCH)
        if error.status != 422 or merge_patch_is_harmful(body, live, options.must_exist):
            raise
        return _patch_replacing_lists(api, ref, body, error)


def _patch_replacing_lists(api: Api, ref: Ref, body: Object, invalid: ApiError) -> Object:
    """Follow a patch that merged lists and was `invalid`. If this one is refused too, the first refusal stands."""
    try:
        patched = api.patch(ref, body, MERGE_PATCH)
    except ApiError as error:
        if error.status in (400, 415, 422):
            raise invalid from None
        raise
    api.warn(f"{ref} was patched by JSON merge, which replaces whole lists, because of: {invalid}")
    return patched
