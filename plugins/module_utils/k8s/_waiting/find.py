"""Reads objects, and waits for them, as k8s_info does."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..._data import Object
from ..._errors import CoreException
from ..._module import Result
from .._client.api import Api
from .._client.discovery import KindNotFound, Resource
from .._client.errors import RequestError
from .._client.ref import NAMESPACE_HINT, Ref
from .._client.request import JSON, METADATA_ONLY, METADATA_ONLY_LIST
from .._client.subresources import require_subresource
from .._objects.hidden_fields import hide_fields
from .readiness import Goal, Verdict
from .wait import Wait, cause, warn_of_failure
from .watching import Observed

_KIND_POLL_SECONDS = 0.5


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
        resource = _resource(api, query)
    except KindNotFound as error:
        if not (wait and wait.goal.must_exist) or until_gone:
            return _without_api(api, query, error)
        resource, wait = _await_kind(api, query, wait)
    ref = api.select(resource, query.namespace, query.name, labels=query.label_selectors, fields=query.field_selectors)
    if query.subresource:
        require_subresource(resource, query.subresource)
    warn_of_missing_namespace(api, ref)
    try:
        if wait is None:
            objects = api.read_all(ref, _metadata_only(ref) if query.metadata_only else JSON)
        elif until_gone:
            objects = _await_absence(api, ref, wait)
        else:
            objects = _await_all(api, ref, wait)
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


def _resource(api: Api, query: Query) -> Resource:
    try:
        return api.discovery.find(query.kind, query.api_version)
    except KindNotFound:
        if not str(query.kind).endswith("List"):
            raise
        return api.discovery.find(query.kind.removesuffix("List"), query.api_version)


def _without_api(api: Api, query: Query, error: KindNotFound) -> Result:
    if error.ambiguous:
        api.warn(str(error))
    message = f'Failed to find API for resource with apiVersion "{query.api_version}" and kind "{query.kind}"'
    return {"resources": [], "api_found": False, "msg": message}


def _await_kind(api: Api, query: Query, wait: Wait) -> tuple[Resource, Wait]:
    """Return the resource once the server serves it, and the wait with the time that is left."""
    started = time.monotonic()
    while True:
        waited = time.monotonic() - started
        try:
            return _resource(api, query), replace(wait, timeout=max(wait.timeout - waited, 0))
        except KindNotFound as error:
            if error.ambiguous:
                raise
            if waited >= wait.timeout:
                raise CoreException(f"{_timed_out(query.kind, int(waited))}: {error}", api_found=False) from error
        except RequestError as error:
            # An aggregated API answers 503 until its server runs.
            if not error.transient or waited >= wait.timeout:
                raise
        time.sleep(_KIND_POLL_SECONDS)


def _metadata_only(ref: Ref) -> str:
    return METADATA_ONLY if ref.name else METADATA_ONLY_LIST


def _await_absence(api: Api, ref: Ref, wait: Wait) -> list[Object]:
    observed = wait.until_gone(api, ref)
    if not observed.verdict.ready:
        raise CoreException(f"{_timed_out(ref.resource.kind, observed.seconds)}: {ref}: {observed.why}")
    return []


class _AllReady:
    """Judges the matches as they come and go. The first match, and each one that gets ready, restart the timeout."""

    def __init__(self, ref: Ref, goal: Goal) -> None:
        self.first_match_at: float | None = None
        self._ref = ref
        self._goal = goal
        self._most_ready = -1
        # By the identity of each object, so that an event costs one verdict and not one for every match.
        self._verdicts: dict[int, tuple[Object, Verdict]] = {}

    def __call__(self, objects: list[Object]) -> Verdict:
        if not objects:
            return Verdict(False, "nothing matches any more" if self.first_match_at else "nothing matches yet")
        self.first_match_at = self.first_match_at or time.monotonic()
        self._verdicts = {
            id(live): self._verdicts.get(id(live)) or (live, self._goal.judge(live, self._ref.resource))
            for live in objects
        }
        unready = [(live, verdict) for live, verdict in self._verdicts.values() if not verdict.ready]
        if not unready:
            return Verdict(True)
        live, verdict = next((pair for pair in unready if pair[1].failed), unready[0])
        ready = len(objects) - len(unready)
        progressed = ready > self._most_ready
        self._most_ready = max(ready, self._most_ready)
        why = verdict.why if self._ref.name else f"{ready} of {len(objects)} ready"
        return Verdict(False, why, verdict.failed, waiting_for=live, restarts_timeout=progressed)


def _await_all(api: Api, ref: Ref, wait: Wait) -> list[Object]:
    judge = _AllReady(ref, wait.goal)
    observed = wait.until(api, ref, judge)
    if observed.verdict.ready:
        for live in observed.objects:
            warn_of_failure(api, ref.of(live), wait.goal.judge(live, ref.resource))
        return observed.objects
    if judge.first_match_at:
        raise CoreException(_failure(api, ref, wait, observed, int(time.monotonic() - judge.first_match_at)))
    if observed.trouble:
        raise observed.trouble
    if wait.goal.must_exist:
        raise CoreException(f"{_timed_out(ref.resource.kind, observed.seconds)}: {ref}: nothing matches")
    api.warn(f"No {ref} appeared within {wait.timeout} seconds. Set wait_strict to have that fail the task.")
    return []


def _failure(api: Api, ref: Ref, wait: Wait, observed: Observed, seconds: int) -> str:
    timed_out = _timed_out(ref.resource.kind, seconds)
    live = observed.verdict.waiting_for
    if live is None:
        return f"{timed_out}: {ref}: {observed.why}"
    verdict = wait.goal.judge(live, ref.resource)
    opening = f"{ref.of(live)} has failed" if verdict.failed else f"{timed_out}: {ref.of(live)}"
    return f"{opening}: {cause(api, ref, replace(observed, verdict=verdict), live)}"


def _timed_out(kind: str, seconds: int) -> str:
    return f"Failed to gather information about {kind}(s) even after waiting for {seconds} seconds"
