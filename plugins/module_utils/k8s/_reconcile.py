"""Takes one document to the state that the task asks for."""

from __future__ import annotations

import time
from dataclasses import replace

from .._data import Object, dig
from ._additions import Additions
from ._api import Api
from ._deletion import delete, unserved
from ._discovery import KindNotFound, Resource
from ._filtering import selected
from ._hashes import HASHED_KINDS, hashed_name, name_field
from ._ordering import CRD, built_in_kind
from ._outcome import Outcome
from ._ref import Ref
from ._upsert import predict, skip_missing, upsert, write_subresource
from ._wait import complaint
from .exceptions import ResourceTimeout


class Reconciler:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.additions = Additions(api)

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
        if built_in_kind(outcome.definition) != CRD:
            self.additions.await_kinds()
        try:
            resource = _resource(api, outcome)
        except KindNotFound as error:
            self._without_kind(outcome, error)
            return
        ref, document = _address(api, resource, outcome)
        if options.state == "absent":
            delete(api, ref, outcome)
        elif options.subresource:
            write_subresource(api, ref.sub(options.subresource), document, outcome)
        else:
            upsert(api, ref, document, outcome, self.additions)
            if outcome.entry["changed"]:
                self.additions.note(outcome.after)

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

    def _without_kind(self, outcome: Outcome, error: KindNotFound) -> None:
        definition, state = outcome.definition, outcome.options.state
        if error.ambiguous or not definition.get("kind") or not (state == "absent" or self._api.dry_run):
            raise error
        if state == "absent":
            outcome.warn(unserved(error))
        elif state == "patched":
            skip_missing(outcome, definition)
        else:
            api_version, kind = str(definition.get("apiVersion")), str(definition["kind"])
            resource = Resource(api_version, kind, "", bool(dig(definition, "metadata", "namespace")))
            predict(Ref(resource), dict(definition), outcome, error, resource.group_kind in self.additions.kinds)


def _address(api: Api, resource: Resource, outcome: Outcome) -> tuple[Ref, Object]:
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
