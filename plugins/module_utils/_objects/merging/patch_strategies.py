"""How the fields of built-in kinds are merged. A test compares this table with the server's OpenAPI."""

from __future__ import annotations

import collections
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..._runtime.data import Object, dig
from ..groups import is_custom

Items = dict[Hashable, Any]


class MissingKey(ValueError):
    pass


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
    # The fields of which a valid mapping or item has only one. Validation says so, and not the schema.
    alternatives: tuple[str, ...] = ()
    # No two items may have the same name, although another field is the merge key.
    unique_names: bool = False
    # The name of an item that has none, if there can be only one such item.
    missing_name: str | None = None

    def of(self, name: str) -> Strategy:
        return self.fields.get(name, DEFAULT)

    def is_alternative(self, name: str) -> bool:
        if self.retain_keys and self.merge_key:
            return name != self.merge_key
        return name in self.alternatives


DEFAULT = Strategy()


def _mapping(**fields: Strategy) -> Strategy:
    return Strategy(fields)


def _keyed_by(merge_key: str, **fields: Strategy) -> Strategy:
    return Strategy(fields, merge_key)


_BY_NAME = _keyed_by("name")
_PROTOCOL = ("protocol", "TCP")
_CONTAINER_PORTS = Strategy(merge_key="containerPort", second_key=_PROTOCOL, unique_names=True)
_SERVICE_PORTS = Strategy(merge_key="port", second_key=_PROTOCOL, unique_names=True, missing_name="")
_MOUNTS = Strategy(merge_key="mountPath", alternatives=("subPath", "subPathExpr"))
_DEVICES = Strategy(merge_key="devicePath", unique_names=True)
_SPREAD_CONSTRAINTS = Strategy(merge_key="topologyKey", second_key=("whenUnsatisfiable", ""))
_HOST_ALIASES = _keyed_by("ip")
_OWNERS = _keyed_by("uid")
# An item of any other list is taken to be like the first of these whose key it has.
_USUAL_LISTS = (
    _MOUNTS,
    _DEVICES,
    _BY_NAME,
    _CONTAINER_PORTS,
    _SERVICE_PORTS,
    _SPREAD_CONSTRAINTS,
    _HOST_ALIASES,
    _OWNERS,
)

_METADATA = _mapping(finalizers=Strategy(merges_values=True), ownerReferences=_OWNERS)
_VALUE_FROM = Strategy(alternatives=("configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"))
_HANDLER = Strategy(alternatives=("exec", "grpc", "httpGet", "sleep", "tcpSocket"))
_CONTAINERS = _keyed_by(
    "name",
    env=Strategy({"valueFrom": _VALUE_FROM}, merge_key="name", alternatives=("value", "valueFrom")),
    lifecycle=_mapping(postStart=_HANDLER, preStop=_HANDLER),
    livenessProbe=_HANDLER,
    ports=_CONTAINER_PORTS,
    readinessProbe=_HANDLER,
    startupProbe=_HANDLER,
    volumeDevices=_DEVICES,
    volumeMounts=_MOUNTS,
)
_VOLUME = {"ephemeral": _mapping(volumeClaimTemplate=_mapping(metadata=_METADATA))}
_POD_SPEC = _mapping(
    containers=_CONTAINERS,
    ephemeralContainers=_CONTAINERS,
    hostAliases=_HOST_ALIASES,
    imagePullSecrets=_BY_NAME,
    initContainers=_CONTAINERS,
    resourceClaims=Strategy(merge_key="name", retain_keys=True),
    schedulingGates=_BY_NAME,
    topologySpreadConstraints=_SPREAD_CONSTRAINTS,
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
    "Service": {"spec": _mapping(ports=_SERVICE_PORTS)},
    "ServiceAccount": {"secrets": _BY_NAME},
    "StatefulSet": {"spec": _WORKLOAD_SPEC},
    "ValidatingAdmissionPolicy": {"spec": _mapping(matchConditions=_BY_NAME, variables=_BY_NAME)},
    "ValidatingWebhookConfiguration": {"webhooks": _WEBHOOKS},
}


def strategy_for(document: Object) -> Strategy:
    """A custom kind has no strategies. If it has a built-in one's name, its keyed lists merge as that one's do."""
    fields = _KINDS.get(str(document.get("kind")), {})
    if is_custom(str(document.get("apiVersion"))):
        return merging_only(Strategy(fields))
    return Strategy({"metadata": _METADATA, **fields})


def merging_only(strategy: Strategy) -> Strategy:
    """Leave out the strategies that remove what the document does not mention."""
    fields = {name: merging_only(inner) for name, inner in strategy.fields.items()}
    return replace(strategy, fields=fields, retain_keys=False, replaces=False)


def merge_keys(items: list[Any], strategy: Strategy, position: str = "") -> list[str]:
    if not all(isinstance(item, dict) and strategy.merge_key in item for item in items):
        raise MissingKey(f"Expected key '{strategy.merge_key}' not found in position {position}")
    return [str(item[strategy.merge_key]) for item in items]


def by_key(items: list[Any], strategy: Strategy, unique: Collection[str] = ()) -> Items:
    """Index the items in order. A merge key that is not `unique` is joined by the second key."""
    keys = merge_keys(items, strategy)
    seconds = [None if key in unique else _second_key(item, strategy) for key, item in zip(keys, items)]
    return _with_turns(list(zip(keys, seconds)), items)


def by_usual_key(items: list[Any]) -> Items:
    """Index the items of any list, also of a custom kind. An item without a usual key goes by its position."""

    def identity(index: int, item: Any) -> Hashable:
        strategy = _usual_strategy(item)
        return (strategy.merge_key, str(item[strategy.merge_key]), _second_key(item, strategy)) if strategy else index

    return _with_turns([identity(index, item) for index, item in enumerate(items)], items)


def usual_key(item: Any) -> str | None:
    return (_usual_strategy(item) or DEFAULT).merge_key


def _usual_strategy(item: Any) -> Strategy | None:
    return next((strategy for strategy in _USUAL_LISTS if dig(item, str(strategy.merge_key)) is not None), None)


def _second_key(item: Object, strategy: Strategy) -> str | None:
    if strategy.second_key is None:
        return None
    name, default = strategy.second_key
    return str(item.get(name) or default)


def _with_turns(identities: list[Hashable], items: list[Any]) -> Items:
    """Duplicates are told apart by their turn."""
    turns: collections.Counter[Hashable] = collections.Counter()
    indexed: Items = {}
    for identity, item in zip(identities, items):
        turns[identity] += 1
        indexed[identity, turns[identity]] = item
    return indexed
