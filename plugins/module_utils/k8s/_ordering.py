"""Which kinds others depend on."""

from __future__ import annotations

import collections
from collections.abc import Sequence

from .._data import Object, dig

CRD = "CustomResourceDefinition"

# Deleting one of these takes other objects, or stored data, with it.
HOLD_DATA = ("Namespace", f"{CRD}.apiextensions.k8s.io", "PersistentVolume", "PersistentVolumeClaim")

# Each kind with its short names, and with its plural where that is not the kind and an s.
_STAGES = (
    ("Namespace ns",),
    (f"{CRD} crd crds",),
    (
        *("PriorityClass priorityclasses pc", "RuntimeClass runtimeclasses", "StorageClass storageclasses sc"),
        *("ResourceQuota quota", "LimitRange limits", "ServiceAccount sa", "Role", "ClusterRole"),
    ),
    (
        *("RoleBinding", "ClusterRoleBinding", "Secret", "ConfigMap cm"),
        *("PersistentVolume pv", "PersistentVolumeClaim pvc", "Service svc"),
    ),
    (),  # Every other kind.
    # Until what serves them runs, these would block other writes.
    ("APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
)
_RANKS = {entry.split()[0]: rank for rank, entries in enumerate(_STAGES) for entry in entries}
_KINDS = {
    spelling: kind
    for kind, *others in (entry.split() for entries in _STAGES for entry in entries)
    for spelling in (kind, kind.lower(), f"{kind.lower()}s", *others)
}


def built_in_kind(document: Object) -> str | None:
    """Return which of the kinds above the document is. Discovery cannot be asked before the first stage is written."""
    group = str(document.get("apiVersion")).rpartition("/")[0]
    return _KINDS.get(str(document.get("kind"))) if not group or group.endswith(".k8s.io") else None


def rank(document: Object) -> int:
    return _RANKS.get(built_in_kind(document) or "", _STAGES.index(()))


def stages(documents: Sequence[Object], deleting: bool = False) -> list[list[int]]:
    """Group the documents' indexes so that no document depends on one of its own group or of a later one."""
    turns: collections.Counter[object] = collections.Counter()
    grouped = collections.defaultdict(list)
    for index, document in enumerate(documents):
        # A second document for the same object waits for the first.
        name, namespace = (dig(document, "metadata", key) for key in ("name", "namespace"))
        identity = str((built_in_kind(document) or document.get("kind"), namespace, name)) if name else index
        turns[identity] += 1
        grouped[-rank(document) if deleting else rank(document), turns[identity]].append(index)
    return [grouped[key] for key in sorted(grouped)]
