"""Reads objects, and waits for them, as k8s_info does."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .._data import Object
from .._errors import CoreException
from .._module import Result
from ._api import Api
from ._discovery import KindNotFound, Resource
from ._failures import RequestError
from ._hidden import hide_fields
from ._readiness import Verdict
from ._ref import Ref
from ._request import JSON
from ._subresources import require_subresource
from ._wait import Wait, cause, warn_of_failure
from ._watching import Observed, look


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
    try:
        resource = _resource(api, query.kind, query.api_version)
    except KindNotFound:
        message = f'Failed to find API for resource with apiVersion "{query.api_version}" and kind "{query.kind}"'
        return {"resources": [], "api_found": False, "msg": message}
    ref = api.ref(resource, query.namespace, query.name, labels=query.label_selectors, fields=query.field_selectors)
    if query.subresource:
        require_subresource(resource, query.subresource)
    try:
        if wait:
            objects = _await_absence(api, ref, wait) if until_gone else _await_all(api, ref, wait)
        else:
            objects = look(api, ref, _metadata_only(ref) if query.metadata_only else JSON)
        if query.subresource:
            objects = [part for live in objects for part in look(api, ref.of(live).sub(query.subresource))]
    except CoreException as failure:
        # A wait has put the failed request in words of its own.
        error = failure if isinstance(failure, RequestError) else failure.__cause__
        if error is None:
            raise
        using = {key: value for key, value in vars(query).items() if value and key != "hidden_fields"}
        raise CoreException(f"Exception '{error}' raised while trying to get resource using {using}") from error
    if wait and query.metadata_only:
        partial = {"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata"}
        objects = [{**partial, "metadata": live["metadata"]} for live in objects]
    if query.hidden_fields:
        objects = [hide_fields(live, query.hidden_fields) for live in objects]
    return {"resources": objects, "api_found": True}


def _resource(api: Api, kind: str, api_version: str) -> Resource:
    try:
        return api.discovery.find(kind, api_version)
    except KindNotFound:
        if not str(kind).endswith("List"):
            raise
        return api.discovery.find(kind.removesuffix("List"), api_version)


def _metadata_only(ref: Ref) -> str:
    return f"{JSON};as=PartialObjectMetadata{'' if ref.name else 'List'};g=meta.k8s.io;v=v1,{JSON}"


def _await_absence(api: Api, ref: Ref, wait: Wait) -> list[Object]:
    observed = wait.until_gone(api, ref)
    if not observed.verdict.ready:
        raise CoreException(f"{_timed_out(ref, observed.seconds)}: {ref}: {observed.why}")
    return []


def _await_all(api: Api, ref: Ref, wait: Wait) -> list[Object]:
    observed = wait.until(api, ref, lambda objects: Verdict(bool(objects), "nothing matches yet"))
    if not observed.objects:
        if observed.trouble:
            raise observed.trouble
        if wait.goal.strict or wait.goal.fields:
            raise CoreException(f"{_timed_out(ref, observed.seconds)}: {ref}: nothing matches")
        api.warn(f"No {ref} appeared within {wait.timeout} seconds. Set wait_strict to have that fail the task.")
        return []
    started = time.monotonic()
    # The selector is followed as its members come and go. Each one that gets ready starts a fresh timeout.
    while (unready := _unready(ref, wait, observed.objects)) or not observed.objects:
        if not observed.verdict.ready:
            raise CoreException(_failure(api, ref, observed, unready, int(time.monotonic() - started)))
        observed = _await_one_more(api, ref, wait, len(observed.objects) - len(unready))
    for live in observed.objects:
        warn_of_failure(api, ref.of(live), wait.goal.judge(live, ref.resource))
    return observed.objects


def _unready(ref: Ref, wait: Wait, objects: list[Object]) -> list[tuple[Object, Verdict]]:
    """List them with their verdicts, those that have failed first."""
    verdicts = ((live, wait.goal.judge(live, ref.resource)) for live in objects)
    return sorted((pair for pair in verdicts if not pair[1].ready), key=lambda pair: not pair[1].failed)


def _await_one_more(api: Api, ref: Ref, wait: Wait, ready: int) -> Observed:
    def judge(objects: list[Object]) -> Verdict:
        unready = _unready(ref, wait, objects)
        if not unready:
            return Verdict(bool(objects), "nothing matches any more")
        verdict = unready[0][1]
        why = verdict.why if ref.name else f"{len(objects) - len(unready)} of {len(objects)} ready"
        return Verdict(len(objects) - len(unready) > ready and not verdict.failed, why, verdict.failed)

    return wait.until(api, ref, judge)


def _failure(api: Api, ref: Ref, observed: Observed, unready: list[tuple[Object, Verdict]], seconds: int) -> str:
    if not unready:
        return f"{_timed_out(ref, seconds)}: {ref}: {observed.why}"
    live, verdict = unready[0]
    opening = f"{ref.of(live)} has failed" if verdict.failed else f"{_timed_out(ref, seconds)}: {ref.of(live)}"
    return f"{opening}: {cause(api, ref, replace(observed, verdict=verdict), live)}"


def _timed_out(ref: Ref, seconds: int) -> str:
    return f"Failed to gather information about {ref.resource.kind}(s) even after waiting for {seconds} seconds"
