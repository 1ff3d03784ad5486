"""`state: absent`: by name, by selector, or everything of a kind."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.discovery import KindNotFound
from .._cluster.client.errors import explained
from .._cluster.client.ref import ALL_NAMESPACES, NAMESPACE_HINT, Ref
from .._objects.selector import filter_message
from .._objects.targets import empty_options, real_selectors
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .options import TaskOptions
from .results import FilteredOut

_NARROWING_OPTIONS = ("name", "src", "resource_definition")


def delete(api: Api, ref: Ref, options: TaskOptions) -> Iterator[Change | FilteredOut]:
    """Without a name and without a selector, this deletes nothing."""
    if not (ref.name or options.label_selectors):
        return
    target = deletion_target(api, ref, options)
    if target.lacks_namespace:
        api.warn(f"{ref} was not looked for, because it has no namespace; {NAMESPACE_HINT}.")
    with explained("Failed to retrieve requested object", target):
        found = api.read_all(target)
    if found and target.scope is ALL_NAMESPACES:
        api.warn(
            f"label_selectors deletes every matching {ref.resource.kind} in all namespaces, "
            "because the task has no namespace. Set namespace to delete in only one."
        )
    for live in found:
        if ref.name and (message := filter_message(options.label_selectors, live, api.warn)):
            yield FilteredOut(message)
            continue
        with explained("Failed to delete object", ref.of(live)):
            answer = api.delete(ref.of(live), dig(live, "metadata", "uid"), options.write.delete_options)
        if answer is not None:
            yield Change(ref.of(live), "delete", live, answer)


def deletion_target(api: Api, ref: Ref, options: TaskOptions) -> Ref:
    return ref if ref.name else api.select(ref.resource, ref.namespace, labels=options.label_selectors)


def deletes_all(params: Mapping[str, Any]) -> bool:
    """An option that is given but empty counts as given: an empty variable must not delete a whole kind."""
    narrowed = any(params.get(option) is not None for option in _NARROWING_OPTIONS)
    return _asks_for_all(params) and not narrowed


def warn_of_empty_target(api: Api, params: Mapping[str, Any]) -> None:
    empty = empty_options(params, *_NARROWING_OPTIONS)
    if _asks_for_all(params) and empty and not any(map(params.get, _NARROWING_OPTIONS)):
        api.warn(f"delete_all is ignored, because {empty[0]} is given but empty. Leave it out to delete all.")


def documents_for_delete_all(api: Api, params: Mapping[str, Any]) -> list[Object]:
    if not params.get("kind"):
        raise CoreException("'kind' option is required to specify the resource type.")
    try:
        resource = api.discovery.find_now(params["kind"], params.get("api_version"))
    except KindNotFound as error:
        if not error.may_lack_crd:
            raise
        api.warn(nothing_to_delete(error))
        return []
    if api.ref(resource, params.get("namespace")).lacks_namespace:
        api.warn(f"delete_all deletes no {resource.kind} without a namespace; {NAMESPACE_HINT}.")
        return []
    selectors = real_selectors(params.get("label_selectors"))
    ref = api.select(resource, params.get("namespace"), labels=selectors)
    if params.get("label_selectors") is not None and not selectors:
        api.warn(f"label_selectors is blank, so delete_all deletes every {ref}. Leave it out if that is meant.")
    with explained("Failed to retrieve requested object", ref):
        return api.read_all(ref)


def nothing_to_delete(error: KindNotFound) -> str:
    return f"There is nothing to delete, because the server has no such kind: {error}"


def _asks_for_all(params: Mapping[str, Any]) -> bool:
    return bool(params.get("delete_all")) and params.get("state") == "absent"
