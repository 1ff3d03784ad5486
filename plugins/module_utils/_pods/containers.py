"""What a pod says about its containers."""

from __future__ import annotations

from .._runtime.data import Object, dig
from .._runtime.errors import CoreException

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


def container_names(pod: Object) -> list[str]:
    return [container["name"] for container in dig(pod, "spec", "containers") or []]


def annotated_container(pod: Object) -> str | None:
    """Return the container that kubectl takes when none is named, if the pod marks one that it has."""
    name: str | None = dig(pod, "metadata", "annotations", _DEFAULT_CONTAINER)
    known = [*container_names(pod), *(container["name"] for container in dig(pod, "spec", "initContainers") or [])]
    return name if name in known else None


def default_container(pod: Object) -> str:
    """Choose as kubectl does."""
    return annotated_container(pod) or container_names(pod)[0]


def container_for_copy(pod: Object, named: str | None) -> str:
    """A copy never guesses between containers: its files would silently land in the wrong one."""
    init_statuses = dig(pod, "status", "initContainerStatuses") or []
    if not named:
        unfinished = [status["name"] for status in init_statuses if not _has_succeeded(status)]
        candidates = container_names(pod) + unfinished
        chosen = candidates[0] if len(candidates) == 1 else annotated_container(pod)
        if not chosen:
            raise CoreException("Pod contains more than 1 container, option 'container' should be set")
        return chosen
    for kind in ("initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses"):
        for status in dig(pod, "status", kind) or []:
            if status["name"] != named:
                continue
            if not status.get("started", dig(status, "state", "running") is not None):
                raise CoreException(f"Pod container {named} is not started")
            return named
    # A pod that awaits a node has no statuses yet.
    if named in container_names(pod):
        raise CoreException(f"Pod container {named} is not started")
    raise CoreException(f"Pod has no container {named}")


def _has_succeeded(status: Object) -> bool:
    return bool(dig(status, "state", "terminated", "exitCode") == 0)
