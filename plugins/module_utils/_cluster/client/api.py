"""The API server's verbs, on plain JSON data."""

from __future__ import annotations

import json
import math
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..._runtime.data import Object, dig, without_none
from ..._runtime.errors import CoreException
from ..._runtime.module import COLLECTION, Module, Params, Warn
from ..._runtime.store import RunStore
from ..auth.connection import Connection
from ..auth.tls import Scratch
from .discovery import Discovery, Resource
from .errors import ApiError, CannotWatch, NetworkError, RequestError
from .ref import ALL_NAMESPACES, NAMESPACE_HINT, Ref
from .request import JSON, JSON_PATCH, MERGE_PATCH, Request
from .secret_errors import redacted
from .transport import Transport

_PAGE_SIZE = 500
# A list that starts just before a deadline still gets this long to finish.
_PAGING_GRACE_SECONDS = 3
# The cache of an Ansible operator's proxy puts this on every list, although the list is complete.
_NO_FURTHER_PAGE = "continue-not-supported"


@dataclass(frozen=True)
class NoOp:
    """A patch that a dry run has just shown to change nothing, with the server's answer."""

    ref: Ref
    body: Object
    content_type: str
    answer: Object
    warnings: Iterable[str]


@dataclass(frozen=True)
class Api:
    """A client. Use `dataclasses.replace` to get one with another deadline or another handler for warnings."""

    transport: Transport
    discovery: Discovery
    warn: Warn
    dry_run: bool = False
    # The namespace of objects that name none. Only use_context_namespace sets it.
    default_namespace: str | None = None
    deadline: float = math.inf
    field_validation: str | None = None
    # Objects that a list has just returned. Reading one of them sends no request.
    listed: Mapping[Ref, Object] | None = None
    # This patch is not sent again.
    no_op: NoOp | None = None

    @classmethod
    def of(cls, module: Module, *more_options: Params) -> Api:
        """Connect as the module's options say. Nothing is sent yet."""
        _note_turbo_mode(module)
        connection = Connection.of(module.params, *more_options)
        return cls.open(connection, lambda: module.tmpdir, module.warn, bool(module.check_mode))

    @classmethod
    def open(cls, connection: Connection, scratch: Scratch, warn: Warn, dry_run: bool = False) -> Api:
        transport = Transport(connection, scratch)
        store, server = connection.store or RunStore(), [connection.host, connection.server_name, connection.proxy]
        # In check mode, the tasks that would install a kind have not run, so it is of no use to wait for one.
        startup_retry = None if dry_run else transport.startup_retry
        discovery = Discovery(lambda request: _parsed(transport.send(request, warn)), store, server, startup_retry)
        return cls(transport, discovery, warn, dry_run, connection.default_namespace)

    def silent_dry_run(self) -> Api:
        """Return a client for a trial write, whose warnings the real write would repeat."""
        return replace(self, dry_run=True, warn=lambda warning: None)

    def ref(self, resource: Resource, namespace: object = None, name: object = None) -> Ref:
        """Address the object that the user named. A namespace does not count for a cluster-scoped kind."""
        if not resource.namespaced:
            return Ref(resource, None, _text(name))
        return Ref(resource, _text(namespace) or self.default_namespace, _text(name))

    def select(
        self,
        resource: Resource,
        namespace: object = None,
        name: object = None,
        *,
        labels: Iterable[str] | None = None,
        fields: Iterable[str] | None = None,
    ) -> Ref:
        """Address the named object, or else all that match. Only here does no namespace mean all namespaces."""
        ref = self.ref(resource, namespace, name)
        if ref.lacks_namespace and not ref.name:
            ref = replace(ref, scope=ALL_NAMESPACES)
        return replace(
            ref, label_selector=",".join(labels or ()) or None, field_selector=",".join(fields or ()) or None
        )

    def namespace(self, given: str | None, option: str = "namespace") -> str:
        """Return the namespace for a module that cannot do without one."""
        namespace = given or self.default_namespace
        if not namespace:
            hint = NAMESPACE_HINT.replace("set namespace", f"set {option}")
            raise CoreException(f"missing required arguments: {option}; {hint}")
        return namespace

    def send(self, request: Request) -> bytes:
        try:
            with redacted(request, self.warn) as warn:
                return self.transport.send(request, warn, self.deadline)
        except ApiError as error:
            # The 404 of a missing object names the object.
            if error.status == 404 and not error.details.get("name"):
                self.discovery.forget("v1" if request.path[0] == "api" else "/".join(request.path[1:3]))
            raise

    def call(self, request: Request) -> Object:
        return _parsed(self.send(request))

    def read(self, ref: Ref, accept: str = JSON) -> Object:
        if ref.lacks_namespace:  # The server would answer so, without the advice.
            raise ApiError(404, "Not Found", ref.namespace_advice)
        if self.listed and ref in self.listed:
            return self.listed[ref]
        return self.call(Request("GET", ref.object_path(), accept=accept))

    def get(self, ref: Ref, accept: str = JSON) -> Object | None:
        """Return None for an object that does not exist, or whose kind is not stored."""
        try:
            return self.read(ref, accept)
        except ApiError as error:
            if error.status in (404, 405):
                return None
            raise

    def read_all(self, ref: Ref, accept: str = JSON) -> list[Object]:
        """Return the named object or the collection's members. What does not exist is an empty list."""
        if ref.name:
            live = self.get(ref, accept)
            return [live] if live else []
        try:
            return self.items(ref, accept)
        except ApiError as error:
            if error.status == 404:
                return []
            raise

    def items(self, ref: Ref, accept: str = JSON) -> list[Object]:
        return self.snapshot(ref, accept)[0]

    def first_items(self, ref: Ref, limit: int) -> list[Object]:
        return _typed_items(self.call(Request("GET", ref.collection_path(), {"limit": limit})), ref.resource)

    def snapshot(self, ref: Ref, accept: str = JSON, page_size: int | None = _PAGE_SIZE) -> tuple[list[Object], str]:
        """Return the members of a collection, and the resource version from which to watch it."""
        items: list[Object] = []
        tokens: set[str] = set()
        query = {"labelSelector": ref.label_selector, "fieldSelector": ref.field_selector, "limit": page_size}
        while True:
            try:
                page = self.call(Request("GET", ref.collection_path(), query, accept=accept))
            except ApiError as error:
                if error.status != 410 or not tokens or page_size is None:
                    raise
                # The pages are of a state that the server has dropped. One answer cannot expire half way.
                return self.snapshot(ref, accept, None)
            items += _typed_items(page, ref.resource)
            token, version = dig(page, "metadata", "continue"), resource_version(page) or ""
            if not token or token == _NO_FURTHER_PAGE:
                return items, version
            if token in tokens:  # A proxy ignores paging, and has sent the same members again.
                return list({object_key(item): item for item in items}.values()), version
            if time.monotonic() > self.deadline + _PAGING_GRACE_SECONDS:
                raise NetworkError(f"the list of {ref} did not end in time")
            tokens.add(token)
            query["continue"] = token

    def watch(self, ref: Ref, since: str, seconds: int, silence: float) -> Iterator[tuple[str, Object]]:
        """Yield the type and object of each change to a collection, until the server ends the watch.

        After `silence` seconds without an event, this raises NetworkError.
        """
        query = {
            "labelSelector": ref.label_selector,
            "fieldSelector": ref.field_selector,
            "watch": True,
            "allowWatchBookmarks": True,
            "resourceVersion": since or None,
            "timeoutSeconds": seconds,
        }
        request = Request("GET", ref.collection_path(), query)
        try:
            for line in self.transport.lines(request, self.warn, time.monotonic() + silence):
                event = _parsed(line)
                if "object" not in event:
                    raise CannotWatch("the server does not support watching")
                if event.get("type") == "ERROR":
                    status = event["object"]
                    raise ApiError(status.get("code") or 500, status.get("reason") or "", json.dumps(status))
                yield event["type"], event["object"]
        except ApiError as error:
            if error.transient or error.status in (401, 410):
                raise
            raise CannotWatch(error) from error

    def create(self, ref: Ref, body: Object) -> Object:
        """Post to the collection, or to the subresource that `ref` names."""
        path = ref.object_path() if ref.subresource else ref.collection_path()
        # A second object of the same name is refused, so only a generated name makes a repeat harmful.
        repeatable = bool(dig(body, "metadata", "name") or not dig(body, "metadata", "generateName"))
        return self._write(ref, Request("POST", path, self._write_query(), body, repeatable=repeatable))

    def replace(self, ref: Ref, body: Object) -> Object:
        return self._write(ref, Request("PUT", ref.object_path(), self._write_query(), body))

    def patch(self, ref: Ref, body: object, content_type: str = MERGE_PATCH, **query: object) -> Object:
        known = self.no_op
        if known and (known.ref, known.body, known.content_type) == (ref, body, content_type):
            for warning in known.warnings:
                self.warn(warning)
            return known.answer
        repeatable = content_type != JSON_PATCH
        query = {**self._write_query(), **query}
        return self._write(ref, Request("PATCH", ref.object_path(), query, body, content_type, repeatable=repeatable))

    def delete(self, ref: Ref, uid: str | None, options: Mapping[str, Any] | None = None) -> Object | None:
        """Delete the object that was read with this UID. Return None if someone else was faster."""
        body = {"apiVersion": "v1", "kind": "DeleteOptions", **(options or {})}
        if self.dry_run:
            body["dryRun"] = ["All"]  # With a body, the server ignores the query parameter.
        again = {**body, "preconditions": without_none({"uid": uid, **body.get("preconditions", {})})}
        try:
            return self.call(Request("DELETE", ref.object_path(), self._dry_run_query(), body, resent_body=again))
        except ApiError as error:
            replaced = error.status == 409 and "preconditions" not in body
            if error.resent and (error.status == 404 or replaced):
                return {"apiVersion": "v1", "kind": "Status", "status": "Success", "details": {"name": ref.name}}
            if error.status == 404:
                return None
            raise

    def _write(self, ref: Ref, request: Request) -> Object:
        """The server's warnings do not say which object they are about. That of a deprecated kind holds for all."""

        def warn(text: str) -> None:
            is_about_kind = text.startswith(f"{ref.resource.api_version} {ref.resource.kind} is deprecated")
            self.warn(text if is_about_kind else f"{text} [{ref}]")

        return replace(self, warn=warn).call(request)

    def _dry_run_query(self) -> dict[str, object]:
        return {"dryRun": "All" if self.dry_run else None}

    def _write_query(self) -> dict[str, object]:
        return {**self._dry_run_query(), "fieldValidation": self.field_validation}


def resource_version(live: Object) -> str | None:
    version: str | None = dig(live, "metadata", "resourceVersion")
    return version


def object_key(member: Object) -> str:
    """Tell the members of a collection apart. The server lists them in the order of this key."""
    return f"{dig(member, 'metadata', 'namespace')}/{dig(member, 'metadata', 'name')}"


def _text(value: object) -> str | None:
    return None if value is None or value == "" else str(value)


def _parsed(body: bytes) -> Object:
    try:
        parsed = json.loads(body or b"{}")
    except ValueError as error:
        raise RequestError(f"the answer is not JSON, so this may not be an API server: {error}") from None
    if not isinstance(parsed, dict):
        raise RequestError("the answer is not an object, so this may not be an API server")
    return parsed


def _typed_items(page: Object, resource: Resource) -> list[Object]:
    kind, api_version = resource.kind, resource.api_version
    if page.get("kind") == "PartialObjectMetadataList":
        kind, api_version = "PartialObjectMetadata", page["apiVersion"]
    items: list[Object] = page.get("items") or []
    for item in items:
        item.setdefault("apiVersion", api_version)
        item.setdefault("kind", kind)
    return items


def _note_turbo_mode(module: Module) -> None:
    if boolean(os.environ.get("ENABLE_TURBO_MODE"), strict=False):
        module.deprecate(
            "ENABLE_TURBO_MODE is deprecated and has no effect: local tasks run inside Ansible's worker instead.",
            version="8.0.0",
            collection_name=COLLECTION,
        )
