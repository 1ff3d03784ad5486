"""A node in the form of the kubernetes package's models, which k8s_taint returns: snake_case keys, unset ones null.

Importing those models takes over a second, so their shape is written out here. A test compares the two.
"""

from __future__ import annotations

import re
from typing import Any

from .._runtime.data import Object


def _model(*plain_fields: str, **nested_models: Object) -> Object:
    """Map each field to its own model, or to None if it holds a plain value."""
    return {**dict.fromkeys(plain_fields), **nested_models}


_CONFIG_SOURCE = _model(configMap=_model("kubeletConfigKey", "name", "namespace", "resourceVersion", "uid"))
_METADATA = _model(
    "annotations",
    "clusterName",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "name",
    "namespace",
    "resourceVersion",
    "selfLink",
    "uid",
    managedFields=_model("apiVersion", "fieldsType", "fieldsV1", "manager", "operation", "subresource", "time"),
    ownerReferences=_model("apiVersion", "blockOwnerDeletion", "controller", "kind", "name", "uid"),
)
_SPEC = _model(
    "externalID",
    "podCIDR",
    "podCIDRs",
    "providerID",
    "unschedulable",
    configSource=_CONFIG_SOURCE,
    podPreemptionPolicy=_model("disableResizePreemption"),
    taints=_model("effect", "key", "timeAdded", "value"),
)
_NODE_INFO = _model(
    "architecture",
    "bootID",
    "containerRuntimeVersion",
    "kernelVersion",
    "kubeProxyVersion",
    "kubeletVersion",
    "machineID",
    "operatingSystem",
    "osImage",
    "runningInUserNamespace",
    "systemUUID",
    swap=_model("capacity"),
)
_STATUS = _model(
    "allocatable",
    "capacity",
    "declaredFeatures",
    "phase",
    "volumesInUse",
    addresses=_model("address", "type"),
    conditions=_model("lastHeartbeatTime", "lastTransitionTime", "message", "reason", "status", "type"),
    config=_model("error", active=_CONFIG_SOURCE, assigned=_CONFIG_SOURCE, lastKnownGood=_CONFIG_SOURCE),
    daemonEndpoints=_model(kubeletEndpoint=_model("Port")),
    features=_model("supplementalGroupsPolicy"),
    images=_model("names", "sizeBytes"),
    nodeInfo=_NODE_INFO,
    runtimeHandlers=_model("name", features=_model("recursiveReadOnlyMounts", "userNamespaces")),
    volumesAttached=_model("devicePath", "name"),
)
_NODE = _model("apiVersion", "kind", metadata=_METADATA, spec=_SPEC, status=_STATUS)

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_TIME_FIELD = re.compile(r"[tT]ime(stamp|Added)?$")


def model_form(value: Any, model: Object = _NODE) -> Any:
    if value is None:
        return None
    if isinstance(value, list):
        return [model_form(item, model) for item in value]
    fields = {}
    for name, nested in model.items():
        snake_case = _WORD_BOUNDARY.sub("_", name).lower()
        fields[snake_case] = model_form(value.get(name), nested) if nested else _plain(name, value.get(name))
    if "pod_cid_rs" in fields:  # The package spells it so up to version 35.
        fields["pod_cidrs"] = fields["pod_cid_rs"]
    return fields


def _plain(name: str, value: Any) -> Any:
    """The models hold times as datetimes, which Ansible prints with an offset."""
    if isinstance(value, str) and _TIME_FIELD.search(name):
        return value.replace("Z", "+00:00")
    return value
