"""The lists whose items are told apart by a key, in diffs."""

from __future__ import annotations

import collections
from typing import Any

from .._runtime.data import Object

_CONTAINER_KEYS = {"env": "name", "ports": "containerPort", "volumeMounts": "mountPath", "volumeDevices": "devicePath"}
CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
_POD_SPECS = (
    "Pod.spec",
    *(f"{kind}.spec.template.spec" for kind in ("Deployment", "DaemonSet", "StatefulSet", "Job")),
    "CronJob.spec.jobTemplate.spec.template.spec",
)

# The position of a list -> the key of its items.
KEYS = {
    "Service.spec.ports": "port",
    "ServiceAccount.secrets": "name",
    "ValidatingWebhookConfiguration.webhooks": "name",
    "MutatingWebhookConfiguration.webhooks": "name",
    **{f"{spec}.{name}": "name" for spec in _POD_SPECS for name in (*CONTAINER_LISTS, "volumes", "imagePullSecrets")},
    **{
        f"{spec}.{containers}.{name}": key
        for spec in _POD_SPECS
        for containers in CONTAINER_LISTS
        for name, key in _CONTAINER_KEYS.items()
    },
}


class MissingKey(ValueError):
    pass


def by_key(items: list[Any], position: str) -> dict[object, Object]:
    """Index the items in order. A port is known by its protocol too, and a duplicate by its turn."""
    key = KEYS[position]
    turns: collections.Counter[object] = collections.Counter()
    indexed: dict[object, Object] = {}
    for item in items:
        if not isinstance(item, dict) or key not in item:
            raise MissingKey(f"Expected key '{key}' not found in position {position}")
        identity = str(item[key])
        if position.endswith(".ports"):
            identity += f"/{item.get('protocol') or 'TCP'}"
        turns[identity] += 1
        indexed[identity, turns[identity]] = item
    return indexed
