"""From a task's `port` to the number on which a pod listens."""

from __future__ import annotations

from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .choice import Members
from .containers import is_sidecar

HIGHEST_PORT = 65535


def check_port(port: str | None) -> None:
    if port is None:
        return
    is_name = any(character.isalpha() for character in port)
    if not is_name and not (port.isdecimal() and 0 < int(port) <= HIGHEST_PORT):
        raise CoreException(f"port must be a number from 1 to {HIGHEST_PORT} or the name of a port, not {port!r}")


def ports_of(members: Members, pod: Object, wanted: str | None) -> tuple[int, int]:
    """Return the port that a client in the cluster would use, and the pod's port to which that leads."""
    if members.ref.resource.group_kind != "Service":
        port = _pod_port(pod, wanted)
        return port, port
    outer_port, target_port = _service_port(members.owner, wanted)
    return outer_port, _pod_port(pod, target_port)


def _service_port(service: Object, wanted: str | None) -> tuple[int, str]:
    """Return the Service's own port, and the number or name to which it leads in a pod."""
    declared = _tcp(dig(service, "spec", "ports"))
    # A headless Service need not declare any.
    if not dig(service, "spec", "ports") and wanted and wanted.isdecimal():
        return int(wanted), wanted
    entry = _choose(declared, "port", wanted, f"The Service {service['metadata']['name']}")
    return entry["port"], str(entry.get("targetPort") or entry["port"])


def _pod_port(pod: Object, wanted: str | None) -> int:
    """A pod may listen on a port that it does not declare."""
    if wanted and wanted.isdecimal():
        return int(wanted)
    sidecars = [init for init in pod["spec"].get("initContainers") or [] if is_sidecar(init)]
    declared = [port for container in (*pod["spec"]["containers"], *sidecars) for port in _tcp(container.get("ports"))]
    return int(_choose(declared, "containerPort", wanted, f"The pod {pod['metadata']['name']}")["containerPort"])


def _tcp(ports: list[Object] | None) -> list[Object]:
    return [port for port in ports or [] if port.get("protocol", "TCP") == "TCP"]


def _choose(declared: list[Object], number_field: str, wanted: str | None, subject: str) -> Object:
    known = ", ".join(_describe(port, number_field) for port in declared) or "none"
    if wanted is None:
        if len(declared) != 1:
            raise CoreException(f"{subject} does not declare exactly one TCP port, so set port. It has: {known}")
        return declared[0]
    for port in declared:
        if wanted in (port.get("name"), str(port[number_field])):
            return port
    raise CoreException(f"{subject} has no TCP port {wanted}. It has: {known}")


def _describe(port: Object, number_field: str) -> str:
    return f"{port[number_field]} ({port['name']})" if port.get("name") else str(port[number_field])
