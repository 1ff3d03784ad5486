"""`state: absent`: by name, by selector, or everything of a kind."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._data import Object, dig
from .._errors import CoreException
from ._api import Api
from ._discovery import KindNotFound
from ._failures import explained
from ._filtering import selected
from ._hidden import hide_fields
from ._outcome import Outcome
from ._ref import NAMESPACE_HINT, Ref
from ._watching import look


def delete(api: Api, ref: Ref, outcome: Outcome) -> None:
    options = outcome.options
    if options.wait and not api.dry_run:
        outcome.entry["duration"] = 0
    if ref.name and ref.lacks_namespace:
        api.warn(f"{ref} was not looked for, because it has no namespace; {NAMESPACE_HINT}.")
    if not ref.name:
        if not options.label_selectors:
            return
        ref = replace(ref, label_selector=",".join(options.label_selectors))
    with explained("Failed to retrieve requested object", ref):
        found = look(api, ref)
    answers = []
    for live in found:
        if ref.name and not selected(live, outcome):
            continue
        with explained("Failed to delete object", ref.of(live)):
            answer = api.delete(ref.of(live), dig(live, "metadata", "uid"), options.delete_options)
        outcome.ref, outcome.before = ref, live
        if answer is not None:
            answers.append(hide_fields(answer, options.hidden_fields))
            outcome.entry["result"] = answers[0] if ref.name else answers
            outcome.record_deletion(ref.of(live), live)


def deletes_all(params: Mapping[str, Any]) -> bool:
    narrowed = any(params.get(option) for option in ("name", "src", "resource_definition"))
    return bool(params.get("delete_all")) and params.get("state") == "absent" and not narrowed


def everything(api: Api, params: Mapping[str, Any]) -> list[Object]:
    """Return a document for each object that `delete_all` means."""
    if not params.get("kind"):
        raise CoreException("'kind' option is required to specify the resource type.")
    try:
        resource = api.discovery.find(params["kind"], params.get("api_version"))
    except KindNotFound as error:
        if error.ambiguous:
            raise
        api.warn(unserved(error))
        return []
    ref = api.ref(resource, params.get("namespace"), labels=params.get("label_selectors"))
    if ref.lacks_namespace:
        api.warn(f"delete_all deletes no {resource.kind} without a namespace; {NAMESPACE_HINT}.")
        return []
    with explained("Failed to retrieve requested object", ref):
        return look(api, ref)


def unserved(error: KindNotFound) -> str:
    return f"There is nothing to delete, because the server has no such kind: {error}"
