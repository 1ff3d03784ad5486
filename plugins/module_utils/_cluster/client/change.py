"""What a write did. Results, diffs and `changed` are derived from these values."""

from __future__ import annotations

from dataclasses import dataclass

from ..._runtime.data import Object
from .ref import Ref


@dataclass(frozen=True)
class Change:
    """In check mode, it is what the write would have done."""

    ref: Ref
    # As in the result of the k8s module: create, update, replace, apply, recreate or delete.
    method: str
    # Empty if the object is new.
    before: Object
    # The server's answer. To a deletion, that is a Status or the object as it terminates.
    after: Object
