"""A record as a Secret: a kubectl ApplySet with a list of its members. docs/sets.md gives the formats."""

from __future__ import annotations

import base64
import hashlib
import json
import zlib
from collections.abc import Collection, Mapping

from ..._cluster.client.ref import Ref
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from .record import Member, Phase, Record, RunId, State

_PREFIX = "applyset.kubernetes.io"
PART_OF = f"{_PREFIX}/part-of"
SET_ID = f"{_PREFIX}/id"
_TOOLING = f"{_PREFIX}/tooling"
_KINDS = f"{_PREFIX}/contains-group-kinds"
_NAMESPACES = f"{_PREFIX}/additional-namespaces"
_LATEST_RUN_OF_V2 = "kubernetes.core/latest-run"
_V1, _V2, _V3 = (f"kubernetes.core/v{number}" for number in (1, 2, 3))

# The server's limits for the values of a Secret, and for the annotations of any object, each less a margin.
_MAX_INVENTORY_BYTES = 2**20 - 2**12
_MAX_ANNOTATION_BYTES = 2**18 - 2**12
_MAX_UNPACKED_BYTES = 2**26
# What a mix of states adds to the packed inventory for each member at most.
_STATE_BYTES = 3
_GZIP = 16 + zlib.MAX_WBITS


def set_id(parent: Ref) -> str:
    digest = hashlib.sha256(f"{parent.name}.{parent.namespace}.Secret.".encode()).digest()
    return f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"


def decode(parent: Ref, secret: Object) -> Record:
    """Read any format. Refuse a Secret that is not the record of this set."""
    tooling = dig(secret, "metadata", "annotations", _TOOLING)
    if tooling not in (_V1, _V2, _V3) or dig(secret, "metadata", "labels", SET_ID) != set_id(parent):
        raise CoreException(f"prune refuses {parent}: it is not a record of {_V3}, but one of {tooling or 'no tool'}")
    if tooling == _V1:
        return _decode_v1(parent, secret["metadata"]["annotations"])
    try:
        packed = base64.b64decode(secret["data"]["inventory"])
        rows = json.loads(zlib.decompressobj(_GZIP).decompress(packed, _MAX_UNPACKED_BYTES))
        if tooling == _V2:
            return Record({Member(*place): State.WRITTEN if uid else State.ANNOUNCED for *place, uid in rows})
        run = json.loads(base64.b64decode(secret["data"]["run"]))
        return Record(
            {Member(*place): State(state) for *place, state in rows},
            RunId(int(run["number"]), run["input"]),
            Phase(run["phase"]),
            int(run["lateWritesUntil"]),
        )
    except (KeyError, TypeError, ValueError, zlib.error):
        raise CoreException(
            f"prune refuses {parent}: its inventory is damaged. Delete the Secret to start the set anew."
        ) from None


def _decode_v1(parent: Ref, annotations: Object) -> Record:
    kinds, namespaces = (set(annotations.get(key, "").split(",")) - {""} for key in (_KINDS, _NAMESPACES))
    namespaces.add(parent.namespace)
    return Record({Member(kind, namespace, ""): State.ANNOUNCED for kind in kinds for namespace in namespaces})


def encode(parent: Ref, record: Record) -> Object:
    metadata = {
        "name": parent.name,
        "labels": {SET_ID: set_id(parent)},
        "annotations": _annotations(parent, record.members),
    }
    run = {
        "number": record.run.number,
        "input": record.run.input_digest,
        "phase": record.phase.value,
        "lateWritesUntil": record.late_writes_until,
    }
    data = {"inventory": _packed(record.members), "run": json.dumps(run).encode()}
    encoded = {key: base64.b64encode(value).decode() for key, value in data.items()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": encoded}


def encode_patch(parent: Ref, record: Record) -> Object:
    """Return a merge patch that turns a record of any format into this one."""
    patch = encode(parent, record)
    patch["metadata"]["annotations"][_LATEST_RUN_OF_V2] = None
    return patch


def check_size(parent: Ref, members: Collection[Member]) -> None:
    inventory_bytes = len(_packed(dict.fromkeys(members, State.ANNOUNCED))) + _STATE_BYTES * len(members)
    annotation_bytes = sum(map(len, _annotations(parent, members).values()))
    if inventory_bytes > _MAX_INVENTORY_BYTES or annotation_bytes > _MAX_ANNOTATION_BYTES:
        raise CoreException(
            f"prune cannot record {len(members)} members, those to be pruned included, in {parent}: "
            "a Secret holds at most 1 MiB. Split the application into several sets."
        )


def _annotations(parent: Ref, members: Collection[Member]) -> dict[str, str]:
    kinds = {member.group_kind for member in members}
    namespaces = {member.namespace for member in members} - {"", parent.namespace}
    return {_TOOLING: _V3, _KINDS: ",".join(sorted(kinds)), _NAMESPACES: ",".join(sorted(namespaces))}


def _packed(members: Mapping[Member, State]) -> bytes:
    rows = [[*member, members[member].value] for member in sorted(members)]
    packer = zlib.compressobj(wbits=_GZIP)
    return packer.compress(json.dumps(rows, separators=(",", ":")).encode()) + packer.flush()
