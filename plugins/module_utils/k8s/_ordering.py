"""Which kinds others depend on."""

from __future__ import annotations

import collections
from collections.abc import Sequence

from .._data import Object, dig

CRD = "CustomResourceDefinition"

# Deleting one of these takes other objects, or stored data, with it.
HOLD_DATA = ("Namespace", f"{CRD}.apiextensions.k8s.io", "PersistentVolume", "PersistentVolumeClaim")

_STAGES = (
    ("Namespace",),
    (CRD,),
    (
        *("PriorityClass", "RuntimeClass", "StorageClass", "ResourceQuota", "LimitRange"),
        *("ServiceAccount", "Role", "ClusterRole"),
    ),
    (
        "RoleBinding",
        "ClusterRoleBinding",
        "Secret",
        "ConfigMap",
        "PersistentVolume",
        "PersistentVolumeClaim",
        "Service",
    ),
    (),  # Every other kind.
    # Until what serves them runs, these would block other writes.
    ("APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
)
_RANKS = {kind.lower(): rank for rank, kinds in enumerate(_STAGES) for kind in kinds}


def rank(document: Object) -> int:
    return _RANKS.get(str(document.get("kind")).lower(), _STAGES.index(()))


def stages(documents: Sequence[Object], deleting: bool = False) -> list[list[int]]:
    """Group the documents' indexes so that no document depends on one of its own group or of a later one."""
    turns: collections.Counter[object] = collections.Counter()
    grouped = collections.defaultdict(list)
    for index, document in enumerate(documents):
        # A second document for the same object waits for the first.
        name, namespace = (dig(document, "metadata", key) for key in ("name", "namespace"))
        identity = str((document.get("kind"), namespace, name)) if name else index
        turns[identity] += 1
        grouped[-rank(document) if deleting else rank(document), turns[identity]].append(index)
    return [grouped[key] for key in sorted(grouped)]
