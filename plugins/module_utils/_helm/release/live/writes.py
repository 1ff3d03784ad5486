"""Writes an object of a chart under helm's own field manager, so that helm's next upgrade meets no conflict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...._cluster.client import conflicts
from ...._cluster.client.api import Api
from ...._cluster.client.change import Change
from ...._cluster.client.errors import ApiError
from ...._cluster.client.ref import Ref
from ...._cluster.server_side import ServerSideApply
from ...._objects.fieldpath import FieldPath
from ...._objects.hidden_fields import hide_fields
from ...._objects.merging.ignore_fields import with_fields_of, without_fields_of
from ...._objects.merging.patch_strategies import MissingKey
from ...._objects.merging.strategic_patch import without_rivals
from ...._objects.merging.three_way import patch_between, three_way_merge
from ...._runtime.data import Object, dig

MANAGER = "helm"

_FORCED_APPLY = ServerSideApply(MANAGER, force=True)
# How server-side apply refuses what Helm 3 deploys without complaint: an unknown field, or a list with a key twice.
_UNTYPED = ("failed to create typed patch object", "failed to create typed live object")
_AUTHORITIES = {
    "APIService": "spec.caBundle",
    "CustomResourceDefinition": "spec.conversion.webhook.clientConfig.caBundle",
    "MutatingWebhookConfiguration": "webhooks[*].clientConfig.caBundle",
    "ValidatingWebhookConfiguration": "webhooks[*].clientConfig.caBundle",
}
_BOOKKEEPING = ("status", "metadata.managedFields", "metadata.resourceVersion", "metadata.generation")


def content_of(live: Object) -> Object:
    content: Object = hide_fields(live, _BOOKKEEPING)
    return content


def helms_entries(live: Object) -> list[Object]:
    return [entry for entry in dig(live, "metadata", "managedFields") or () if entry.get("manager") == MANAGER]


@dataclass(frozen=True)
class ChartObject:
    ref: Ref
    document: Object
    ignored: Sequence[FieldPath] = ()

    def write(self, api: Api, live: Object | None) -> Change:
        """Create the object, or set the fields that the document has. Other fields stay."""
        if live is None:
            return Change(self.ref, "create", {}, self._create(api))
        target = self.ignoring(*_injected_authorities(live))
        return conflicts.update(api, self.ref, live, lambda current: target._update(api, current))

    def _create(self, api: Api) -> Object:
        try:
            return _FORCED_APPLY.send(api, self.ref, self.document)
        except ApiError as error:
            if not _is_untyped(error):
                raise
        return api.create(self.ref, self.document)

    def _update(self, api: Api, live: Object) -> Object:
        try:
            return self._apply(api, live)
        except ApiError as error:
            if _is_untyped(error):
                return self._merge(api, live, error, live)
            # Merged with the edit, the chart's version can be invalid: two ports of one name, two kinds of probe.
            if error.status == 422:
                return self._overwrite(api, live, error)
            raise

    def _apply(self, api: Api, live: Object) -> Object:
        document = self.document
        ignored = [path for path in self.ignored if without_fields_of(live, document, [path]) != document]
        document = _FORCED_APPLY.leaving_fields(api, self.ref, document, live, ignored)
        return _FORCED_APPLY.send(api, self.ref, conflicts.guarded(document, live))

    def _merge(self, api: Api, live: Object, refusal: ApiError, base: Object) -> Object:
        try:
            merged = three_way_merge({}, self.document, base)
        except MissingKey:
            raise refusal from None
        patch = patch_between(live, with_fields_of(live, merged, self.ignored))
        return api.patch(self.ref, conflicts.guarded(patch, live), fieldManager=MANAGER)

    def _overwrite(self, api: Api, live: Object, refusal: ApiError) -> Object:
        """Remove what cannot stand beside the chart's version, such as its port under another number."""
        written = self._merge(api, live, refusal, without_rivals(self.document, live))
        if not api.dry_run and any(entry["operation"] == "Apply" for entry in helms_entries(live)):
            return self._handed_back(api, written)
        return written

    def _handed_back(self, api: Api, written: Object) -> Object:
        """A patch counts as another manager than an apply of the same name, and Helm 4 would conflict with it."""

        def apply_and_drop_patch_entry(live: Object) -> Object:
            applied = self._apply(api, live)
            patches = [entry for entry in helms_entries(applied) if entry["operation"] == "Update"]
            kept = [entry for entry in applied["metadata"]["managedFields"] if entry not in patches]
            return api.patch(self.ref, conflicts.guarded({"metadata": {"managedFields": kept}}, applied))

        return conflicts.update(api, self.ref, written, apply_and_drop_patch_entry).after

    def ignoring(self, *paths: FieldPath) -> ChartObject:
        return replace(self, ignored=(*self.ignored, *paths))


def _injected_authorities(live: Object) -> list[FieldPath]:
    """Where a controller puts the CA of a webhook or an API, a chart has a placeholder that would break it."""
    text = _AUTHORITIES.get(live["kind"])
    return [FieldPath(text)] if text and any(FieldPath(text).find(live)) else []


def _is_untyped(error: ApiError) -> bool:
    return any(sign in error.message for sign in _UNTYPED)
