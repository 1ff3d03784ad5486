"""Takes one document to the state that the task asks for."""

from __future__ import annotations

from dataclasses import replace

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.discovery import KindNotFound, Resource
from .._cluster.client.errors import ApiError, ResourceTimeout, explained
from .._cluster.client.ref import Ref
from .._cluster.waiting.wait import Wait, WaitFailed
from .._objects.documents import origin_of
from .._objects.hashes import with_hashed_name
from .._objects.ordering import CRD, built_in_kind
from .._runtime.data import Object, deep_merge, dig
from .._runtime.errors import CoreException
from . import deletion, writes
from .new_kinds import NewKinds
from .options import TaskOptions
from .results import Document, entry_of
from .upsert import upsert, warn_of_missing
from .validation import schema_warnings


class Reconciler:
    def __init__(self, api: Api, options: TaskOptions, writing_api: Api | None = None) -> None:
        self._api = replace(writing_api or api, field_validation=options.field_validation)
        self._waiting_api = api
        self._options = options
        self._new_kinds = NewKinds(api, options.write.wait.timeout)
        self.await_kinds = self._new_kinds.await_kinds

    @property
    def may_only_read(self) -> bool:
        """Only a client-side apply leaves an unchanged object at one read, of the object that its document names."""
        options = self._options
        is_client_side_apply = options.state == "present" and options.write.apply and not options.write.server_side
        return is_client_side_apply and not (options.append_hash or options.target.labels)

    def read(self, document: Document) -> Object | None:
        """Read the object before its turn, unless its kind is new to the task: an earlier document may define it."""
        api, definition = self._api_for(document), document.definition
        resource = api.discovery.already_found(definition.get("kind"), definition.get("apiVersion"))
        if resource is None or not document.name:
            return None
        return api.get(api.ref(resource, document.namespace, document.name))

    def write(self, document: Document, live: Object | None = None) -> None:
        """`live` is the object, if it has been read already."""
        api, options, definition = self._api_for(document), self._options, document.definition
        deleting = options.state == "absent"
        if options.validate is not None:
            document.warnings += schema_warnings(api, options.validate, definition)
        if deleting and not (document.name or options.target.labels):
            return
        if not deleting and document.filter_by(options.target.labels, definition):
            return
        if not definition.get("kind"):
            raise CoreException(
                f"Failed to find exact match for a document without a kind: {origin_of(definition)}. "
                "Add kind to the document, or set the option kind."
            )
        if built_in_kind(definition) != CRD:
            self.await_kinds()
        try:
            resource = self._resource(definition)
        except KindNotFound as error:
            self._without_kind(api, document, error)
            return
        ref, body = self._address(resource, definition)
        if deleting:
            deletion.delete(api, options.target.for_document(body).locate(api, resource), document, options)
        elif change := self._create_or_update(api, ref, body, live):
            document.changes.append(change)
            # A review is answered and not stored.
            if change.ref.name and change.after and "get" in resource.verbs:
                document.awaited = change.ref.sub(None)

    def wait(self, document: Document, wait: Wait) -> None:
        api = replace(self._waiting_api, warn=document.warnings.append)
        ref, change = document.awaited, document.changes[-1]
        if ref is None:
            return
        timed_out = f'"{ref.resource.kind}" "{document.name or ref.name}": Timed out waiting on resource'
        try:
            if change.method == "delete":
                uid = dig(change.before, "metadata", "uid") if ref.name else None
                document.observed = wait.until_gone(api, ref, timed_out, uid=uid)
            else:
                written = None if change.ref.subresource else change.after
                document.observed = wait.until_ready(api, ref, timed_out, written=written)
        except WaitFailed as error:
            document.observed = error.observed
            raise ResourceTimeout(str(error), entry_of(document, self._options)) from error

    def _api_for(self, document: Document) -> Api:
        return replace(self._api, warn=document.warnings.append)

    def _resource(self, definition: Object) -> Resource:
        discovery = self._api.discovery
        if self._options.subresource == "token" and definition.get("kind") == "TokenRequest":
            return discovery.find("ServiceAccount", "v1")
        find = discovery.find_now if self._options.state == "absent" or self._api.dry_run else discovery.find
        return find(definition.get("kind"), definition.get("apiVersion"))

    def _address(self, resource: Resource, definition: Object) -> tuple[Ref, Object]:
        """Return where the document goes, and the document as it is sent."""
        metadata = dict(definition.get("metadata") or {})
        body = {**definition, "kind": resource.kind, "apiVersion": resource.api_version, "metadata": metadata}
        if self._options.append_hash:
            body = with_hashed_name(body)
        ref = self._api.ref(resource, metadata.get("namespace"), body["metadata"].get("name"))
        if ref.namespace and not metadata.get("namespace") and self._options.state != "absent":
            body["metadata"]["namespace"] = ref.namespace
        return ref, body

    def _create_or_update(self, api: Api, ref: Ref, body: Object, live: Object | None) -> Change | None:
        options = self._options
        if options.subresource:
            return upsert(api, ref.sub(options.subresource), body, options.write)
        try:
            change = upsert(api, ref, body, options.write, lambda api, ref: live or api.get(ref))
        except ApiError as error:
            if not (api.dry_run and error.lacks_namespace):
                raise
            if options.preflight:
                with explained(f"Failed to {options.write.creation_method} object", ref):
                    _check_in_default_namespace(api, ref, body, options)
            change = _predict(api, ref, body, options, error, foreseen=ref.namespace in self._new_kinds.namespaces)
        if change is None:
            return None
        self._new_kinds.note(change)
        # The server may have generated the name.
        return replace(change, ref=ref.of(change.after)) if dig(change.after, "metadata", "name") else change

    def _without_kind(self, api: Api, document: Document, error: KindNotFound) -> None:
        """A custom kind whose CRD is missing has no objects to delete, and in check mode its CRD may be yet to come."""
        state, definition = self._options.state, document.definition
        resource = Resource(str(definition.get("apiVersion")), str(definition["kind"]), "", bool(document.namespace))
        if late := self._new_kinds.late_kinds.get(resource.group_kind):
            raise CoreException(f"{error}. {late}") from error
        added_versions = self._new_kinds.versions.get(resource.group_kind)
        may_come = error.may_lack_crd if added_versions is None else resource.api_version in added_versions
        if not may_come or not (state == "absent" or api.dry_run):
            raise error
        if state == "absent":
            deletion.warn_of_missing_kind(api, error)
        elif state == "patched":
            warn_of_missing(api, definition)
        else:
            ref, foreseen = Ref(resource).of(definition), added_versions is not None
            document.changes.append(_predict(api, ref, dict(definition), self._options, error, foreseen))


def _predict(api: Api, ref: Ref, body: Object, options: TaskOptions, error: CoreException, foreseen: bool) -> Change:
    """In check mode, count an object as new whose namespace or kind does not exist yet.

    It is `foreseen` if the same task would have created them.
    """
    if not foreseen and options.preflight and not options.check_mode:
        raise error
    if not foreseen:
        api.warn(f"The server could not check {ref}, which would be created: {error}")
    return Change(ref, options.write.creation_method, {}, body)


def _check_in_default_namespace(api: Api, ref: Ref, body: Object, options: TaskOptions) -> None:
    """Have the server validate an object whose namespace does not exist yet. Only a fault of the document counts."""
    moved = deep_merge(body, {"metadata": {"namespace": "default"}})
    try:
        writes.create(api, replace(ref, scope="default"), moved, options.write)
    except ApiError as error:
        if error.status == 400 or (error.status == 422 and any(cause.get("field") for cause in error.causes)):
            raise
