"""Reads objects, and waits for them, as k8s_info does."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..._objects.hidden_fields import hide_fields
from ..._objects.selector import check_requirements, field_requirement
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.module import Params, Result
from ..client.api import Api
from ..client.discovery import KindNotFound, Resource
from ..client.errors import RequestError
from ..client.ref import ALL_NAMESPACES, Ref
from ..client.request import JSON, METADATA_ONLY, METADATA_ONLY_LIST
from ..client.subresources import require_subresource
from ..target import Target, still_matches
from . import diagnosis, survey
from .readiness import READY, Verdict, not_yet, ready_if
from .wait import Observed, Wait, gone

# Returns those of the objects read that the task means.
Narrow = Callable[[list[Object]], list[Object]]

# A verdict may depend on other objects, such as the pods of a claim.
_VERDICT_LIFE_SECONDS = 1


@dataclass(frozen=True)
class Query:
    target: Target
    wait: Wait
    # Wait until nothing matches.
    until_gone: bool = False
    # How many matches must be ready. None means all of them.
    count: int | None = None
    hidden_fields: tuple[str, ...] = ()
    metadata_only: bool = False
    subresource: str | None = None

    @classmethod
    def of(cls, params: Params) -> Query:
        """Read the options, of which any may be missing."""
        query = cls(
            Target.of(params),
            Wait.of(params),
            params.get("wait_state") == "absent",
            params.get("wait_count"),
            tuple(params.get("hidden_fields") or ()),
            bool(params.get("metadata_only")),
            params.get("subresource"),
        )
        check_target(query.target)
        if query.count is not None:
            _check_count(query.count, query)
        if query.until_gone and not query.wait.enabled:
            raise CoreException("wait_state=absent needs wait: true")
        for option in ("wait_condition", "wait_fields", "wait_fail_fields", "wait_count"):
            if query.until_gone and params.get(option):
                raise CoreException(f"{option} cannot be used with wait_state=absent")
        return query


def check_target(target: Target) -> None:
    """Refuse malformed selectors, and an empty variable that would turn into a list of the whole kind."""
    # Beside a name, the server never sees the selectors.
    if target.name:
        check_requirements(target.labels, target.fields)
    if set(target.empty) - {"namespace"}:
        target.for_write("return", whole_kind=True)


def find(api: Api, query: Query) -> Result:
    started = time.monotonic()
    try:
        resource = _resource(api, query)
    except KindNotFound as error:
        return _without_api(query, error)
    # The wait for the kind counts against the timeout.
    wait = replace(query.wait, timeout=max(query.wait.timeout - int(time.monotonic() - started), 0))
    try:
        objects = _objects(api, resource, replace(query, wait=wait))
    except RequestError as error:
        message = f"Exception '{error.cause}' raised while trying to get resource using {_using(query.target)}"
        raise CoreException(message, **error.fields) from error
    except CoreException as error:
        error.fields = {"api_found": True, "resources": _shown(error.fields.get("resources", []), query)}
        raise
    return {"resources": _shown(objects, query), "api_found": True}


def read(api: Api, target: Target, resource: Resource, metadata_only: bool = False) -> list[Object]:
    ref, narrow = _search(api, target, resource)
    partial = METADATA_ONLY if ref.name else METADATA_ONLY_LIST
    return narrow(api.read_all(ref, partial if metadata_only else JSON))


def _objects(api: Api, resource: Resource, query: Query) -> list[Object]:
    if query.subresource:
        require_subresource(resource, query.subresource)
    ref, narrow = _search(api, query.target, resource)
    if not query.wait.enabled:
        objects = read(api, query.target, resource, query.metadata_only)
    elif query.until_gone:
        opening = f"{_timed_out(resource.kind, query.wait.timeout)}: {ref}"
        query.wait.until(api, ref, lambda present: gone(ref, narrow(present)), opening)
        objects = []
    else:
        objects = _Matches(api, ref, query.wait, query.count).await_ready(narrow)
    if query.subresource:
        return [part for live in objects for part in api.read_all(ref.of(live).sub(query.subresource))]
    return objects


def _search(api: Api, target: Target, resource: Resource) -> tuple[Ref, Narrow]:
    """Return what to read, and a test for the part of the target that the request cannot carry."""
    ref = target.search(api, resource)
    if not ref.name:
        return ref, list
    if ref.scope is not ALL_NAMESPACES:
        return ref, lambda objects: [live for live in objects if still_matches(api, ref, live)]
    # Only a list spans namespaces, and an aggregated API may ignore its field selector.
    fields = ",".join((*target.fields, field_requirement("metadata.name", ref.name)))
    everywhere = replace(ref, name=None, field_selector=fields)
    return everywhere, lambda objects: [live for live in objects if dig(live, "metadata", "name") == ref.name]


def _resource(api: Api, query: Query) -> Resource:
    if not query.wait.enabled:
        return _discover(api, query.target, api.discovery.find)
    if query.until_gone:
        return _discover(api, query.target, api.discovery.find_now)
    return query.wait.until_served(lambda: _discover(api, query.target, api.discovery.find))


def _discover(api: Api, target: Target, find_kind: Callable[[str, str], Resource]) -> Resource:
    """A list's kind, such as PodList, stands for that of its items, unless a kind really has that name."""
    if target.kind.endswith("List"):
        with contextlib.suppress(KindNotFound):
            return api.discovery.find_now(target.kind, target.api_version)
    return find_kind(target.kind.removesuffix("List"), target.api_version)


def _without_api(query: Query, error: KindNotFound) -> Result:
    target = query.target
    nothing: Result = {"resources": [], "api_found": False}
    if error.ambiguous:
        raise CoreException(error, **nothing) from error
    if query.wait.enabled and query.until_gone:
        raise CoreException(f"Cannot wait until no {target.kind} exists: {error}", **nothing) from error
    if query.wait.enabled:
        raise CoreException(f"{_timed_out(target.kind, query.wait.timeout)}: {error}", **nothing) from error
    message = f'Failed to find API for resource with apiVersion "{target.api_version}" and kind "{target.kind}"'
    return {**nothing, "msg": message}


def _shown(objects: list[Object], query: Query) -> list[Object]:
    # A wait has read whole objects.
    if query.wait.enabled and query.metadata_only:
        partial = {"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata"}
        objects = [{**partial, "metadata": live["metadata"]} for live in objects]
    return [hide_fields(live, query.hidden_fields) for live in objects] if query.hidden_fields else objects


def _using(target: Target) -> Object:
    identity = {key: getattr(target, key) for key in ("kind", "api_version", "name", "namespace")}
    using = {**identity, "label_selectors": list(target.labels), "field_selectors": list(target.fields)}
    return {key: value for key, value in using.items() if value}


def _check_count(count: int, query: Query) -> None:
    if not query.wait.enabled:
        raise CoreException("wait_count needs wait: true")
    if count < 1:
        raise CoreException("wait_count must be at least 1. To wait until nothing matches, set wait_state: absent.")
    if count > 1 and query.target.name and query.target.namespace:
        raise CoreException("wait_count cannot be above 1 with name, which matches at most one object")


def _timed_out(kind: str, seconds: float) -> str:
    return f"Failed to gather information about {kind}(s) even after waiting for {int(seconds)} seconds"


class _Matches:
    """Judges the matches as they come and go.

    Without a count, all must be ready, and the timeout restarts at the first match and at each one that gets ready.
    """

    def __init__(self, api: Api, ref: Ref, wait: Wait, count: int | None) -> None:
        self._objects: list[Object] = []
        self._first_seen_at: float | None = None
        self._api = api
        self._ref = ref
        self._wait = wait
        self._count = count
        self._most_ready = -1
        # By the identity of each object, so that an event costs one verdict and not one for every match.
        self._verdicts: dict[int, Verdict] = {}
        self._renewed_at = 0.0

    def await_ready(self, narrow: Narrow) -> list[Object]:
        """Return all matches once they are ready, or once the count of them is."""
        observed = self._wait.observe(self._api, self._ref, lambda objects: self._judge(narrow(objects)))
        if observed.verdict.ready:
            return self._objects
        if observed.trouble and not self._first_seen_at:
            raise observed.trouble
        raise self._failure(observed)

    def _judge(self, objects: list[Object]) -> Verdict:
        self._note(objects)
        if not objects:
            return not_yet("nothing matches any more" if self._first_seen_at else "nothing matches")
        self._first_seen_at = self._first_seen_at or time.monotonic()
        unready = [verdict for verdict in self._verdicts.values() if not verdict.ready]
        ready = len(objects) - len(unready)
        if self._count and not self._ref.name:
            # Others may still make up for a match that has failed, so only wait_fail_fields ends the wait early.
            for verdict in unready:
                if verdict.failed and self._wait.goal.field_failure(verdict.waiting_for or {}):
                    return verdict
            # No one member holds up the wait, so a silent watch is checked by a list.
            why = f"{ready} of the {self._count} required are ready, of {len(objects)} that match"
            return ready_if(ready >= self._count, why)
        if not unready:
            return READY
        verdict = next((verdict for verdict in unready if verdict.failed), unready[0])
        progressed = ready > self._most_ready
        self._most_ready = max(ready, self._most_ready)
        why = verdict.why if self._ref.name else f"{ready} of {len(objects)} ready"
        return replace(verdict, why=why, restarts_timeout=progressed and not self._count)

    def _failure(self, observed: Observed) -> CoreException:
        """The error returns only the match that its first line is about."""
        restarted = self._first_seen_at and not self._count
        seconds = time.monotonic() - (self._first_seen_at or 0) if restarted else observed.seconds
        opening = _timed_out(self._ref.resource.kind, seconds)
        verdicts = ((live, self._verdicts[id(live)]) for live in self._objects)
        unready = [
            survey.Unready(self._ref.of(live), live, verdict.why) for live, verdict in verdicts if not verdict.ready
        ]
        unready.sort(key=lambda match: match.live is not observed.verdict.waiting_for)
        if observed.trouble or not unready:
            resources = [match.live for match in unready[:1]]
            return CoreException(f"{opening}: {self._ref}: {observed.why}", resources=resources)
        first, *others = unready
        if observed.verdict.failed:
            opening = f"{first.ref} has failed"
        elif observed.verdict.waiting_for:
            opening += f": {first.ref}"
        else:
            opening += f": {self._ref}: {observed.why}. {first.ref}"
        cause = diagnosis.explain(self._api, first.ref, first.live, first.why, self._wait.log_lines)
        error = CoreException(f"{opening}: {cause}", resources=[first.live])
        error.add_lines(survey.describe_unready(self._api, others, self._wait.log_lines, survey.MOST_NAMED - 1))
        return error

    def _note(self, objects: list[Object]) -> None:
        known = self._verdicts
        renew = time.monotonic() - self._renewed_at > _VERDICT_LIFE_SECONDS
        if renew:
            known = {}
        self._verdicts = {id(live): known.get(id(live)) or self._verdict_on(live) for live in objects}
        self._objects = objects
        if renew:
            self._renewed_at = time.monotonic()

    def _verdict_on(self, live: Object) -> Verdict:
        return replace(self._wait.goal.judge(self._api, self._ref.resource, live), waiting_for=live)
