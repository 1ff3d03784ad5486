"""The API server's verbs, on plain JSON data."""

from __future__ import annotations

import json
import math
import os
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .._data import Object, dig, without_none
from .._errors import CoreException
from .._module import COLLECTION, Module
from ._discovery import Discovery, Resource
from ._failures import ApiError, NetworkError, RequestError
from ._redaction import redacted
from ._ref import NAMESPACE_HINT, Ref
from ._request import JSON, JSON_PATCH, MERGE_PATCH, Request
from ._settings import Settings, Warn, resolve_settings
from ._tls import Scratch
from ._transport import Transport

_PAGE_SIZE = 500
_CONFLICT_RETRIES = 40


@dataclass(frozen=True)
class Api:
    """A connection. `dataclasses.replace` gives a view of it with another deadline, or another ear for warnings."""

    transport: Transport
    discovery: Discovery
    warn: Warn
    dry_run: bool = False
    deadline: float = math.inf
    field_validation: str | None = None

    @classmethod
    def open(cls, settings: Settings, scratch: Scratch, warn: Warn, dry_run: bool = False) -> Api:
        transport = Transport(settings, scratch)
        return cls(transport, Discovery(lambda request: _parsed(transport.send(request, warn))), warn, dry_run)

    def ref(
        self,
        resource: Resource,
        namespace: object = None,
        name: object = None,
        *,
        labels: Iterable[str] | None = None,
        fields: Iterable[str] | None = None,
    ) -> Ref:
        """Address what the user named. A namespace does not count for a cluster-scoped kind."""
        namespace = _text(namespace) or self.transport.settings.default_namespace if resource.namespaced else None
        label_selector, field_selector = (",".join(selectors or ()) or None for selectors in (labels, fields))
        return Ref(resource, _text(namespace), _text(name), None, label_selector, field_selector)

    def namespace(self, given: str | None) -> str:
        """Return the namespace for a module that cannot do without one."""
        namespace = given or self.transport.settings.default_namespace
        if not namespace:
            raise CoreException(f"missing required arguments: namespace; {NAMESPACE_HINT}")
        return namespace

    def send(self, request: Request) -> bytes:
        with redacted(request, self.warn) as warn:
            return self.transport.send(request, warn, self.deadline)

    def call(self, request: Request) -> Object:
        return _parsed(self.send(request))

    def version(self) -> Object:
        return self.call(Request("GET", ("version",)))

    def read(self, ref: Ref, accept: str = JSON) -> Object:
        return self.call(Request("GET", ref.object_path(), accept=accept))

    def get(self, ref: Ref, accept: str = JSON) -> Object | None:
        """Return None for an object that does not exist, or whose kind is not stored."""
        if ref.lacks_namespace:
            return None
        try:
            return self.read(ref, accept)
        except ApiError as error:
            if error.status in (404, 405):
                return None
            raise

    def items(self, ref: Ref, accept: str = JSON) -> list[Object]:
        return self.snapshot(ref, accept)[0]

    def snapshot(self, ref: Ref, accept: str = JSON, page_size: int | None = _PAGE_SIZE) -> tuple[list[Object], str]:
        """Return the members of a collection, and the resource version from which to watch it."""
        items: list[Object] = []
        query = {"labelSelector": ref.label_selector, "fieldSelector": ref.field_selector, "limit": page_size}
        while True:
            try:
                page = self.call(Request("GET", ref.collection_path(), query, accept=accept))
            except ApiError as error:
                if error.status != 410 or "continue" not in query:
                    raise
                # The pages are of a state that the server has dropped. One answer cannot expire half way.
                return self.snapshot(ref, accept, None)
            items += _typed_items(page, ref.resource)
            if not dig(page, "metadata", "continue"):
                return items, dig(page, "metadata", "resourceVersion") or ""
            query["continue"] = page["metadata"]["continue"]

    def watch(self, ref: Ref, since: str, seconds: int) -> Iterator[tuple[str, Object]]:
        """Yield the type and object of each change to a collection, until the server ends the watch."""
        selectors = {"labelSelector": ref.label_selector, "fieldSelector": ref.field_selector}
        query = {**selectors, "watch": True, "resourceVersion": since, "timeoutSeconds": seconds}
        request = Request("GET", ref.collection_path(), query)
        for line in self.transport.lines(request, self.warn, time.monotonic() + seconds + 1):
            event = _parsed(line)
            if event.get("type") == "ERROR":
                raise NetworkError(f"the watch broke off: {dig(event, 'object', 'message')}")
            if "object" not in event:
                raise ApiError(405, "Method Not Allowed", "the server does not support watching")
            yield event["type"], event["object"]

    def create(self, ref: Ref, body: Object) -> Object:
        """Post to the collection, or to the subresource that `ref` names."""
        ref.require_namespace()
        path = ref.object_path() if ref.subresource else ref.collection_path()
        # A second object of the same name is refused, so only a generated name makes a repeat harmful.
        repeatable = bool(dig(body, "metadata", "name") or not dig(body, "metadata", "generateName"))
        return self.call(Request("POST", path, self._write_query(), body, repeatable=repeatable))

    def replace(self, ref: Ref, body: Object) -> Object:
        return self.call(Request("PUT", ref.object_path(), self._write_query(), body))

    def patch(self, ref: Ref, body: object, content_type: str = MERGE_PATCH, **query: object) -> Object:
        repeatable = content_type != JSON_PATCH
        query = {**self._write_query(), **query}
        return self.call(Request("PATCH", ref.object_path(), query, body, content_type, repeatable=repeatable))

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

    def update(self, ref: Ref, live: Object, write: Callable[[Object], Object]) -> tuple[Object, Object]:
        """Call `write(live)`, and again on a fresh read for as long as another writer gets in between.

        `write` sends the resource version that it was given (see `guarded`), and returns the object afterwards.
        The result is the object before and after our change.
        """
        before, maybe_written = live, False
        for attempt in range(_CONFLICT_RETRIES):
            try:
                return before, write(live)
            except ApiError as error:
                if error.status != 409 or error.causes:
                    raise
                time.sleep(random.uniform(0, min(0.01 * 2**attempt, 0.5)))
                stale, live = live, self.read(ref)
                if resource_version(live) == resource_version(stale) and attempt:
                    raise
                # The other writer may have been our own first attempt.
                maybe_written = maybe_written or error.resent
                before = before if maybe_written else live
        return before, write(live)

    def create_or_update(
        self, ref: Ref, live: Object | None, body: Object, write: Callable[[Object], Object]
    ) -> tuple[Object, Object]:
        """Create `body` if nothing was there when `live` was read and still nothing is. Otherwise be `update`."""
        if live is not None:
            return self.update(ref, live, write)
        try:
            return {}, self.create(ref, body)
        except ApiError as error:
            if error.status != 409:
                raise
            before, after = self.update(ref, self.read(ref), write)
            return {} if error.resent else before, after

    def _dry_run_query(self) -> dict[str, object]:
        return {"dryRun": "All" if self.dry_run else None}

    def _write_query(self) -> dict[str, object]:
        return {**self._dry_run_query(), "fieldValidation": self.field_validation}


def connect(module: Module, *more_options: Mapping[str, Any]) -> Api:
    """Connect as the module's options say. Nothing is sent yet."""
    _note_turbo_mode(module)
    settings = resolve_settings(module.params, *more_options, warn=module.warn)
    return Api.open(settings, lambda: module.tmpdir, module.warn, bool(module.check_mode))


def resource_version(live: Object) -> str | None:
    version: str | None = dig(live, "metadata", "resourceVersion")
    return version


def guarded(body: Object, live: Object) -> Object:
    """Return the body of a write that the server refuses with 409 unless the object still is `live`."""
    if not resource_version(live):
        return body
    return {**body, "metadata": {**(body.get("metadata") or {}), "resourceVersion": resource_version(live)}}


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
    partial = page.get("kind") == "PartialObjectMetadataList"
    kind, api_version = (
        ("PartialObjectMetadata", page["apiVersion"]) if partial else (resource.kind, resource.api_version)
    )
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
