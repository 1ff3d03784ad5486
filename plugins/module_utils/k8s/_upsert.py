"""`state: present` and `state: patched`: creates or updates one object, whatever other writers do meanwhile."""

from __future__ import annotations

from .._data import Object, dig
from .._errors import CoreException
from . import _writes
from ._additions import Additions
from ._api import Api
from ._failures import ApiError, explained
from ._outcome import Outcome
from ._recreate import is_about_immutable_fields, recreate
from ._ref import Ref
from ._subresources import request_token, require_subresource, subresource_body

_RACES = 3


def predict(ref: Ref, document: Object, outcome: Outcome, error: CoreException, foreseen: bool) -> None:
    """In check mode, count an object as new whose namespace or kind does not exist yet."""
    outcome.record_write(ref, "apply" if outcome.options.apply else "create", {}, document)
    if not foreseen:
        outcome.warn(f"The server could not check {outcome}, which would be created: {error}")


def upsert(api: Api, ref: Ref, document: Object, outcome: Outcome, additions: Additions) -> None:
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
            skip_missing(outcome, document)
            return
        if live is None:
            conflict = _create(api, ref, document, outcome, additions)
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


def _create(api: Api, ref: Ref, document: Object, outcome: Outcome, additions: Additions) -> ApiError | None:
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
            predict(ref, document, outcome, error, ref.namespace in additions.namespaces)
    return None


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


def write_subresource(api: Api, ref: Ref, document: Object, outcome: Outcome) -> None:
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
        skip_missing(outcome, document)
    else:
        _update(api, ref, subresource_body(ref, document), live, outcome)


def skip_missing(outcome: Outcome, document: Object) -> None:
    outcome.warn(
        f"resource 'kind={document['kind']},name={dig(document, 'metadata', 'name')}' was not found "
        "but will not be created as 'state' parameter has been set to 'patched'"
    )
