"""A node in the form of the kubernetes package's models, which k8s_taint returns: snake_case keys, unset ones null.

Importing those models takes over a second, so their shape is written out here. A test compares the two.
"""

from __future__ import annotations

import re
from typing import Any

from .._data import Object

_CONFIG_SOURCE = {"configMap": "kubeletConfigKey name namespace resourceVersion uid"}

# A string lists plain fields. In a mapping, the key "" lists them, and the other keys have shapes of their own.
_NODE: Object = {
    "": "apiVersion kind",
    "metadata": {
        "": "annotations creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers generateName "
        "generation labels name namespace resourceVersion selfLink uid",
        "managedFields": "apiVersion fieldsType fieldsV1 manager operation subresource time",
        "ownerReferences": "apiVersion blockOwnerDeletion controller kind name uid",
    },
    "spec": {
        "": "externalID podCIDR podCIDRs podPreemptionPolicy providerID unschedulable",
        "configSource": _CONFIG_SOURCE,
        "taints": "effect key timeAdded value",
    },
    "status": {
        "": "allocatable capacity declaredFeatures phase volumesInUse",
        "addresses": "address type",
        "conditions": "lastHeartbeatTime lastTransitionTime message reason status type",
        "config": {"": "error", "active": _CONFIG_SOURCE, "assigned": _CONFIG_SOURCE, "lastKnownGood": _CONFIG_SOURCE},
        "daemonEndpoints": {"kubeletEndpoint": "Port"},
        "features": "supplementalGroupsPolicy",
        "images": "names sizeBytes",
        "nodeInfo": {
            "": "architecture bootID containerRuntimeVersion kernelVersion kubeProxyVersion kubeletVersion machineID "
            "operatingSystem osImage runningInUserNamespace systemUUID",
            "swap": "capacity",
        },
        "runtimeHandlers": {"": "name", "features": "recursiveReadOnlyMounts userNamespaces"},
        "volumesAttached": "devicePath name",
    },
}
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_TIME_FIELD = re.compile(r"[tT]ime(stamp|Added)?$")


def model_form(value: Any, shape: Object | str = _NODE) -> Any:
    if value is None:
        return None
    if isinstance(value, list):
        return [model_form(item, shape) for item in value]
    shape = {"": shape} if isinstance(shape, str) else shape
    fields = {name: _plain(name, value.get(name)) for name in shape.get("", "").split()}
    fields.update({name: model_form(value.get(name), inner) for name, inner in shape.items() if name})
    if "podCIDRs" in fields:  # Spelled pod_cid_rs up to version 35 of the package.
        fields["pod_cidrs"] = fields["podCIDRs"]
    return {_WORD_BOUNDARY.sub("_", name).lower(): field for name, field in fields.items()}


def _plain(name: str, value: Any) -> Any:
    """The models hold times as datetimes, which Ansible prints with an offset."""
    return value.replace("Z", "+00:00") if isinstance(value, str) and _TIME_FIELD.search(name) else value
