"""Takes one document to the state that the task asks for."""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace

from .._data import Object, dig
from .._errors import CoreException
from . import _writes
from ._api import Api
from ._deletion import delete, unserved
from ._discovery import KindNotFound, Resource
from ._failures import ApiError, RequestError, explained
from ._filtering import selected
from ._hashes import HASHED_KINDS, hashed_name, name_field
from ._ordering import CRD
from ._outcome import Outcome
from ._recreate import is_about_immutable_fields, recreate
from ._ref import Ref
from ._subresources import request_token, require_subresource, subresource_body
from ._wait import complaint
from .exceptions import ResourceTimeout

_RACES = 3
_NEW_KIND_SECONDS = 10


class Reconciler:
    def __init__(self, api: Api) -> None:
        self._api = api
        # What check mode has only pretended to create: namespaces by name, kinds as (group, kind).
        self._pretended: set[object] = set()
        self._new_kinds: list[Object] = []

    def run(self, outcome: Outcome) -> None:
        self.write(outcome)
        self.wait(outcome)

    def write(self, outcome: Outcome) -> None:
        options = outcome.options
        api = replace(self._api, warn=outcome.warn, field_validation=options.field_validation)
        if options.state == "absent":
            outcome.entry["method"] = "delete"
        elif not selected(outcome.definition, outcome):
            return
        if outcome.definition.get("kind") != CRD:
            self.await_new_kinds()
        try:
            resource = _resource(api, outcome)
        except KindNotFound as error:
            self._without_kind(outcome, error)
            return
        ref, document = address(api, resource, outcome)
        if options.state == "absent":
            delete(api, ref, outcome)
        elif options.subresource:
            _write_subresource(api, ref.sub(options.subresource), document, outcome)
        else:
            self._write_object(api, ref, document, outcome)
            self._remember(outcome)

    def wait(self, outcome: Outcome, deadline: float | None = None) -> None:
        wait, ref = outcome.options.wait, outcome.ref
        if wait is None or ref is None or self._api.dry_run:
            return
        if deadline is not None:
            wait = replace(wait, timeout=max(deadline - time.monotonic(), 0))
        api = replace(self._api, warn=outcome.warn)
        if outcome.options.state == "absent":
            observed = wait.until_gone(api, ref, dig(outcome.before, "metadata", "uid") if ref.name else None)
        elif "get" in ref.resource.verbs:
            observed = wait.until_ready(api, ref)
            if observed.objects and outcome.options.subresource != "scale":
                outcome.show(observed.objects[0])
        else:
            return
        outcome.entry["duration"] = observed.seconds
        if not observed.verdict.ready:
            name = dig(outcome.definition, "metadata", "name") or ref.name
            timed_out = f'"{ref.resource.kind}" "{name}": Timed out waiting on resource'
            raise ResourceTimeout(complaint(api, ref, observed, timed_out), outcome.entry)

    def await_new_kinds(self) -> None:
        """Wait until the CRDs just written are served. The next document or task comes sooner than that."""
        definitions, self._new_kinds = self._new_kinds, []
        deadline = time.monotonic() + _NEW_KIND_SECONDS
        for spec in (definition["spec"] for definition in definitions):
            for version in (f"{spec['group']}/{entry['name']}" for entry in spec["versions"] if entry.get("served")):
                while time.monotonic() < deadline and not self._serves(version, spec["names"]["plural"]):
                    time.sleep(0.02)

    def _serves(self, api_version: str, plural: str) -> bool:
        with contextlib.suppress(RequestError):
            return any(resource.plural == plural for resource in self._api.discovery.resources(api_version))
        return False

    def _remember(self, outcome: Outcome) -> None:
        written = outcome.after if outcome.entry["changed"] else {}
        if written.get("kind") == "Namespace":
            self._pretended.add(dig(written, "metadata", "name"))
        elif written.get("kind") == CRD and self._api.dry_run:
            self._pretended.add((written["spec"]["group"], written["spec"]["names"]["kind"]))
        elif written.get("kind") == CRD:
            self._new_kinds.append(written)

    def _without_kind(self, outcome: Outcome, error: KindNotFound) -> None:
        definition, state = outcome.definition, outcome.options.state
        if error.ambiguous or not definition.get("kind") or not (state == "absent" or self._api.dry_run):
            raise error
        if state == "absent":
            outcome.warn(unserved(error))
        elif state == "patched":
            _skip_missing(outcome, definition)
        else:
            api_version, kind = str(definition.get("apiVersion")), str(definition["kind"])
            resource = Resource(api_version, kind, "", bool(dig(definition, "metadata", "namespace")))
            self._predict(Ref(resource), dict(definition), outcome, (resource.group, kind), error)

    def _predict(self, ref: Ref, document: Object, outcome: Outcome, missing: object, error: CoreException) -> None:
        """In check mode, count an object as new whose namespace or kind does not exist yet."""
        outcome.record_write(ref, "apply" if outcome.options.apply else "create", {}, document)
        if missing not in self._pretended:
            outcome.warn(f"The server could not check {outcome}, which would be created: {error}")

    def _write_object(self, api: Api, ref: Ref, document: Object, outcome: Outcome) -> None:
        options = outcome.options
        if options.apply and not ref.name:
            kind = f"{ref.resource.api_version}.{ref.resource.kind}"
            raise CoreException(f"Failed to apply object: name is required to apply {kind}")
        conflict = None
        # Another writer may create or delete the object between our read and our write.
        for attempt in range(_RACES):
            try:
                with explained("Failed to retrieve requested object", ref):
                    live = api.get(ref) if ref.name else None
            except CoreException as error:
                if not _request_project(api, ref, document, outcome, error):
                    raise
                return
            if live is None and options.state == "patched":
                _skip_missing(outcome, document)
                return
            if live is None:
                conflict = self._create(api, ref, document, outcome)
                if conflict is None:
                    return
            elif _update(api, ref, document, live, outcome, may_vanish=attempt < _RACES - 1):
                if conflict and conflict.resent:  # The other writer was our own first attempt.
                    outcome.record_write(ref, "apply" if options.apply else "create", {}, outcome.after)
                return
        outcome.entry["method"] = "create"
        outcome.warn(
            f"{ref.name} was not found, but creating it returned a 409 Conflict error. "
            "It may be in the middle of being created or deleted."
        )

    def _create(self, api: Api, ref: Ref, document: Object, outcome: Outcome) -> ApiError | None:
        """Return the conflict if the object turns out to exist."""
        method = "apply" if outcome.options.apply else "create"
        with explained(f"Failed to {method} object", ref):
            try:
                outcome.record_write(ref, method, {}, _writes.create(api, ref, document, outcome.options))
            except ApiError as error:
                if error.status == 409 and ref.name and not error.causes:
                    return error
                if not (api.dry_run and error.lacks_namespace):
                    raise
                self._predict(ref, document, outcome, ref.namespace, error)
        return None


def address(api: Api, resource: Resource, outcome: Outcome) -> tuple[Ref, Object]:
    """Return where the document goes, and the document as it is sent."""
    definition = outcome.definition
    metadata = dict(definition.get("metadata") or {})
    document = {**definition, "kind": resource.kind, "apiVersion": resource.api_version, "metadata": metadata}
    named = metadata.get("name") or metadata.get("generateName")
    if outcome.options.append_hash and resource.group_kind in HASHED_KINDS and named:
        metadata[name_field(document)] = hashed_name(document)
        for ignored in filter(document.get, ("stringData", "binaryData")):
            outcome.warn(f"append_hash does not count {ignored}: changing it leaves the name of {named} as it is.")
    ref = api.ref(resource, metadata.get("namespace"), metadata.get("name"))
    if ref.namespace and not metadata.get("namespace"):
        metadata["namespace"] = ref.namespace
    return ref, document


def _resource(api: Api, outcome: Outcome) -> Resource:
    if outcome.options.subresource == "token" and outcome.definition.get("kind") == "TokenRequest":
        return api.discovery.find("ServiceAccount", "v1")
    return api.discovery.find(outcome.definition.get("kind"), outcome.definition.get("apiVersion"))


def _update(api: Api, ref: Ref, document: Object, live: Object, outcome: Outcome, may_vanish: bool = False) -> bool:
    """Return False if the object has vanished since it was read."""
    options = outcome.options
    method = "apply" if options.apply else "replace" if options.force else "update"
    with explained(f"Failed to {'patch' if method == 'update' else method} object", ref):
        try:
            before, after = _writes.update(api, ref, document, live, options)
        except ApiError as error:
            if error.status == 404 and may_vanish:
                return False
            if not (options.recreate and is_about_immutable_fields(error)):
                raise
            method, before, after = "recreate", live, recreate(api, ref, document, live, outcome)
    outcome.record_write(ref, method, before, after)
    return True


def _request_project(api: Api, ref: Ref, document: Object, outcome: Outcome, refusal: CoreException) -> bool:
    """On OpenShift, a user who may not read a project may still ask for it. Return whether this is that case."""
    is_project = ref.resource.kind in ("Project", "ProjectRequest")
    if not (is_project and refusal.fields.get("reason") == "Forbidden" and outcome.options.state == "present"):
        return False
    requests = api.discovery.find("ProjectRequest", ref.resource.api_version)
    with explained("Failed to create object", ref):
        outcome.record_write(ref, "create", {}, api.create(Ref(requests), {**document, "kind": requests.kind}))
    return True


def _write_subresource(api: Api, ref: Ref, document: Object, outcome: Outcome) -> None:
    require_subresource(ref.resource, ref.subresource or "")
    if not ref.name:
        raise CoreException(f"subresource needs the name of the {ref.resource.kind}")
    if ref.subresource == "token":
        outcome.show(request_token(api, ref, document))
        outcome.entry.update(changed=True, method="create")
        return
    with explained("Failed to retrieve requested object", ref):
        live = api.get(ref) if outcome.options.state == "patched" else api.read(ref)
    if live is None:
        _skip_missing(outcome, document)
    else:
        _update(api, ref, subresource_body(ref, document), live, outcome)


def _skip_missing(outcome: Outcome, document: Object) -> None:
    outcome.warn(
        f"resource 'kind={document['kind']},name={dig(document, 'metadata', 'name')}' was not found "
        "but will not be created as 'state' parameter has been set to 'patched'"
    )
