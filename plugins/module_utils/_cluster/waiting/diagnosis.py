"""Why an object is not ready, as its pods, their logs and its events tell."""

from __future__ import annotations

import collections
import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ..._objects.selector import requirements_of
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..client.api import Api
from ..client.errors import RequestError
from ..client.ref import EVENTS, PODS, Ref
from ..client.request import Request
from ..workload_pods import keeps_old_pods, not_terminating, of_current_revision, owned_pods
from .readiness import condition, holds

_MAX_FINDINGS = 3
_TIME_LIMIT_SECONDS = 3
_LONGEST_LOG_LINE = 500
# These only repeat a container's state, or hold up no pod.
_IDLE_EVENTS = ("BackOff", "DNSConfigForming", "MissingClusterDNS")


@dataclass(frozen=True)
class _Log:
    pod: Ref
    container: str
    # Whether it is that of the run before the present one.
    previous: bool

    @property
    def command(self) -> str:
        command = f"kubectl logs -n {self.pod.namespace} {self.pod.name} -c {self.container}"
        return f"{command} --previous" if self.previous else command

    def tail(self, api: Api, count: int) -> str:
        query = {"container": self.container, "previous": self.previous or None, "tailLines": count}
        try:
            log = impatient(api).send(Request("GET", self.pod.sub("log").object_path(), query, accept="*/*"))
        except RequestError as error:
            return f"It could not be read: {error}"
        lines = log.decode(errors="replace").splitlines()
        return "\n".join(f"  {line[:_LONGEST_LOG_LINE]}" for line in lines) or "It is empty."


@dataclass
class Diagnosis:
    sentences: list[str] = field(default_factory=list)
    # The logs that may hold the cause. Those of crashes come first.
    logs: list[_Log] = field(default_factory=list)

    def after(self, why: str) -> str:
        return ". ".join(sentence.rstrip(". ") for sentence in (why, *self.sentences) if sentence)


def explain(api: Api, ref: Ref, live: Object, why: str, log_lines: int = 0) -> str:
    """Follow a verdict's cause with what the pods and events add to it, and with the log that may tell more."""
    diagnosis = diagnose(api, ref, live)
    if not diagnosis.logs:
        return diagnosis.after(why)
    log = diagnosis.logs[0]
    text = f"{diagnosis.after(why)}.\nLog: {log.command}"
    return f"{text}\n{log.tail(api, log_lines)}" if log_lines else text


def diagnose(api: Api, ref: Ref, live: Object) -> Diagnosis:
    """It only adds to a message, so whatever cannot be read is left out."""
    diagnosis = Diagnosis()
    if not live:
        return diagnosis
    api, ref = impatient(api), ref.of(live)
    # Pods that are refused, for example by a quota, do not exist.
    if refusal := condition(live, "ReplicaFailure").get("message"):
        diagnosis.sentences.append(str(refusal))
    pods: list[Object] = []
    with contextlib.suppress(CoreException):
        pods = _pods(api, ref, live)
        new = of_current_revision(api, ref, live, pods) if pods else []
        if len(new) < len(pods) and not keeps_old_pods(live):
            ready = [pod for pod in new if holds(pod, "Ready")]
            wanted = dig(live, "status", "desiredNumberScheduled") or dig(live, "spec", "replicas")
            diagnosis.sentences.append(f"{len(ready)} of {wanted} new pods ready")
            # Old pods are to blame only if no new one is, as when they hold up a StatefulSet.
            pods = pods if ready == new else new
    unready = [pod for pod in pods if not holds(pod, "Ready")]
    _add_pods(diagnosis, ref, unready)
    with contextlib.suppress(CoreException):
        _add_events(diagnosis, api, ref, [live, *unready])
    return diagnosis


def impatient(api: Api, seconds: float = _TIME_LIMIT_SECONDS) -> Api:
    return replace(api, deadline=time.monotonic() + seconds, warn=lambda warning: None)


def _pods(api: Api, ref: Ref, live: Object) -> list[Object]:
    if ref.resource.group_kind == "Pod":
        return [live]
    requirements = requirements_of(dig(live, "spec", "selector"))
    if not (ref.namespace and requirements and dig(live, "spec", "template")):
        return []
    matching = api.items(api.select(PODS, ref.namespace, labels=requirements))
    return not_terminating(owned_pods(api, ref, live, matching))


def _add_pods(diagnosis: Diagnosis, ref: Ref, pods: list[Object]) -> None:
    """Name each reason once, with the newest pod that has it."""
    pods_by_reason = collections.defaultdict(list)
    crashes: list[_Log] = []
    for pod in sorted(pods, key=lambda pod: pod["metadata"].get("creationTimestamp", ""), reverse=True):
        name, scheduled = pod["metadata"]["name"], condition(pod, "PodScheduled")
        if scheduled.get("status") == "False":
            pods_by_reason[f"{scheduled.get('reason')}: {scheduled.get('message')}"].append(name)
        for title, status, state in _troubled_containers(pod):
            pods_by_reason[f"{title} {status['name']}: {state}"].append(name)
            runs, crashed = bool(dig(status, "state", "running")), bool(_crash(status))
            log = _Log(Ref(PODS, ref.namespace, name), status["name"], previous=runs and crashed)
            if crashed or runs:
                (crashes if crashed else diagnosis.logs).append(log)
    diagnosis.logs[:0] = crashes
    for reason, names in list(pods_by_reason.items())[:_MAX_FINDINGS]:
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        diagnosis.sentences.append(f"Pod {names[0]}{others}: {reason}")


def _troubled_containers(pod: Object) -> Iterator[tuple[str, Object, str]]:
    """Yield each container that holds up the pod: what to call it, its status, and its state in words."""
    sidecars = [init["name"] for init in dig(pod, "spec", "initContainers") or () if init.get("restartPolicy")]
    has_ended = dig(pod, "status", "phase") in ("Succeeded", "Failed")
    for key, title in (("initContainerStatuses", "init container"), ("containerStatuses", "container")):
        for status in dig(pod, "status", key) or ():
            # A sidecar is killed when the others have ended, so its exit code says nothing.
            if status.get("ready") or (has_ended and status["name"] in sidecars):
                continue
            must_end = title == "init container" and status["name"] not in sidecars
            if state := _state(status, must_end):
                yield title, status, state


def _state(status: Object, must_end: bool) -> str:
    waiting = dig(status, "state", "waiting") or {}
    parts: list[str | None] = []
    if dig(status, "state", "running"):
        parts.append("still running" if must_end else "running, but not ready")
    elif waiting.get("reason") == "CrashLoopBackOff" or (not waiting and _crash(status) and status.get("restartCount")):
        # One name for both halves of the loop, so that the cause does not seem to change.
        parts.append("CrashLoopBackOff")
    elif waiting.get("reason") != "PodInitializing":
        parts += [waiting.get("reason"), waiting.get("message")]
    if crash := _crash(status):
        earlier = "after " if dig(status, "state", "running") else ""
        parts.append(f"{earlier}{crash.get('reason')} with exit code {crash['exitCode']}")
        # Otherwise the message is the program's own, and as private as its log.
        if crash.get("reason") == "StartError":
            parts.append(crash.get("message"))
    return ": ".join(filter(None, parts))


def _crash(status: Object) -> Object:
    ended = dig(status, "state", "terminated") or dig(status, "lastState", "terminated") or {}
    return ended if ended.get("exitCode") else {}


def _add_events(diagnosis: Diagnosis, api: Api, ref: Ref, objects: list[Object]) -> None:
    """Add the latest warning of each reason, unless the pods have said the same."""
    uids = {dig(member, "metadata", "uid") for member in objects}
    events = api.items(Ref(EVENTS, ref.namespace or "default", field_selector="type=Warning"))
    events = [event for event in events if event["involvedObject"].get("uid") in uids]
    events.sort(key=lambda event: event.get("lastTimestamp") or event.get("eventTime") or "", reverse=True)
    said = " ".join(diagnosis.sentences)
    news: dict[str, str] = {}
    for event in events:
        reason, message = event.get("reason"), event.get("message") or ""
        follows_from_crash = "exit code" in said and message.startswith("Readiness probe")
        if not (reason in _IDLE_EVENTS or follows_from_crash or message.removeprefix("Error: ") in said):
            news.setdefault(str(reason), f"Event {reason}: {message}")
    diagnosis.sentences += list(news.values())[:_MAX_FINDINGS]
