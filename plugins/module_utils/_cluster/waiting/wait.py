"""One loop for every wait: a stream of observations, a verdict on each, and a deadline."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from ..._runtime.data import Object, dig, without_none
from ..._runtime.errors import CoreException
from ..._runtime.module import Options, Params
from ..._runtime.progress import ongoing
from ..client.api import Api
from ..client.discovery import KindNotFound
from ..client.errors import RequestError, explained
from ..client.ref import Ref
from . import diagnosis, observer, readiness, survey
from .goal import Goal

if TYPE_CHECKING:
    from .readiness import Rule, Verdict

# Judges the objects that a Ref addresses, of which a name has at most one.
Judge = Callable[[list[Object]], "Verdict"]
_Found = TypeVar("_Found")

WAIT_LOG_OPTION: Options = {"wait_log_lines": {"type": "int", "default": 0}}

_LONGEST_DISCOVERY_PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class Observed:
    verdict: Verdict
    # As last seen.
    objects: list[Object]
    seconds: int
    # Set when the server could not be asked at the end.
    trouble: RequestError | None = None

    @property
    def live(self) -> Object:
        """The named object as last seen, or an empty one."""
        return next(iter(self.objects), {})

    @property
    def why(self) -> str:
        return str(self.trouble or self.verdict.why)


class WaitFailed(CoreException):
    """The time ran out, or the object has failed. The caller adds its own result keys, from `observed`."""

    def __init__(self, message: str, observed: Observed) -> None:
        super().__init__(message)
        self.observed = observed


@dataclass(frozen=True)
class Wait:
    """The methods that take `timed_out` raise WaitFailed. That text begins the message of a timeout."""

    timeout: float = 120
    sleep: float = 5
    goal: Goal = field(default_factory=Goal)
    # How much of a container's log a failure shows.
    log_lines: int = 0
    # The option wait. The methods ignore it, because a write may need a wait that the task has not asked for.
    enabled: bool = True

    @classmethod
    def of(cls, params: Params) -> Wait:
        """Read the options, of which any may be missing."""
        durations = without_none({"timeout": params.get("wait_timeout"), "sleep": params.get("wait_sleep")})
        return cls(
            **durations,
            goal=Goal.of(params),
            log_lines=checked_log_lines(params.get("wait_log_lines")),
            enabled=bool(params.get("wait")),
        )

    def until_ready(
        self, api: Api, ref: Ref, timed_out: str = "", *, written: Object | None = None, rule: Rule | None = None
    ) -> Observed:
        """`written` is the server's answer to the awaited write: an older state does not count.

        `rule` takes the place of the goal.
        """

        def judge(objects: list[Object]) -> Verdict:
            # Whoever edits an object on its way out, as to remove a finalizer, cannot mean it to become ready.
            if dig(written, "metadata", "deletionTimestamp") and not (rule or self.goal.condition or self.goal.fields):
                return readiness.READY
            if not objects:
                return readiness.not_yet("it does not exist")
            live = readiness.without_inherited_deadline(objects[0], written) if written else objects[0]
            return rule(live) if rule else self.goal.judge(api, ref.resource, live)

        observed = self.observe(api, ref, judge, written)
        if observed.verdict.ready:
            return observed
        opening = timed_out or f"Timed out waiting for {ref}"
        if observed.verdict.failed:
            opening = f"{ref} has failed"
        cause = observed.trouble or diagnosis.explain(api, ref, observed.live, observed.why, self.log_lines)
        raise WaitFailed(f"{opening}: {cause}", observed)

    def until_gone(self, api: Api, ref: Ref, timed_out: str = "", *, uid: str | None = None) -> Observed:
        """Wait until nothing is there, or with `uid`, nothing but a successor."""

        def judge(objects: list[Object]) -> Verdict:
            return gone(ref, [live for live in objects if uid in (None, dig(live, "metadata", "uid"))])

        return self.until(api, ref, judge, timed_out or f"Timed out waiting for {ref} to go")

    def until(self, api: Api, ref: Ref, judge: Judge, timed_out: str) -> Observed:
        observed = self.observe(api, ref, judge)
        if not observed.verdict.ready:
            opening = f"{ref} has failed" if observed.verdict.failed else timed_out
            raise WaitFailed(f"{opening}: {observed.why}", observed)
        return observed

    def others_unready(self, api: Api, refs: Iterable[Ref]) -> list[str]:
        """Once the wait for one object has failed, return a line for each of these that is not ready either."""
        unready = survey.unready_among(api, refs, self.goal)
        return survey.describe_unready(api, unready, self.log_lines, survey.MOST_NAMED - 1)

    def observe(self, api: Api, ref: Ref, judge: Judge, written: Object | None = None) -> Observed:
        """Return when the verdict is final or the time is over, whatever the verdict. A timeout of 0 reads once."""
        started = time.monotonic()
        stream = observer.Observer(api, ref, self.timeout, self.sleep, written)
        verdict = readiness.not_yet("")
        objects: list[Object] = []
        trouble = None

        def describe() -> str:
            culprit = verdict.waiting_for or (objects[0] if ref.name and objects else {})
            return str(trouble) if trouble else diagnosis.diagnose(api, ref, culprit).after(verdict.why)

        with explained("Failed to retrieve requested object", ref), ongoing(f"Waiting for {ref}", describe):
            for observation in stream.observations():
                if isinstance(observation, RequestError):
                    trouble = observation
                    continue
                verdict, objects, trouble = judge(observation), observation, None
                if verdict.ready or verdict.failed:
                    break
                stream.waiting_for = verdict.waiting_for
                if verdict.restarts_timeout:
                    stream.restart_timeout()
        return Observed(verdict, objects, int(time.monotonic() - started), trouble)

    def until_served(self, find: Callable[[], _Found]) -> _Found:
        """Call `find` until it no longer raises KindNotFound. When the time is over, its error stands."""
        started = time.monotonic()
        cause = ""
        with ongoing("Waiting for the API", lambda: cause):
            while True:
                waited = time.monotonic() - started
                try:
                    return find()
                except (KindNotFound, RequestError) as error:
                    # An aggregated API answers 503 until its server runs.
                    may_pass = not error.ambiguous if isinstance(error, KindNotFound) else error.transient
                    if not may_pass or waited >= self.timeout:
                        raise
                    cause = str(error)
                time.sleep(min(0.02 + waited / 10, _LONGEST_DISCOVERY_PAUSE_SECONDS))


def checked_log_lines(count: int | None) -> int:
    if count and count < 0:
        raise CoreException(f"wait_log_lines must be 0 or more, not {count}")
    return count or 0


def gone(ref: Ref, left: list[Object]) -> Verdict:
    if not left:
        return readiness.READY
    opening = "it still exists" if ref.name else f"{len(left)} still exist"
    return readiness.not_yet(opening + readiness.why_not_gone(left), waiting_for=left[0])
