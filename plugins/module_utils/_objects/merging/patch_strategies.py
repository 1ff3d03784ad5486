"""How the fields of built-in kinds are merged. A test compares this table with the server's OpenAPI."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..._runtime.data import Object


@dataclass(frozen=True)
class Strategy:
    """By default, a mapping is merged key by key, and a list is replaced."""

    # The strategies of a mapping's fields, or of the fields of a list's items.
    fields: Mapping[str, Strategy] = field(default_factory=dict)
    # The list is merged item by item, and this field identifies an item.
    merge_key: str | None = None
    # Items may share the merge key if they differ in this field, which has this default.
    second_key: tuple[str, str] | None = None
    # The list holds plain values, and is merged as a set.
    merges_values: bool = False
    # The keys exclude each other, so those that the document lacks are removed, whoever set them.
    retain_keys: bool = False
    # The mapping is replaced whole.
    replaces: bool = False

    def of(self, name: str) -> Strategy:
        return self.fields.get(name, DEFAULT)


DEFAULT = Strategy()


def _mapping(**fields: Strategy) -> Strategy:
    return Strategy(fields)


def _keyed_by(merge_key: str, **fields: Strategy) -> Strategy:
    return Strategy(fields, merge_key)


_BY_NAME = _keyed_by("name")
_PROTOCOL = ("protocol", "TCP")
_METADATA = _mapping(finalizers=Strategy(merges_values=True), ownerReferences=_keyed_by("uid"))
_CONTAINERS = _keyed_by(
    "name",
    env=_BY_NAME,
    ports=Strategy(merge_key="containerPort", second_key=_PROTOCOL),
    volumeDevices=_keyed_by("devicePath"),
    volumeMounts=_keyed_by("mountPath"),
)
_VOLUME = {"ephemeral": _mapping(volumeClaimTemplate=_mapping(metadata=_METADATA))}
_POD_SPEC = _mapping(
    containers=_CONTAINERS,
    ephemeralContainers=_CONTAINERS,
    hostAliases=_keyed_by("ip"),
    imagePullSecrets=_BY_NAME,
    initContainers=_CONTAINERS,
    resourceClaims=Strategy(merge_key="name", retain_keys=True),
    schedulingGates=_BY_NAME,
    topologySpreadConstraints=Strategy(merge_key="topologyKey", second_key=("whenUnsatisfiable", "")),
    volumes=Strategy(_VOLUME, merge_key="name", retain_keys=True),
)
_POD_TEMPLATE = _mapping(metadata=_METADATA, spec=_POD_SPEC)
_WORKLOAD_SPEC = _mapping(template=_POD_TEMPLATE)
_WEBHOOKS = _keyed_by("name", matchConditions=_BY_NAME)

# The top-level fields of each kind, beside metadata. Status is left out, because a write to an object ignores it.
_KINDS: dict[str, dict[str, Strategy]] = {
    "ComponentStatus": {"conditions": _keyed_by("type")},
    "CronJob": {"spec": _mapping(jobTemplate=_mapping(metadata=_METADATA, spec=_WORKLOAD_SPEC))},
    "CSINode": {"spec": _mapping(drivers=_BY_NAME)},
    "DaemonSet": {"spec": _WORKLOAD_SPEC},
    "Deployment": {"spec": _mapping(template=_POD_TEMPLATE, strategy=Strategy(retain_keys=True))},
    "Job": {"spec": _WORKLOAD_SPEC},
    "MutatingAdmissionPolicy": {"spec": _mapping(matchConditions=_BY_NAME)},
    "MutatingWebhookConfiguration": {"webhooks": _WEBHOOKS},
    "Node": {"spec": _mapping(podCIDRs=Strategy(merges_values=True))},
    "Pod": {"spec": _POD_SPEC},
    "PodDisruptionBudget": {"spec": _mapping(selector=Strategy(replaces=True))},
    "PodTemplate": {"template": _POD_TEMPLATE},
    "ReplicaSet": {"spec": _WORKLOAD_SPEC},
    "ReplicationController": {"spec": _WORKLOAD_SPEC},
    "ResourceClaimTemplate": {"spec": _mapping(metadata=_METADATA)},
    "Service": {"spec": _mapping(ports=Strategy(merge_key="port", second_key=_PROTOCOL))},
    "ServiceAccount": {"secrets": _BY_NAME},
    "StatefulSet": {"spec": _WORKLOAD_SPEC},
    "ValidatingAdmissionPolicy": {"spec": _mapping(matchConditions=_BY_NAME, variables=_BY_NAME)},
    "ValidatingWebhookConfiguration": {"webhooks": _WEBHOOKS},
}


def strategy_for(document: Object, custom: bool) -> Strategy:
    """A custom kind has no strategies. If it has a built-in one's name, its keyed lists merge, as on the reference."""
    fields = _KINDS.get(document["kind"], {})
    if custom:
        return merging_only(Strategy(fields))
    return Strategy({"metadata": _METADATA, **fields})


def merging_only(strategy: Strategy) -> Strategy:
    """Leave out the strategies that remove what the document does not mention."""
    fields = {name: merging_only(inner) for name, inner in strategy.fields.items()}
    return replace(strategy, fields=fields, retain_keys=False, replaces=False)
