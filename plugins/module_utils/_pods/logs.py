"""Finds the pods that stand for an object, and reads their logs."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._cluster.client.api import Api
from .._cluster.client.errors import ApiError, RequestError, explained
from .._cluster.client.ref import NAMESPACE_HINT, PODS, Ref
from .._cluster.client.request import Request
from .._cluster.target import Target
from .._cluster.waiting.readiness import container_statuses
from .._cluster.workload_pods import owned_pods
from .._objects.selector import requirements_of
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Params
from .choice import locate
from .containers import annotated_container, container_names

_FAILED = "Unable to retrieve log from Pod due to"
_HAS_NOT_RUN = ("is waiting to start", "previous terminated container", "does not have a host assigned")


class NoLog(CoreException):
    """The pod is gone, or its container has not had the run that was asked for."""


@dataclass(frozen=True)
class LogQuery:
    container: str | None
    all_containers: bool = False
    since_seconds: str | None = None
    previous: bool = False
    tail_lines: int | None = None

    @classmethod
    def of(cls, params: Params) -> LogQuery:
        container, since = params["container"] or None, params["since_seconds"] or None
        return cls(container, bool(params["all_containers"]), since, params["previous"], params["tail_lines"])


@dataclass(frozen=True)
class Source:
    """One object that has a log, or else the pods that some labels select."""

    ref: Ref
    # Empty for a named object, which is not read: reading its log takes no right to do so.
    pods: list[Object]

    def first(self, container: str | None) -> Ref:
        """Return the first pod that has a log. If none has, the server says why for the first of them."""
        if not self.pods:
            return self.ref
        namespaces = sorted({pod["metadata"]["namespace"] for pod in self.pods})
        if len(namespaces) > 1:
            raise CoreException(f"Pods match in the namespaces: {', '.join(namespaces)}. Set namespace or all_pods.")
        return self.ref.of(next((pod for pod in self.pods if _has_started(pod, container)), self.pods[0]))

    def all(self) -> list[Ref]:
        return [self.ref.of(pod) for pod in self.pods] or [self.ref]


def find_source(api: Api, target: Target) -> Source:
    """Return the named object if it has a log of its own, and else the pods that it or the labels select."""
    if "namespace" in target.empty and not api.default_namespace:
        raise CoreException(f"{target.kind} not found: namespace is empty. Give it a value.")
    if target.labels:
        return _matching(api, locate(api, replace(target, kind="Pod", api_version="v1")))
    ref = locate(api, target)
    has_log = ref.resource is PODS or "log" in ref.resource.subresources
    if not ref.name:
        lacking = "namespaced base url" if has_log else "the log subresource"
        raise CoreException(f"name must be provided for resources that do not support {lacking}")
    if ref.resource.namespaced and not ref.namespace:
        raise CoreException(f"{ref.resource.kind} None/{ref.name} not found. To find it, {NAMESPACE_HINT}.")
    if has_log:
        return Source(ref, [])
    with explained(_FAILED, ref):
        owner = api.get(ref)
    if owner is None:
        raise CoreException(f"{ref} not found.")
    selectors = requirements_of(dig(owner, "spec", "selector"))
    if not selectors:
        raise CoreException(f"{ref} has no log, and no spec.selector by which to find its pods")
    source = _matching(api, api.select(PODS, target.namespace, labels=selectors))
    pods = owned_pods(api, ref, owner, source.pods)
    if not pods:
        raise CoreException(f"No pods in namespace {ref.namespace} belong to {ref}")
    return Source(source.ref, pods)


def _matching(api: Api, ref: Ref) -> Source:
    with explained(_FAILED, ref):
        pods = api.items(ref)
    if not pods:
        raise CoreException(f"No pods in namespace {ref.namespace} matched selector {ref.label_selector}")
    return Source(ref, pods)


def _has_started(pod: Object, container: str | None) -> bool:
    if container:
        statuses = [status for status in container_statuses(pod) if status["name"] == container]
    else:
        statuses = dig(pod, "status", "containerStatuses") or []
    return any(
        dig(status, "state", "running") or dig(status, "state", "terminated") or dig(status, "lastState", "terminated")
        for status in statuses
    )


def read_log(api: Api, source: Ref, wanted: LogQuery) -> bytes:
    query = {"sinceSeconds": wanted.since_seconds, "previous": wanted.previous or None, "tailLines": wanted.tail_lines}

    def log_of(name: str | None) -> bytes:
        return api.send(Request("GET", source.sub("log").object_path(), {**query, "container": name}, accept="*/*"))

    try:
        if wanted.all_containers and source.resource.kind == PODS.kind:
            return b"".join(map(log_of, _in_status_order(api.read(source))))
        try:
            return log_of(wanted.container)
        except ApiError as error:
            undecided = error.status == 400 and "a container name must be specified" in error.message
            if not (undecided and (marked := _marked_container(api, source))):
                raise
            return log_of(marked)
    except ApiError as error:
        if error.status == 404:
            raise NoLog(f"Pod {source.namespace}/{source.name} not found.") from error
        has_not_run = error.status == 400 and any(phrase in error.message for phrase in _HAS_NOT_RUN)
        failure = NoLog if has_not_run else CoreException
        raise failure(
            f"{_FAILED}: {error.message}", error=error.status, reason=error.reason, status=error.status
        ) from error
    except RequestError as error:
        raise CoreException(f"{_FAILED}: {error} [{source}]") from error


def _in_status_order(pod: Object) -> list[str]:
    return [status["name"] for status in dig(pod, "status", "containerStatuses") or []] or container_names(pod)


def _marked_container(api: Api, pod: Ref) -> str | None:
    try:
        return annotated_container(api.read(pod))
    except ApiError:  # Reading logs takes no right to read pods. The log's own error says what to do.
        return None
