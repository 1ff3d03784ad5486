"""What a pod says about its containers."""

from __future__ import annotations

from .._runtime.data import Object, dig
from .._runtime.errors import CoreException

# The result's `rc` for a program that has not ended with one of its own.
NO_EXIT_CODE = 255

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


def container_names(pod: Object) -> list[str]:
    return [container["name"] for container in dig(pod, "spec", "containers") or []]


def is_sidecar(init_container: Object) -> bool:
    return init_container.get("restartPolicy") == "Always"


def annotated_container(pod: Object) -> str | None:
    """Return the container that kubectl takes when none is named, if the pod marks one that it has."""
    name: str | None = dig(pod, "metadata", "annotations", _DEFAULT_CONTAINER)
    known = [*container_names(pod), *(container["name"] for container in dig(pod, "spec", "initContainers") or [])]
    return name if name in known else None


def choose_container(pod: Object, named: str | None) -> str:
    """Choose as kubectl does."""
    return named or annotated_container(pod) or container_names(pod)[0]


def refuse_to_guess(pod: Object) -> None:
    """A copy into the first of several containers would silently land in the wrong one."""
    init_statuses = dig(pod, "status", "initContainerStatuses") or []
    unfinished = [status for status in init_statuses if dig(status, "state", "terminated", "exitCode") != 0]
    if len(container_names(pod)) + len(unfinished) > 1 and not annotated_container(pod):
        raise CoreException("Pod contains more than 1 container, option 'container' should be set")


def check_started(pod: Object, name: str) -> None:
    lists = ("initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses")
    statuses = {status["name"]: status for key in lists for status in dig(pod, "status", key) or []}
    # A pod that awaits a node has no statuses yet.
    if name not in statuses and name not in container_names(pod):
        raise CoreException(f"Pod has no container {name}")
    status = statuses.get(name, {})
    if not status.get("started", dig(status, "state", "running") is not None):
        raise CoreException(f"Pod container {name} is not started")
