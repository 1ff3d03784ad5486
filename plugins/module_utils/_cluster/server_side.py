"""Server-side apply, which first takes over the fields of an earlier client-side apply."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._objects.fieldpath import FieldPath
from .._objects.hidden_fields import hide_fields
from .._objects.merging.ignore_fields import with_fields_of, without_fields_of
from .._objects.merging.ownership import continues_client_side_apply, handed_over, is_client_side_manager
from .._objects.merging.three_way import annotated, last_applied, three_way_merge
from .._objects.string_data import dropped_keys
from .._runtime.data import Object, deep_merge
from .._runtime.masking.secret_objects import LAST_APPLIED
from .client.api import Api
from .client.conflicts import guarded
from .client.errors import ApiError
from .client.ref import Ref
from .client.request import APPLY_PATCH

_CONFLICTING_MANAGER = re.compile(r'conflict with "([^"]*)"')


@dataclass(frozen=True)
class ServerSideApply:
    manager: str
    # Whether to take fields that another manager owns.
    force: bool | None = None

    def send(self, api: Api, ref: Ref, document: Object) -> Object:
        return api.patch(ref, document, APPLY_PATCH, fieldManager=self.manager, force=self.force)

    def update(
        self, api: Api, ref: Ref, document: Object, live: Object, guard: Object, ignored: Sequence[FieldPath] = ()
    ) -> Object:
        """Apply to an existing object, unless it has changed since it was `guard`.

        `guard` may be empty. What is computed from `live` is guarded even then.
        """
        dropped = [key for key in dropped_keys(document, live, self.manager) if not _is_ignored(key, ignored)]
        document = self.leaving_fields(api, ref, document, live, ignored)
        if dropped:
            return self._drop_keys(api, ref, document, {key: live["data"][key] for key in dropped}, guard or live)
        takes_over = not ref.subresource and continues_client_side_apply(document, live, self.manager)
        if takes_over and _is_whole_object(api, ref, document):
            return self._take_over(api, ref, document, live, guard or live, ignored)
        return self.send(api, ref, guarded(document, guard))

    def leaving_fields(
        self, api: Api, ref: Ref, document: Object, live: Object, ignored: Sequence[FieldPath]
    ) -> Object:
        """Return the document to apply. It has an ignored field's live value only if the apply would remove it.

        Sending the value makes us one of its owners, with whom the field's real owner would later conflict.
        """
        if not ignored:
            return document
        without = without_fields_of(live, document, ignored)
        try:
            predicted = replace(self, force=True).send(api.silent_dry_run(), ref, without)
        except ApiError:  # One of the fields may be required.
            return with_fields_of(live, document, ignored)
        lost = [path for path in ignored if with_fields_of(live, predicted, [path]) != predicted]
        return with_fields_of(live, without, lost)

    def _drop_keys(self, api: Api, ref: Ref, document: Object, dropped: Object, guard: Object) -> Object:
        """The server removes no key that was applied as `stringData`, so first come to own them as `data`."""
        owning = self.send(api, ref, guarded(deep_merge(document, {"data": dropped}), guard))
        if api.dry_run:
            return hide_fields(owning, [f"data[{key}]" for key in dropped])
        return self.send(api, ref, _unguarded(document))

    def _take_over(
        self, api: Api, ref: Ref, document: Object, live: Object, guard: Object, ignored: Sequence[FieldPath]
    ) -> Object:
        # Once they are ours, the ignored fields would go if the document lacked them.
        document = with_fields_of(live, document, ignored)
        # First a dry run, so that a refusal leaves the ownership as it was.
        predicted = self._rehearse(api, ref, document)
        if api.dry_run:
            # The dry run has removed nothing, because the fields were not handed over.
            removed = three_way_merge(last_applied(live), annotated(document), predicted)
            return hide_fields(removed, [f"metadata.annotations[{LAST_APPLIED}]"])
        api.patch(ref, guarded({"metadata": {"managedFields": handed_over(document, live, self.manager)}}, guard))
        return self.send(api, ref, _unguarded(document))

    def _rehearse(self, api: Api, ref: Ref, document: Object) -> Object:
        dry = replace(api, dry_run=True)
        try:
            return self.send(dry, ref, document)
        except ApiError as error:
            messages = [str(cause.get("message")) for cause in error.causes]
            managers = [name for message in messages for name in _CONFLICTING_MANAGER.findall(message)]
            if error.status != 409 or not managers or not all(map(is_client_side_manager, managers)):
                raise
        return replace(self, force=True).send(dry, ref, document)


def _is_ignored(key: str, ignored: Sequence[FieldPath]) -> bool:
    return bool(with_fields_of({"data": {key: ""}}, {}, ignored))


def _unguarded(document: Object) -> Object:
    """For a second write, once the first has met the user's own resource version."""
    return hide_fields(document, ["metadata.resourceVersion"])


def _is_whole_object(api: Api, ref: Ref, document: Object) -> bool:
    """A fragment must not take all fields over: the apply would remove those that it lacks."""
    try:
        api.silent_dry_run().create(ref, document)
    except ApiError as error:
        # A Service is refused only because it holds its node ports itself.
        return error.status != 422 or all("already allocated" in str(cause.get("message")) for cause in error.causes)
    return True
