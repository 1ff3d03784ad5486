"""Finds the pods of a workload, a Service or a label selector, and chooses one."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._cluster.client.api import Api
from .._cluster.client.errors import explained
from .._cluster.client.ref import PODS, Ref
from .._cluster.target import Target
from .._cluster.waiting.diagnosis import diagnose
from .._cluster.waiting.readiness import condition, holds
from .._cluster.workload_pods import keeps_old_pods, not_terminating, of_current_revision, owned_pods
from .._objects.arg_specs import NAME_ARG_SPEC
from .._objects.selector import check_requirements, requirements_of
from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .._runtime.module import Options, Params

TARGET_OPTIONS: Options = {**NAME_ARG_SPEC, "label_selectors": {"type": "list", "elements": "str"}}

_FAILED = "Failed to find a pod"


class NoPod(CoreException):
    """The server has answered, and there is no pod to use."""

    def excuse_in_check_mode(self, api: Api) -> None:
        """Warn in check mode, where an earlier task may have had to start the pod. Otherwise, raise this error."""
        if not api.dry_run:
            raise self
        api.warn(f"{self}. Outside check mode the task fails, unless an earlier task starts a pod.")


@dataclass(frozen=True)
class Members:
    # The object that the task named, or the collection that its labels select. `owner` is then empty.
    ref: Ref
    owner: Object
    pods: list[Object]

    def __str__(self) -> str:
        return str(self.ref) if self.owner else f"the selector {self.ref.label_selector} in {self.ref.namespace}"

    def choose_pod(self, api: Api) -> Object:
        """Return a ready pod of the current revision. A pod that the task names itself need not be ready."""
        if self.owner and self.ref.resource.group_kind == "Pod":
            return self.owner
        ready = [pod for pod in self.pods if holds(pod, "Ready")]
        if not ready:
            raise NoPod(f"There is no ready pod for {self}{self._cause(api, self.pods)}")
        current = of_current_revision(api, self.ref, self.owner, self.pods)
        candidates = [pod for pod in ready if pod in current]
        if not candidates and not keeps_old_pods(self.owner):
            raise NoPod(f"There is no ready pod of the current revision for {self}{self._cause(api, current)}")
        return min(candidates or ready, key=_kubectl_order)

    def running_pods(self, api: Api) -> list[Object]:
        """Return every pod in which a command can run, whatever its readiness and revision."""
        running = [pod for pod in self.pods if dig(pod, "status", "phase") == "Running"]
        if not running:
            raise NoPod(f"There is no running pod for {self}{self._cause(api, self.pods)}")
        pending = [pod["metadata"]["name"] for pod in self.pods if dig(pod, "status", "phase") == "Pending"]
        if pending:
            api.warn(f"These pods were left out, because they have not started yet: {', '.join(pending)}")
        return running

    def _cause(self, api: Api, pods: list[Object]) -> str:
        """Return the end of a sentence, which says what is wrong with the first of these pods."""
        if not pods:
            return ""
        ref = Ref(PODS, self.ref.namespace).of(pods[0])
        cause = diagnose(api, ref, pods[0]).after("")
        return f": {cause}" if cause else f": Pod {ref.name} is {dig(pods[0], 'status', 'phase')}, and not ready"


@dataclass(frozen=True)
class PodChoice:
    """The pods that a task means: one by name, those of an object, or those that match some labels."""

    target: Target
    # Whether the option `pod` names it.
    is_named: bool = False

    @classmethod
    def of(cls, params: Params, default_kind: str | None = None) -> PodChoice:
        for option in ("pod", "kind", "name"):
            if params.get(option) == "":
                raise CoreException(f"{option} is empty")
        target = Target.of(params)
        if params.get("pod"):
            return cls(Target("Pod", "v1", params["pod"], target.namespace), is_named=True)
        if params["label_selectors"] is not None:
            if target.kind.lower() not in ("", "pod"):
                raise CoreException(f"label_selectors match pods, so they cannot be combined with kind {target.kind}")
            if not target.labels:
                raise CoreException("label_selectors is empty, which would match every pod")
            check_requirements(target.labels)
            return cls(replace(target, kind="Pod", api_version="v1"))
        if not target.name and "pod" in params:
            raise CoreException("missing required arguments: pod. In its place, give kind and name, or label_selectors")
        if not target.name:
            raise CoreException("name or label_selectors must have a value")
        kind = target.kind or default_kind
        if not kind:
            raise CoreException("name needs kind, such as Deployment")
        return cls(replace(target, kind=kind))

    def locate(self, api: Api) -> Ref:
        return locate(api, replace(self.target, namespace=api.namespace(self.target.namespace)))

    def members(self, api: Api) -> Members:
        """Pods that are being deleted are left out, unless the task names one."""
        ref = self.locate(api)
        with explained(_FAILED, ref):
            if not ref.name:
                return Members(ref, {}, not_terminating(api.items(ref)))
            owner = api.get(ref)
            if owner is None:
                raise NoPod(f"{ref} not found")
            if ref.resource.group_kind == "Pod":
                return Members(ref, owner, [owner])
            selectors = requirements_of(dig(owner, "spec", "selector"))
            if not selectors:
                raise CoreException(f"{ref} has no spec.selector by which to find its pods")
            matching = api.items(api.select(PODS, ref.namespace, labels=selectors))
        return Members(ref, owner, not_terminating(owned_pods(api, ref, owner, matching)))


def locate(api: Api, target: Target) -> Ref:
    """Pods need no discovery."""
    return target.search(api, PODS if (target.kind, target.api_version) == ("Pod", "v1") else None)


def _kubectl_order(pod: Object) -> tuple[str, int, str]:
    """kubectl prefers the pod that has been ready for longest, then the one with fewest restarts, then the oldest."""
    restarts = [status.get("restartCount", 0) for status in dig(pod, "status", "containerStatuses") or []]
    ready_since = condition(pod, "Ready").get("lastTransitionTime") or ""
    return ready_since, max(restarts, default=0), pod["metadata"]["creationTimestamp"]
