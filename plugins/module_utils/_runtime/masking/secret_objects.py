"""Hides the values of a Kubernetes Secret in diffs and failures, while showing which of them changed."""

from __future__ import annotations

from typing import Any

from ..data import Object, dig
from .credentials import MASK

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def is_secret(document: object) -> bool:
    return dig(document, "kind") == "Secret" and dig(document, "apiVersion") in ("v1", None)


def mask_secret(before: Object, after: Object) -> tuple[Object, Object]:
    """Return masked copies of two versions of a Secret, or of two parts of one. Either may be empty."""
    return _masked(before, after, "before"), _masked(after, before, "after")


def without_secret_values(value: Any) -> Any:
    """Mask the Secrets and tokens at any depth of a failure, which Ansible prints in full without being asked."""
    if isinstance(value, list):
        return [without_secret_values(item) for item in value]
    if not isinstance(value, dict):
        return value
    if is_secret(value):
        value = _masked(value, {}, "")
    elif value.get("kind") == "TokenRequest" and value.get("status"):
        value = {**value, "status": {**value["status"], "token": MASK}}
    # A diff is masked already, and says which side is which.
    return {key: item if key == "diff" else without_secret_values(item) for key, item in value.items()}


def _masked(own: Object, other: Object, side: str) -> Object:
    def mask(*path: str) -> str:
        counterpart = dig(other, *path)
        changed = counterpart is not None and counterpart != dig(own, *path)
        return f"{MASK} ({side})" if changed else MASK

    masked: dict[str, Any] = dict(own)
    for field in ("data", "stringData", "binaryData"):
        if isinstance(own.get(field), dict):
            masked[field] = {key: mask(field, key) for key in own[field]}
        elif own.get(field):
            masked[field] = mask(field)
    if dig(own, "metadata", "annotations", LAST_APPLIED):
        annotations = {**own["metadata"]["annotations"], LAST_APPLIED: mask("metadata", "annotations", LAST_APPLIED)}
        masked["metadata"] = {**own["metadata"], "annotations": annotations}
    return masked
