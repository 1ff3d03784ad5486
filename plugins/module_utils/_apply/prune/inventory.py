"""The record of a prune set: a kubectl ApplySet, with a list of its members. docs/applying.md gives the format."""

from __future__ import annotations

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._cluster.client.ref import Ref
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException

_PREFIX = "applyset.kubernetes.io"
PART_OF = f"{_PREFIX}/part-of"
_ID = f"{_PREFIX}/id"
_TOOLING = f"{_PREFIX}/tooling"
_KINDS = f"{_PREFIX}/contains-group-kinds"
_NAMESPACES = f"{_PREFIX}/additional-namespaces"
_LATEST_RUN = "kubernetes.core/latest-run"
_FORMAT_V1 = "kubernetes.core/v1"
_FORMAT_V2 = "kubernetes.core/v2"

# The server's limits for the values of a Secret, and for the annotations of any object, each less a margin.
_MAX_INVENTORY_BYTES = 2**20 - 2**12
_MAX_ANNOTATION_BYTES = 2**18 - 2**12
_MAX_UNPACKED_BYTES = 2**26
# What a UID adds to the packed inventory at most.
_UID_BYTES = 26
_GZIP = 16 + zlib.MAX_WBITS


class Member(NamedTuple):
    group_kind: str
    # Empty for a cluster-scoped kind.
    namespace: str
    name: str

    @classmethod
    def at(cls, ref: Ref) -> Member:
        return cls(ref.resource.group_kind, ref.namespace or "", ref.name or "")


@dataclass(frozen=True)
class Record:
    # The UID of each member. It is empty from the time that a run announces the member until it reports the write.
    members: Mapping[Member, str] = field(default_factory=dict)
    # The digest of the members that the latest run wants, by which an earlier run notices that it was overtaken.
    latest_run: str = ""


def set_id(parent: Ref) -> str:
    digest = hashlib.sha256(f"{parent.name}.{parent.namespace}.Secret.".encode()).digest()
    return f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"


def run_digest(members: Iterable[Member]) -> str:
    return hashlib.sha256(json.dumps(sorted(set(members))).encode()).hexdigest()[:32]


def latest_run_of(secret: Object | None) -> str | None:
    digest: str | None = dig(secret, "metadata", "annotations", _LATEST_RUN)
    return digest


def is_v1(parent: Ref, secret: Object) -> bool:
    """Refuse a Secret that is not the record of this set, in either format."""
    tooling = dig(secret, "metadata", "annotations", _TOOLING)
    if tooling not in (_FORMAT_V1, _FORMAT_V2) or dig(secret, "metadata", "labels", _ID) != set_id(parent):
        raise CoreException(
            f"prune refuses {parent}: it is not a record of {_FORMAT_V2}, but one of {tooling or 'no tool'}"
        )
    return bool(tooling == _FORMAT_V1)


def v1_scope(secret: Object) -> tuple[list[str], list[str]]:
    """Return the kinds and the further namespaces in which a v1 record has members."""
    annotations = secret["metadata"]["annotations"]
    kinds, namespaces = (annotations.get(key, "").split(",") for key in (_KINDS, _NAMESPACES))
    return list(filter(None, kinds)), list(filter(None, namespaces))


def decode(parent: Ref, secret: Object) -> Record:
    try:
        packed = base64.b64decode(secret["data"]["inventory"])
        rows = json.loads(zlib.decompressobj(_GZIP).decompress(packed, _MAX_UNPACKED_BYTES))
        members = {Member(kind, namespace, name): uid for kind, namespace, name, uid in rows}
    except (KeyError, TypeError, ValueError, zlib.error):
        raise CoreException(
            f"prune refuses {parent}: its inventory is damaged. Delete the Secret to start the set anew."
        ) from None
    return Record(members, latest_run_of(secret) or "")


def encode(parent: Ref, record: Record) -> Object:
    metadata = {"name": parent.name, "labels": {_ID: set_id(parent)}, "annotations": _annotations(parent, record)}
    data = {"inventory": base64.b64encode(_packed(record.members)).decode()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}


def check_size(parent: Ref, members: set[Member]) -> None:
    without_uids = dict.fromkeys(members, "")
    inventory_bytes = len(_packed(without_uids)) + _UID_BYTES * len(members)
    annotation_bytes = sum(map(len, _annotations(parent, Record(without_uids)).values()))
    if inventory_bytes > _MAX_INVENTORY_BYTES or annotation_bytes > _MAX_ANNOTATION_BYTES:
        raise CoreException(
            f"prune cannot record {len(members)} members, those to be pruned included, in {parent}: "
            "a Secret holds at most 1 MiB. Split the application into several sets."
        )


def _annotations(parent: Ref, record: Record) -> dict[str, str]:
    kinds = {member.group_kind for member in record.members}
    namespaces = {member.namespace for member in record.members} - {"", parent.namespace}
    return {
        _TOOLING: _FORMAT_V2,
        _KINDS: ",".join(sorted(kinds)),
        _NAMESPACES: ",".join(sorted(namespaces)),
        _LATEST_RUN: record.latest_run,
    }


def _packed(members: Mapping[Member, str]) -> bytes:
    rows = [[*member, uid] for member, uid in sorted(members.items())]
    packer = zlib.compressobj(wbits=_GZIP)
    return packer.compress(json.dumps(rows, separators=(",", ":")).encode()) + packer.flush()
