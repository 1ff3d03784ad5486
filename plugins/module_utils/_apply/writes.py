"""The ways to write a document: create, patch, replace and apply."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .._cluster.client.api import Api, resource_version
from .._cluster.client.change import Change
from .._cluster.client.conflicts import guarded, update_even_if_busy
from .._cluster.client.errors import ApiError, RequestError
from .._cluster.client.ref import Ref
from .._cluster.client.request import JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH
from .._objects.merging import ignore_fields, three_way
from .._objects.merging.patch_strategies import MissingKey
from .._objects.merging.strategic_patch import patched, without_rivals, would_fold_items
from .._runtime.data import Object
from .write_options import WriteOptions

_CONTENT_TYPES = {"strategic-merge": STRATEGIC_PATCH, "merge": MERGE_PATCH, "json": JSON_PATCH}
# An exported manifest has these from an object that is gone.
_OF_ANOTHER_OBJECT = ("resourceVersion", "uid", "managedFields")


def create(api: Api, ref: Ref, document: Object, options: WriteOptions, predecessor: Object | None = None) -> Change:
    body = new_object(document, options, predecessor)
    created = options.server_side.send(api, ref, body) if options.server_side else api.create(ref, body)
    return Change(ref, options.creation_method, {}, created)


def new_object(document: Object, options: WriteOptions, predecessor: Object | None = None) -> Object:
    """Return what a creation sends. The ignored fields of a `predecessor` carry over."""
    metadata = {key: value for key, value in document["metadata"].items() if key not in _OF_ANOTHER_OBJECT}
    document = {**document, "metadata": metadata}
    body = ignore_fields.with_fields_of(predecessor, document, options.ignore_fields) if predecessor else document
    if options.apply and not options.server_side:
        return three_way.annotated(three_way.without_nulls(body), document)
    return body


def update(api: Api, ref: Ref, document: Object, live: Object, options: WriteOptions) -> Change:
    # A resource version of the user's own is a precondition, whose conflict stands.
    if resource_version(document):
        written = _Attempt(api, ref, document, options, live, guard=document, is_busy=False).write()
        return Change(ref, options.update_method, live, written)

    def write(current: Object, is_busy: bool) -> Object:
        return _Attempt(api, ref, document, options, current, guard=current, is_busy=is_busy).write()

    return update_even_if_busy(api, ref, live, write, options.update_method)


@dataclass(frozen=True)
class _Attempt:
    api: Api
    ref: Ref
    document: Object
    options: WriteOptions
    live: Object
    # Has the resource version that the object must still have.
    guard: Object
    is_busy: bool

    def write(self) -> Object:
        api, ref, options = self.api, self.ref, self.options
        if options.server_side:
            guard = self._guard_of_plain_document()
            return options.server_side.update(api, ref, self.document, self.live, guard, options.ignore_fields)
        if options.apply:
            return self._replacing_rivals_if_invalid(lambda: self._apply(self.live), self._apply)
        if options.force:
            return api.replace(ref, guarded(self._body(), self.guard))
        if options.merge_types:
            return self._patch_as_given()
        return self._replacing_rivals_if_invalid(self._patch_by_kind, self._merge_here)

    def _body(self) -> Object:
        return self._with_ignored_fields(self.document)

    def _with_ignored_fields(self, body: Object) -> Object:
        """Left out, an ignored field would be removed by a replacement, or from a list that is replaced whole."""
        ignored = self.options.ignore_fields
        return ignore_fields.with_fields_of(self.live, body, ignored) if ignored else body

    def _guard_of_plain_document(self) -> Object:
        return {} if self.is_busy and not self.options.ignore_fields else self.guard

    def _patch(self, content_type: str) -> Object:
        body = self._body()
        if content_type == STRATEGIC_PATCH and would_fold_items(body, self.live):
            return self._merge_here(self.live)
        return self.api.patch(self.ref, guarded(body, self._guard_of_plain_document()), content_type)

    def _patch_by_kind(self) -> Object:
        try:
            return self._patch(STRATEGIC_PATCH)
        except ApiError as error:
            if error.status != 415:
                raise
        return self._patch(MERGE_PATCH)

    def _patch_as_given(self) -> Object:
        refusals: list[ApiError] = []
        for merge_type in self.options.merge_types:
            try:
                return self._patch(_CONTENT_TYPES[merge_type])
            except ApiError as error:
                if error.status not in (400, 415, 422):
                    raise
                refusals.append(error)
        # That a patch type is not supported says least about the document.
        raise next((refusal for refusal in refusals if refusal.status != 415), refusals[0])

    def _merge_here(self, base: Object) -> Object:
        return self.api.patch(self.ref, guarded(self._patch_to(patched(self._body(), base)), self.guard))

    def _apply(self, base: Object) -> Object:
        try:
            patch = self._patch_to(three_way.applied(self.document, base, self.options.ignore_fields))
        except MissingKey as error:
            subject = f"{self.ref.resource.kind}/{self.ref.name}"
            raise RequestError(f"Could not apply strategic merge to {subject}: {error}") from None
        return self.api.patch(self.ref, guarded(patch, self.guard)) if patch else self.live

    def _patch_to(self, target: Object) -> Object:
        return three_way.patch_between(self.live, self._with_ignored_fields(target))

    def _replacing_rivals_if_invalid(self, write: Callable[[], Object], onto: Callable[[Object], Object]) -> Object:
        """Follow an invalid merge by one onto the object without the document's rivals. The first refusal stands."""
        try:
            return write()
        except ApiError as error:
            if error.status != 422 or (base := without_rivals(self._body(), self.live)) == self.live:
                raise
            invalid = error
        try:
            return onto(base)
        except ApiError as error:
            if error.status in (400, 415, 422):
                raise invalid from None
            raise
