"""The wait of k8s_info for its matching objects to be ready."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..client.api import Api
from ..client.ref import Ref
from .diagnosis import explain
from .readiness import READY, Verdict, not_yet, ready_if
from .survey import MOST_NAMED, Unready, describe_unready
from .wait import Observed, Wait

# Returns those of the objects read that the task means.
Narrow = Callable[[list[Object]], list[Object]]

# A verdict may depend on other objects, such as the pods of a claim.
_VERDICT_LIFE_SECONDS = 1


def timed_out(kind: str, seconds: float) -> str:
    return f"Failed to gather information about {kind}(s) even after waiting for {int(seconds)} seconds"


def await_matches(api: Api, ref: Ref, narrow: Narrow, wait: Wait, count: int | None) -> list[Object]:
    """Return all matches once they are ready, or once `count` of them are."""
    matches = _Matches(api, ref, wait, count)
    observed = wait.observe(api, ref, lambda objects: matches.judge(narrow(objects)))
    if observed.verdict.ready:
        return matches.objects
    if observed.trouble and not matches.first_seen_at:
        raise observed.trouble
    raise matches.failure(observed)


class _Matches:
    """Judges the matches as they come and go.

    Without a count, all must be ready, and the timeout restarts at the first match and at each one that gets ready.
    """

    def __init__(self, api: Api, ref: Ref, wait: Wait, count: int | None) -> None:
        self.objects: list[Object] = []
        self.first_seen_at: float | None = None
        self._api = api
        self._ref = ref
        self._wait = wait
        self._count = count
        self._most_ready = -1
        # By the identity of each object, so that an event costs one verdict and not one for every match.
        self._verdicts: dict[int, Verdict] = {}
        self._renewed_at = 0.0

    def judge(self, objects: list[Object]) -> Verdict:
        self._note(objects)
        if not objects:
            return not_yet("nothing matches any more" if self.first_seen_at else "nothing matches")
        self.first_seen_at = self.first_seen_at or time.monotonic()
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

    def failure(self, observed: Observed) -> CoreException:
        """The error returns only the match that its first line is about."""
        restarted = self.first_seen_at and not self._count
        seconds = time.monotonic() - (self.first_seen_at or 0) if restarted else observed.seconds
        opening = timed_out(self._ref.resource.kind, seconds)
        verdicts = ((live, self._verdicts[id(live)]) for live in self.objects)
        unready = [Unready(self._ref.of(live), live, verdict.why) for live, verdict in verdicts if not verdict.ready]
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
        cause = explain(self._api, first.ref, first.live, first.why, self._wait.log_lines)
        error = CoreException(f"{opening}: {cause}", resources=[first.live])
        error.add_lines(describe_unready(self._api, others, self._wait.log_lines, MOST_NAMED - 1))
        return error

    def _note(self, objects: list[Object]) -> None:
        known = self._verdicts
        renew = time.monotonic() - self._renewed_at > _VERDICT_LIFE_SECONDS
        if renew:
            known = {}
        self._verdicts = {id(live): known.get(id(live)) or self._verdict_on(live) for live in objects}
        self.objects = objects
        if renew:
            self._renewed_at = time.monotonic()

    def _verdict_on(self, live: Object) -> Verdict:
        return replace(self._wait.goal.judge(self._api, self._ref.resource, live), waiting_for=live)
