"""A task's wait options, and the waits that they ask for.

On the ordinary path every import is compiled for each task, so the code that only a wait needs is imported late.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..._runtime.data import Object, dig, without_none
from ..._runtime.errors import CoreException
from ..._runtime.module import Options
from ..client.api import Api
from ..client.errors import explained
from ..client.ref import Ref
from .readiness import Goal, Rule, Verdict, why_not_gone, without_inherited_deadline
from .watching import Judge, Observed, watch_until

_FIELD_TESTS = {
    "type": "list",
    "elements": "dict",
    "options": {
        "path": {"type": "str", "required": True},
        "value": {"type": "raw"},
        "one_of": {"type": "list", "elements": "raw"},
        "not_value": {"type": "raw"},
        "min": {"type": "float"},
        "max": {"type": "float"},
        "regex": {"type": "str"},
        "equals_path": {"type": "str"},
    },
}
STRICT_WAIT_OPTIONS: Options = {
    "wait_strict": {"type": "bool", "default": False},
    "wait_fields": _FIELD_TESTS,
    "wait_fail_fields": _FIELD_TESTS,
}

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Wait:
    timeout: float = 120
    sleep: float = 5
    goal: Goal = field(default_factory=Goal)
    progress: Progress | None = None

    @classmethod
    def of(cls, params: Mapping[str, Any], progress: Progress | None = None) -> Wait:
        """Read the options, of which any may be missing."""
        durations = without_none({"timeout": params.get("wait_timeout"), "sleep": params.get("wait_sleep")})
        return cls(**durations, goal=_goal(params), progress=progress)

    @classmethod
    def if_asked(cls, params: Mapping[str, Any], progress: Progress | None = None) -> Wait | None:
        if params.get("wait"):
            return cls.of(params, progress)
        for option in ("wait_fields", "wait_fail_fields", "wait_count"):
            if params.get(option) not in (None, []):
                raise CoreException(f"{option} needs wait: true")
        if params.get("wait_state") == "absent":
            raise CoreException("wait_state=absent needs wait: true")
        return None

    def until(self, api: Api, ref: Ref, judge: Judge, written: Object | None = None) -> Observed:
        shown = set()

        def judge_and_report(objects: list[Object]) -> Verdict:
            verdict = judge(objects)
            if self.progress and not verdict.ready and verdict.why not in shown:
                shown.add(verdict.why)
                self.progress(f"{ref}: {verdict.why}")
            return verdict

        with explained("Failed to retrieve requested object", ref):
            return watch_until(api, ref, judge_and_report, self.timeout, self.sleep, written)

    def until_ready(self, api: Api, ref: Ref, rule: Rule | None = None, written: Object | None = None) -> Observed:
        """`written` is the server's answer to the write that is awaited. An older state does not count."""

        def judge(objects: list[Object]) -> Verdict:
            if not objects:
                return Verdict(False, "it does not exist")
            if rule:
                return rule(objects[0])
            verdict = self.goal.judge(objects[0], ref.resource)
            if verdict.failed and written:
                return self.goal.judge(without_inherited_deadline(objects[0], written), ref.resource)
            return verdict

        observed = self.until(api, ref, judge, written)
        warn_of_failure(api, ref, observed.verdict)
        return observed

    def until_gone(self, api: Api, ref: Ref, uid: str | None = None) -> Observed:
        """Wait until nothing is there, or with `uid`, nothing but a successor."""

        def judge(objects: list[Object]) -> Verdict:
            left = [live for live in objects if uid is None or dig(live, "metadata", "uid") == uid]
            if not left:
                return Verdict(True)
            opening = "it still exists" if ref.name else f"{len(left)} still exist"
            return Verdict(False, opening + why_not_gone(left), waiting_for=left[0])

        return self.until(api, ref, judge)


def _goal(params: Mapping[str, Any]) -> Goal:
    goal = Goal(
        condition=params["wait_condition"] if dig(params.get("wait_condition"), "type") else None,
        strict=bool(params.get("wait_strict")),
        count=params.get("wait_count"),
        absent=params.get("wait_state") == "absent",
    )
    if params.get("wait_fields") or params.get("wait_fail_fields"):
        from .fields import field_tests

        fields = tuple(test.verdict for test in field_tests(params, "wait_fields"))
        fail_fields = tuple(test.failure for test in field_tests(params, "wait_fail_fields"))
        goal = replace(goal, fields=fields, fail_fields=fail_fields)
    if goal.count is not None and goal.count < 1:
        raise CoreException("wait_count must be at least 1. To wait until nothing matches, set wait_state: absent.")
    if goal.count and goal.count > 1 and params.get("name"):
        raise CoreException("wait_count cannot be above 1 with name, which matches at most one object")
    for option in ("wait_condition", "wait_fields", "wait_fail_fields", "wait_count"):
        if goal.absent and params.get(option):
            raise CoreException(f"{option} cannot be used with wait_state=absent")
    return goal


def warn_of_failure(api: Api, ref: Ref, verdict: Verdict) -> None:
    if verdict.ready and verdict.failed:
        api.warn(f"{ref} has failed: {verdict.why}. Set wait_strict to have that fail the task.")


def cause(api: Api, ref: Ref, observed: Observed, live: Object | None = None) -> str:
    """Say why a wait for this object has failed."""
    from .diagnosis import diagnose

    live = live or next(iter(observed.objects), None)
    findings = diagnose(api, ref.of(live), live) if live and not observed.trouble else []
    return ". ".join(sentence.rstrip(". ") for sentence in (observed.why, *findings) if sentence)


def timeout_message(api: Api, ref: Ref, observed: Observed, timed_out: str) -> str:
    """Word a failed wait, beginning with the module's own text for a timeout."""
    opening = f"{ref} has failed" if observed.verdict.failed else timed_out
    return f"{opening}: {cause(api, ref, observed)}"
