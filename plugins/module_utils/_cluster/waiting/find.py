"""Reads objects, and waits for them, as k8s_info does."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass

from ..._objects.hidden_fields import hide_fields
from ..._runtime.errors import CoreException
from ..._runtime.module import Result
from ..client.api import Api
from ..client.discovery import KindNotFound, Resource
from ..client.errors import RequestError
from ..client.ref import NAMESPACE_HINT, Ref
from ..client.request import JSON, METADATA_ONLY, METADATA_ONLY_LIST
from ..client.subresources import require_subresource
from .wait import Wait


@dataclass(frozen=True)
class Query:
    kind: str
    api_version: str
    name: str | None = None
    namespace: str | None = None
    label_selectors: Iterable[str] | None = None
    field_selectors: Iterable[str] | None = None
    hidden_fields: Iterable[str] | None = None
    metadata_only: bool = False
    subresource: str | None = None


def find(api: Api, query: Query, wait: Wait | None = None, until_gone: bool = False) -> Result:
    """`until_gone` is the Python API's form of wait_state=absent. For it, what cannot be looked for counts as gone."""
    must_be_gone = bool(wait and wait.goal.absent)
    try:
        resource = _resource(api, query, may_wait=not (must_be_gone or until_gone))
    except KindNotFound as error:
        if must_be_gone:
            raise CoreException(f"Cannot wait until no {query.kind} exists: {error}", api_found=False) from error
        if not (wait and wait.goal.must_exist) or until_gone:
            return _without_api(api, query, error)
        from .matches import await_kind

        resource, wait = await_kind(query.kind, lambda: _resource(api, query), wait)
    ref = api.select(resource, query.namespace, query.name, labels=query.label_selectors, fields=query.field_selectors)
    if query.subresource:
        require_subresource(resource, query.subresource)
    if must_be_gone and ref.lacks_namespace:
        raise CoreException(ref.namespace_advice)
    warn_of_missing_namespace(api, ref)
    try:
        if wait is None:
            objects = api.read_all(ref, _metadata_only(ref) if query.metadata_only else JSON)
        else:
            from .matches import await_absence, await_matches

            objects = await_absence(api, ref, wait) if until_gone or must_be_gone else await_matches(api, ref, wait)
        if query.subresource:
            objects = [part for live in objects for part in api.read_all(ref.of(live).sub(query.subresource))]
    except RequestError as error:
        using = {key: value for key, value in vars(query).items() if value and key != "hidden_fields"}
        raise CoreException(f"Exception '{error.cause}' raised while trying to get resource using {using}") from error
    if wait and query.metadata_only:
        partial = {"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata"}
        objects = [{**partial, "metadata": live["metadata"]} for live in objects]
    if query.hidden_fields:
        objects = [hide_fields(live, query.hidden_fields) for live in objects]
    return {"resources": objects, "api_found": True}


def warn_of_missing_namespace(api: Api, ref: Ref) -> None:
    if ref.name and ref.lacks_namespace:
        api.warn(f"{ref} was not looked for, because it has no namespace; {NAMESPACE_HINT}.")


def _resource(api: Api, query: Query, may_wait: bool = False) -> Resource:
    """A list's kind, such as PodList, stands for that of its items, unless a kind really has that name."""
    kind = query.kind
    if str(kind).endswith("List"):
        with contextlib.suppress(KindNotFound):
            return api.discovery.find_now(kind, query.api_version)
        kind = kind.removesuffix("List")
    discover = api.discovery.find if may_wait else api.discovery.find_now
    return discover(kind, query.api_version)


def _without_api(api: Api, query: Query, error: KindNotFound) -> Result:
    if error.ambiguous:
        api.warn(str(error))
    message = f'Failed to find API for resource with apiVersion "{query.api_version}" and kind "{query.kind}"'
    return {"resources": [], "api_found": False, "msg": message}


def _metadata_only(ref: Ref) -> str:
    return METADATA_ONLY if ref.name else METADATA_ONLY_LIST
