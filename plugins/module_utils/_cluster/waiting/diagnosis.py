"""Why an object is not ready, as its pods and events tell."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace

from ..._objects.selector import requirements_of
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..client.api import Api
from ..client.ref import EVENTS, PODS, Ref
from .readiness import condition, container_statuses

_MAX_FINDINGS = 3
_TIME_LIMIT_SECONDS = 3


def explain(api: Api, ref: Ref, live: Object, why: str) -> str:
    """Follow a verdict's cause with what the pods and events add to it."""
    findings = diagnose(api, ref.of(live), live) if live else []
    return ". ".join(sentence.rstrip(". ") for sentence in (why, *findings) if sentence)


def diagnose(api: Api, ref: Ref, live: Object) -> list[str]:
    """Return a few sentences. The wait has failed already, so whatever cannot be read is left out."""
    api = replace(api, deadline=time.monotonic() + _TIME_LIMIT_SECONDS, warn=lambda warning: None)
    findings: list[str] = []
    pods: list[Object] = []
    with contextlib.suppress(CoreException):
        pods = [pod for pod in _pods(api, ref, live) if condition(pod, "Ready").get("status") != "True"]
        findings += [f"Pod {pod['metadata']['name']}: {reason}" for pod in pods for reason in _reasons(pod)][
            :_MAX_FINDINGS
        ]
    with contextlib.suppress(CoreException):
        findings += _warnings(api, ref, live, pods)
    return findings


def _pods(api: Api, ref: Ref, live: Object) -> list[Object]:
    if ref.resource.group_kind == "Pod":
        return [live]
    requirements = requirements_of(dig(live, "spec", "selector"))
    if not (ref.namespace and requirements and dig(live, "spec", "template")):
        return []
    return api.items(api.select(PODS, ref.namespace, labels=requirements))


def _reasons(pod: Object) -> Iterator[str]:
    scheduled = condition(pod, "PodScheduled")
    if scheduled.get("status") == "False":
        yield f"{scheduled.get('reason')}: {scheduled.get('message')}"
    for status in container_statuses(pod):
        waiting = dig(status, "state", "waiting")
        ended = dig(status, "state", "terminated") or dig(status, "lastState", "terminated")
        parts = [waiting.get("reason"), waiting.get("message")] if waiting else []
        if ended and ended.get("exitCode"):
            parts.append(f"{ended.get('reason')} with exit code {ended['exitCode']}")
        if parts and parts != ["PodInitializing", None]:
            yield f"container {status.get('name')}: {': '.join(filter(None, parts))}"


def _warnings(api: Api, ref: Ref, live: Object, pods: list[Object]) -> list[str]:
    uids = {dig(member, "metadata", "uid") for member in (live, *pods)}

    def is_related(subject: Object) -> bool:
        # A Deployment's pods are refused, for example by a quota, in the name of its ReplicaSet.
        of_deployment = subject.get("kind") == "ReplicaSet" and subject["name"].rpartition("-")[0] == ref.name
        return subject.get("uid") in uids or of_deployment

    events = api.items(Ref(EVENTS, ref.namespace or "default", field_selector="type=Warning"))
    events = [event for event in events if is_related(event["involvedObject"])]
    events.sort(key=lambda event: event.get("lastTimestamp") or event.get("eventTime") or "", reverse=True)
    return list(dict.fromkeys(f"Event {event.get('reason')}: {event.get('message')}" for event in events))[
        :_MAX_FINDINGS
    ]
