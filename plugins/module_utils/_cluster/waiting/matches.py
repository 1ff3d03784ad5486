"""The waits of k8s_info: for a kind, for its matching objects to be ready, and for them to be gone."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..client.api import Api
from ..client.discovery import KindNotFound, Resource
from ..client.errors import RequestError
from ..client.ref import Ref
from .readiness import Goal, Verdict
from .wait import Wait, cause, warn_of_failure
from .watching import Observed

_KIND_POLL_SECONDS = 0.5


def await_kind(kind: str, discover: Callable[[], Resource], wait: Wait) -> tuple[Resource, Wait]:
    """Return the resource once the server serves it, and the wait with the time that is left."""
    started = time.monotonic()
    while True:
        waited = time.monotonic() - started
        try:
            return discover(), replace(wait, timeout=max(wait.timeout - waited, 0))
        except KindNotFound as error:
            if error.ambiguous:
                raise
            if waited >= wait.timeout:
                raise CoreException(f"{_timed_out(kind, int(waited))}: {error}", api_found=False) from error
        except RequestError as error:
            # An aggregated API answers 503 until its server runs.
            if not error.transient or waited >= wait.timeout:
                raise
        time.sleep(_KIND_POLL_SECONDS)


def await_absence(api: Api, ref: Ref, wait: Wait) -> list[Object]:
    observed = wait.until_gone(api, ref)
    if not observed.verdict.ready:
        raise CoreException(f"{_timed_out(ref.resource.kind, observed.seconds)}: {ref}: {observed.why}")
    return []


class _MatchesReady:
    """Judges the matches as they come and go.

    Without a count, all must be ready, and the timeout restarts at the first match and at each one that gets ready.
    """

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
        if self._goal.count and not self._ref.name:
            return self._count(len(objects), unready, self._goal.count)
        if not unready:
            return Verdict(True)
        live, verdict = next((pair for pair in unready if pair[1].failed), unready[0])
        ready = len(objects) - len(unready)
        progressed = ready > self._most_ready
        self._most_ready = max(ready, self._most_ready)
        why = verdict.why if self._ref.name else f"{ready} of {len(objects)} ready"
        restarts_timeout = progressed and not self._goal.count
        return Verdict(False, why, verdict.failed, waiting_for=live, restarts_timeout=restarts_timeout)

    def _count(self, matches: int, unready: list[tuple[Object, Verdict]], wanted: int) -> Verdict:
        """Others may still make up for a match that has failed, so only wait_fail_fields ends the wait early."""
        for live, verdict in unready:
            if verdict.failed and self._goal.field_failure(live):
                return replace(verdict, waiting_for=live)
        ready = matches - len(unready)
        # No one member holds up the wait, so a silent watch is checked by a list.
        return Verdict(ready >= wanted, f"{ready} of the {wanted} required are ready, of {matches} that match")


def await_matches(api: Api, ref: Ref, wait: Wait) -> list[Object]:
    judge = _MatchesReady(ref, wait.goal)
    observed = wait.until(api, ref, judge)
    if observed.verdict.ready:
        for live in observed.objects:
            warn_of_failure(api, ref.of(live), wait.goal.judge(live, ref.resource))
        return observed.objects
    if judge.first_match_at:
        seconds = observed.seconds if wait.goal.count else int(time.monotonic() - judge.first_match_at)
        raise CoreException(_failure(api, ref, wait, observed, seconds))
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
        return f"{timed_out}: {ref}: {observed.why}{_example(api, ref, wait.goal, observed)}"
    verdict = wait.goal.judge(live, ref.resource)
    opening = f"{ref.of(live)} has failed" if verdict.failed else f"{timed_out}: {ref.of(live)}"
    return f"{opening}: {cause(api, ref, replace(observed, verdict=verdict), live)}"


def _example(api: Api, ref: Ref, goal: Goal, observed: Observed) -> str:
    """Return a further sentence about the first match that is not ready, if there is one."""
    for live in () if observed.trouble else observed.objects:
        verdict = goal.judge(live, ref.resource)
        if not verdict.ready:
            return f". {ref.of(live)}: {cause(api, ref, replace(observed, verdict=verdict), live)}"
    return ""


def _timed_out(kind: str, seconds: int) -> str:
    return f"Failed to gather information about {kind}(s) even after waiting for {seconds} seconds"
