"""Takes one document to the state that the task asks for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.discovery import KindNotFound, Resource
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import Ref
from .._objects.documents import origin_of
from .._objects.hashes import with_hashed_name
from .._objects.ordering import CRD, built_in_kind
from .._runtime.data import Object, deep_merge, dig
from .._runtime.errors import CoreException
from .._runtime.module import Warn
from . import writes
from .new_kinds import Additions
from .options import TaskOptions
from .read_ahead import ReadAhead
from .results import FilteredOut
from .upsert import upsert, warn_of_missing

if TYPE_CHECKING:
    from .._cluster.waiting.wait import Observed, Wait

_PATCH_BY_SELECTOR = (
    "state=patched needs a name: label_selectors only filters the task's own documents. "
    "To patch every match, list them with k8s_info and loop over the result."
)


class Reconciler:
    def __init__(self, api: Api, options: TaskOptions) -> None:
        self._api = api
        self._options = options
        self.additions = Additions(api, options.write.wait.timeout)
        self.read_ahead = ReadAhead(api, options)

    def write(self, definition: Object, warn: Warn) -> Iterator[Change | FilteredOut]:
        """Yield each change as it is made. Only a deletion by selector makes more than one."""
        options = self._options
        api = replace(self._api, warn=warn, field_validation=options.field_validation)
        named = bool(dig(definition, "metadata", "name"))
        if options.state == "patched" and options.label_selectors and not named:
            warn(_PATCH_BY_SELECTOR)
        if options.state != "absent" and options.label_selectors:
            from .._objects.selector import filter_message

            if message := filter_message(options.label_selectors, definition, warn):
                yield FilteredOut(message)
                return
        if not definition.get("kind"):
            if options.state == "absent" and not (named or options.label_selectors):
                return
            raise CoreException(
                f"Failed to find exact match for a document without a kind: {origin_of(definition)}. "
                "Add kind to the document, or set the option kind."
            )
        if built_in_kind(definition) != CRD:
            self.additions.await_kinds()
        try:
            resource = self._resource(definition)
        except KindNotFound as error:
            yield from self._without_kind(api, definition, error)
            return
        ref, document = self._address(api, resource, definition)
        if options.state == "absent":
            from .deletion import delete

            yield from delete(api, ref, options)
        elif change := self._create_or_update(api, ref, document):
            yield change

    def wait(self, api: Api, wait: Wait, definition: Object, changes: list[Change]) -> Observed | None:
        """Return how the wait ended, or None if there is nothing to wait for."""
        change = changes[-1]
        name = dig(definition, "metadata", "name") or change.ref.name
        timed_out = f'"{change.ref.resource.kind}" "{name}": Timed out waiting on resource'
        if change.method != "delete":
            if not (change.ref.name and change.after and "get" in change.ref.resource.verbs):
                return None
            ref = change.ref.sub(None)
            written = None if change.ref.subresource else change.after
            return wait.until_ready(api, ref, timed_out, written=written)
        if dig(definition, "metadata", "name"):
            return wait.until_gone(api, change.ref, timed_out, uid=dig(change.before, "metadata", "uid"))
        from .deletion import deletion_target

        ref = deletion_target(
            api, api.ref(change.ref.resource, dig(definition, "metadata", "namespace")), self._options
        )
        return wait.until_gone(api, ref, timed_out)

    def _create_or_update(self, api: Api, ref: Ref, document: Object) -> Change | None:
        options = self._options
        if options.subresource:
            return upsert(api, ref.sub(options.subresource), document, options.write)
        try:
            change = upsert(api, ref, document, options.write, self.read_ahead.get)
        except ApiError as error:
            if not (api.dry_run and error.lacks_namespace):
                raise
            if options.preflight:
                with explained(f"Failed to {options.write.creation_method} object", ref):
                    _check_in_default_namespace(api, ref, document, options)
            change = predict(api, ref, document, options, error, foreseen=ref.namespace in self.additions.namespaces)
        if change is None:
            return None
        self.additions.note(change)
        # The server may have generated the name.
        return replace(change, ref=ref.of(change.after)) if dig(change.after, "metadata", "name") else change

    def _without_kind(self, api: Api, definition: Object, error: KindNotFound) -> Iterator[Change]:
        """A custom kind whose CRD is missing has no objects to delete, and in check mode its CRD may be yet to come."""
        state = self._options.state
        namespace = dig(definition, "metadata", "namespace")
        resource = Resource(str(definition.get("apiVersion")), str(definition["kind"]), "", bool(namespace))
        if late := self.additions.late_kinds.get(resource.group_kind):
            raise CoreException(f"{error}. {late}") from error
        added_versions = self.additions.versions.get(resource.group_kind)
        may_come = error.may_lack_crd if added_versions is None else resource.api_version in added_versions
        if not may_come or not (state == "absent" or api.dry_run):
            raise error
        if state == "absent":
            from .deletion import nothing_to_delete

            api.warn(nothing_to_delete(error))
        elif state == "patched":
            warn_of_missing(api, definition)
        else:
            ref = Ref(resource).of(definition)
            yield predict(api, ref, dict(definition), self._options, error, foreseen=added_versions is not None)

    def _resource(self, definition: Object) -> Resource:
        if self._options.subresource == "token" and definition.get("kind") == "TokenRequest":
            return self._api.discovery.find("ServiceAccount", "v1")
        discovery = self._api.discovery
        find = discovery.find_now if self._options.state == "absent" or self._api.dry_run else discovery.find
        return find(definition.get("kind"), definition.get("apiVersion"))

    def _address(self, api: Api, resource: Resource, definition: Object) -> tuple[Ref, Object]:
        """Return where the document goes, and the document as it is sent."""
        metadata = dict(definition.get("metadata") or {})
        document = {**definition, "kind": resource.kind, "apiVersion": resource.api_version, "metadata": metadata}
        if self._options.append_hash:
            document = with_hashed_name(document)
            metadata = document["metadata"]
        ref = api.ref(resource, metadata.get("namespace"), metadata.get("name"))
        if ref.namespace and not metadata.get("namespace"):
            metadata["namespace"] = ref.namespace
        return ref, document


def predict(api: Api, ref: Ref, document: Object, options: TaskOptions, error: CoreException, foreseen: bool) -> Change:
    """In check mode, count an object as new whose namespace or kind does not exist yet.

    It is `foreseen` if the same task would have created them.
    """
    if not foreseen and options.preflight and not options.check_mode:
        raise error
    if not foreseen:
        api.warn(f"The server could not check {ref}, which would be created: {error}")
    return Change(ref, options.write.creation_method, {}, document)


def _check_in_default_namespace(api: Api, ref: Ref, document: Object, options: TaskOptions) -> None:
    """Have the server validate an object whose namespace does not exist yet. Only a fault of the document counts."""
    moved = deep_merge(document, {"metadata": {"namespace": "default"}})
    try:
        writes.create(api, replace(ref, scope="default"), moved, options.write)
    except ApiError as error:
        if error.status == 400 or (error.status == 422 and any(cause.get("field") for cause in error.causes)):
            raise
