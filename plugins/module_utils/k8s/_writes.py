"""The ways to write a document: create, patch, replace and apply."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from .._data import Object
from ._api import Api, guarded, resource_version
from ._failures import ApiError, RequestError
from ._keyed_lists import MissingKey
from ._merge import annotated, apply_patch, merge_patch_is_harmful
from ._options import TaskOptions
from ._ref import Ref
from ._request import APPLY_PATCH, JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH

_CONTENT_TYPES = {"strategic-merge": STRATEGIC_PATCH, "merge": MERGE_PATCH, "json": JSON_PATCH}
_GUARDED_ATTEMPTS = 3


def create(api: Api, ref: Ref, document: Object, options: TaskOptions) -> Object:
    if options.server_side:
        return api.patch(ref, document, APPLY_PATCH, **options.server_side)
    return api.create(ref, annotated(document) if options.apply else document)


def update(api: Api, ref: Ref, document: Object, live: Object, options: TaskOptions) -> tuple[Object, Object]:
    """Return the object before and after the write."""
    if options.apply and not options.server_side:
        return apply(api, ref, document, live)
    if options.server_side:
        query = options.server_side
        return exactly(api, ref, document, live, lambda body, live: api.patch(ref, body, APPLY_PATCH, **query))
    if options.force:
        return _retried(api, ref, document, live, lambda live: api.replace(ref, _guarded(document, live, document)))
    return exactly(api, ref, document, live, lambda body, live: _patch(api, ref, body, live, options))


def apply(api: Api, ref: Ref, document: Object, live: Object) -> tuple[Object, Object]:
    def write(live: Object) -> Object:
        try:
            patch = apply_patch(document, live)
        except MissingKey as error:
            raise RequestError(f"Could not apply strategic merge to {ref.resource.kind}/{ref.name}: {error}") from None
        return api.patch(ref, _guarded(patch, live, document)) if patch else live

    return _retried(api, ref, document, live, write)


def exactly(
    api: Api, ref: Ref, body: Object, live: Object, send: Callable[[Object, Object], Object]
) -> tuple[Object, Object]:
    """Send a write that does not depend on what was read, such that before and after differ by it alone.

    Otherwise a controller's update between our read and our write would count as our change. That is not worth
    failing for, so on a busy object the guard is dropped.
    """
    attempts = itertools.count()

    def write(live: Object) -> Object:
        return send(_guarded(body, live, body) if next(attempts) < _GUARDED_ATTEMPTS else body, live)

    return _retried(api, ref, body, live, write)


def _guarded(body: Object, live: Object, document: Object) -> Object:
    return guarded(body, document if resource_version(document) else live)


def _retried(
    api: Api, ref: Ref, document: Object, live: Object, write: Callable[[Object], Object]
) -> tuple[Object, Object]:
    """A resource version of the user's own is a precondition, whose conflict stands."""
    return (live, write(live)) if resource_version(document) else api.update(ref, live, write)


def _patch(api: Api, ref: Ref, body: Object, live: Object, options: TaskOptions) -> Object:
    refusals: list[ApiError] = []
    for merge_type in options.merge_types or ("strategic-merge", "merge"):
        try:
            patched = api.patch(ref, body, _CONTENT_TYPES[merge_type])
        except ApiError as error:
            if error.status not in ((400, 415, 422) if options.merge_types or refusals else (415, 422)):
                raise
            refusals.append(error)
            unasked = not options.merge_types and error.status == 422
            if unasked and merge_patch_is_harmful(body, live, options.state == "patched"):
                break
        else:
            if refusals and refusals[0].status == 422 and not options.merge_types:
                api.warn(f"{ref} was patched by JSON merge, which replaces whole lists, because of: {refusals[0]}")
            return patched
    raise next((refusal for refusal in refusals if refusal.status != 415), refusals[0])
