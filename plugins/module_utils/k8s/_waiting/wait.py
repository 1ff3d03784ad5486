"""A task's wait options, and the waits that they ask for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._data import Object, dig, without_none
from ..._errors import CoreException
from ..._module import Options
from .._client.api import Api
from .._client.errors import explained
from .._client.ref import Ref
from .._objects.fieldpath import FieldPath
from .diagnosis import diagnose
from .readiness import Goal, Rule, Verdict, why_not_gone
from .watching import Judge, Observed, watch_until

STRICT_WAIT_OPTIONS: Options = {
    "wait_strict": {"type": "bool", "default": False},
    "wait_fields": {
        "type": "list",
        "elements": "dict",
        "options": {"path": {"type": "str", "required": True}, "value": {"type": "raw"}},
    },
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
        wanted = params.get("wait_condition")
        goal = Goal(
            wanted if wanted and wanted.get("type") else None,
            tuple((FieldPath(entry["path"]), entry.get("value")) for entry in params.get("wait_fields") or ()),
            bool(params.get("wait_strict")),
        )
        durations = without_none({"timeout": params.get("wait_timeout"), "sleep": params.get("wait_sleep")})
        return cls(**durations, goal=goal, progress=progress)

    @classmethod
    def if_asked(cls, params: Mapping[str, Any], progress: Progress | None = None) -> Wait | None:
        if params.get("wait_fields") and not params.get("wait"):
            raise CoreException("wait_fields needs wait: true")
        return cls.of(params, progress) if params.get("wait") else None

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
            return rule(objects[0]) if rule else self.goal.judge(objects[0], ref.resource)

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


def warn_of_failure(api: Api, ref: Ref, verdict: Verdict) -> None:
    if verdict.ready and verdict.failed:
        api.warn(f"{ref} has failed: {verdict.why}. Set wait_strict to have that fail the task.")


def cause(api: Api, ref: Ref, observed: Observed, live: Object | None = None) -> str:
    """Say why a wait for this object has failed."""
    live = live or next(iter(observed.objects), None)
    findings = diagnose(api, ref.of(live), live) if live and not observed.trouble else []
    return ". ".join(sentence.rstrip(". ") for sentence in (observed.why, *findings) if sentence)


def timeout_message(api: Api, ref: Ref, observed: Observed, timed_out: str) -> str:
    """Word a failed wait, beginning with the module's own text for a timeout."""
    opening = f"{ref} has failed" if observed.verdict.failed else timed_out
    return f"{opening}: {cause(api, ref, observed)}"
