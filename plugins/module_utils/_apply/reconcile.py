"""Takes one document to the state that the task asks for."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import TYPE_CHECKING

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.discovery import KindNotFound, Resource
from .._cluster.client.errors import ResourceTimeout
from .._cluster.client.ref import Ref
from .._cluster.waiting.wait import Wait, WaitFailed
from .._objects import hashes
from .._objects.documents import origin_of
from .._objects.groups import group_of
from .._objects.hidden_fields import hide_fields
from .._objects.ordering import CRD, built_in_kind
from .._runtime.data import Object, dig, same
from .._runtime.errors import CoreException
from . import check, deletion, validation
from .ahead.rehearsal import Listings, Rehearsal, differs
from .new_kinds import NewKinds
from .options import TaskOptions
from .results import Document, entry_of
from .upsert import upsert

if TYPE_CHECKING:
    from .restarts import Restarts


class Reconciler:
    def __init__(self, api: Api, options: TaskOptions, writing_api: Api | None, restarts: Restarts | None) -> None:
        self._api = replace(writing_api or api, field_validation=options.field_validation)
        self._waiting_api = api
        self._options = options
        self._restarts = restarts
        self.new_kinds = NewKinds(api, options.write.wait)
        self.check = check.Check(options) if self._api.dry_run else None

    def rehearse(self, document: Document, listings: Listings) -> Rehearsal:
        """Read the object, and try its write in a dry run. What fails here fails again in the document's turn."""
        options, definition, rehearsal = self._options, document.definition, Rehearsal()
        if options.state == "absent" or options.subresource or options.target.labels or not document.name:
            return rehearsal
        api = replace(self._api, warn=rehearsal.warnings.append)
        with contextlib.suppress(CoreException):
            resource = api.discovery.find_now(definition.get("kind"), definition.get("apiVersion"))
            ref, body = self._addressed(api, resource, document)
            live = rehearsal.live = listings.get(api, ref, document)
            # Whether a workload restarts depends on the documents before it.
            if not live or differs(body, live) or (self._restarts and self._restarts.tracks(ref)):
                return rehearsal
            trial = self.check.trial_api(api, ref) if self.check else replace(api, dry_run=True)
            change = upsert(trial, ref, body, options.write, live)
            if change and same(change.before, change.after):
                rehearsal.unchanged = replace(change, after=change.before)
        return rehearsal

    def write(self, document: Document, rehearsal: Rehearsal) -> None:
        api, options, definition = replace(self._api, warn=document.warnings.append), self._options, document.definition
        deleting = options.state == "absent"
        if options.validate is not None:
            document.warnings += validation.schema_warnings(api, options.validate, definition)
        if deleting and not (document.name or options.target.labels):
            return
        if not definition.get("kind"):
            raise CoreException(
                f"Failed to find exact match for a document without a kind: {origin_of(definition)}. "
                "Add kind to the document, or set the option kind."
            )
        if not deleting and document.filter_by(options.target.labels, definition):
            return
        if built_in_kind(definition) != CRD:
            self.new_kinds.await_served()
        try:
            resource = self._resource(api, definition)
        except KindNotFound as error:
            self._without_kind(api, document, error)
            return
        if deleting:
            selection = options.target.for_document(self._body(resource, definition)).locate(api, resource)
            deletion.delete(api, selection, document, options)
        else:
            self._create_or_update(api, document, resource, rehearsal)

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

    def _resource(self, api: Api, definition: Object) -> Resource:
        if self._options.subresource == "token" and definition.get("kind") == "TokenRequest":
            return api.discovery.find("ServiceAccount", "v1")
        # With retry_timeout, `find` waits for the kind. That is of no use if only this task's real run would bring it.
        is_now = self._options.state == "absent" or (self.check and self.check.may_bring_kind(definition))
        find = api.discovery.find_now if is_now else api.discovery.find
        return find(definition.get("kind"), definition.get("apiVersion"))

    def _without_kind(self, api: Api, document: Document, error: KindNotFound) -> None:
        definition = document.definition
        if self._options.state == "absent":
            deletion.pass_over_missing_kind(api, error)
        elif self.check:
            if change := self.check.write_unserved(api, document, error):
                document.changes.append(change)
        elif late := self.new_kinds.late.get(f"{definition['kind']}.{group_of(str(definition.get('apiVersion')))}"):
            raise CoreException(f"{error}. {late}") from error
        else:
            raise error

    def _body(self, resource: Resource, definition: Object) -> Object:
        """Return the document with the kind as the server spells it, and with its final name."""
        metadata = dict(definition.get("metadata") or {})
        body = {**definition, "kind": resource.kind, "apiVersion": resource.api_version, "metadata": metadata}
        return hashes.with_hashed_name(body) if self._options.append_hash else body

    def _addressed(self, api: Api, resource: Resource, document: Document) -> tuple[Ref, Object]:
        body = self._body(resource, document.definition)
        ref = api.ref(resource, document.namespace, body["metadata"].get("name")).sub(self._options.subresource)
        if ref.namespace and not document.namespace:
            body["metadata"]["namespace"] = ref.namespace
        return ref, body

    def _create_or_update(self, api: Api, document: Document, resource: Resource, rehearsal: Rehearsal) -> None:
        options, live = self._options, rehearsal.live
        ref, body = self._addressed(api, resource, document)
        if self._restarts:
            body = self._restarts.stamped(ref, body)
        document.warnings += rehearsal.warnings
        write = replace(options.write, expects_no_change=rehearsal.expects_no_change)
        if rehearsal.unchanged:
            change: Change | None = rehearsal.unchanged
        elif self.check:
            change = self.check.write(api, document, ref, body, write, live)
        else:
            try:
                change = upsert(api, ref, body, write, live)
            except WaitFailed as error:  # The object is being deleted, and has not gone.
                shown = hide_fields(error.observed.live, options.hidden_fields)
                error.fields.update(result=shown, method=options.write.update_method, duration=error.observed.seconds)
                raise
        if change is None:
            return
        if not ref.name and dig(change.after, "metadata", "name"):  # The server has generated it.
            change = replace(change, ref=ref.of(change.after))
        document.changes.append(change)
        if self._restarts:
            document.changes[-1] = self._restarts.finish(change)
        if not (api.dry_run or ref.subresource):
            self.new_kinds.note(change)
        # A review is answered and not stored.
        if change.ref.name and change.after and "get" in resource.verbs:
            document.awaited = change.ref.sub(None)
