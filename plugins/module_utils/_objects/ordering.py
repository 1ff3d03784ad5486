"""Which kinds others depend on, and which objects hold data."""

from __future__ import annotations

import collections
import enum
from collections.abc import Sequence

from .._runtime.data import Object, dig

CRD = "CustomResourceDefinition"

_DATA_AT_STAKE = {
    "Namespace": "everything in it would be deleted with it",
    f"{CRD}.apiextensions.k8s.io": "all objects of its kind would be deleted with it",
    "PersistentVolume": "its data could be deleted with it",
    "PersistentVolumeClaim": "its data could be deleted with it",
}


class Stage(enum.IntEnum):
    """The order in which the documents of an application are written."""

    NAMESPACES = 0
    DEFINITIONS = 1
    POLICIES_AND_ACCOUNTS = 2
    CONFIGURATION = 3
    OTHER = 4
    # Until what serves them runs, these would block other writes.
    EXTENSIONS = 5


_STAGES = {
    "Namespace": Stage.NAMESPACES,
    CRD: Stage.DEFINITIONS,
    "PriorityClass": Stage.POLICIES_AND_ACCOUNTS,
    "RuntimeClass": Stage.POLICIES_AND_ACCOUNTS,
    "StorageClass": Stage.POLICIES_AND_ACCOUNTS,
    "ResourceQuota": Stage.POLICIES_AND_ACCOUNTS,
    "LimitRange": Stage.POLICIES_AND_ACCOUNTS,
    "ServiceAccount": Stage.POLICIES_AND_ACCOUNTS,
    "Role": Stage.POLICIES_AND_ACCOUNTS,
    "ClusterRole": Stage.POLICIES_AND_ACCOUNTS,
    "RoleBinding": Stage.CONFIGURATION,
    "ClusterRoleBinding": Stage.CONFIGURATION,
    "Secret": Stage.CONFIGURATION,
    "ConfigMap": Stage.CONFIGURATION,
    "PersistentVolume": Stage.CONFIGURATION,
    "PersistentVolumeClaim": Stage.CONFIGURATION,
    "Service": Stage.CONFIGURATION,
    "APIService": Stage.EXTENSIONS,
    "MutatingWebhookConfiguration": Stage.EXTENSIONS,
    "ValidatingWebhookConfiguration": Stage.EXTENSIONS,
}
_SHORT_NAMES_AND_IRREGULAR_PLURALS = {
    "ns": "Namespace",
    "crd": CRD,
    "crds": CRD,
    "pc": "PriorityClass",
    "priorityclasses": "PriorityClass",
    "runtimeclasses": "RuntimeClass",
    "sc": "StorageClass",
    "storageclasses": "StorageClass",
    "quota": "ResourceQuota",
    "limits": "LimitRange",
    "sa": "ServiceAccount",
    "cm": "ConfigMap",
    "pv": "PersistentVolume",
    "pvc": "PersistentVolumeClaim",
    "svc": "Service",
}
_KINDS_BY_SPELLING = {
    **{spelling: kind for kind in _STAGES for spelling in (kind, kind.lower(), f"{kind.lower()}s")},
    **_SHORT_NAMES_AND_IRREGULAR_PLURALS,
}


def built_in_kind(document: Object) -> str | None:
    """Return which of the kinds above the document is. Discovery cannot be asked before the first stage is written."""
    group = str(document.get("apiVersion")).rpartition("/")[0]
    if group and not group.endswith(".k8s.io"):
        return None
    return _KINDS_BY_SPELLING.get(str(document.get("kind")))


def stage_of(document: Object) -> Stage:
    return _STAGES.get(built_in_kind(document) or "", Stage.OTHER)


def stages(documents: Sequence[Object], deleting: bool = False) -> list[list[int]]:
    """Group the documents' indexes so that no document depends on one of its own group or of a later one."""
    occurrences: collections.Counter[object] = collections.Counter()
    groups = collections.defaultdict(list)
    for index, document in enumerate(documents):
        # A second document for the same object waits for the first.
        name, namespace = dig(document, "metadata", "name"), dig(document, "metadata", "namespace")
        identity = str((built_in_kind(document) or document.get("kind"), namespace, name)) if name else index
        occurrences[identity] += 1
        stage = stage_of(document)
        groups[-stage if deleting else stage, occurrences[identity]].append(index)
    return [groups[key] for key in sorted(groups)]


def data_at_stake(group_kind: str, live: Object) -> str | None:
    """Say what deleting the object would take along. Neither prune nor recreate deletes such an object."""
    if dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
        return "its retention policy would delete its claims with it"
    return _DATA_AT_STAKE.get(group_kind)
