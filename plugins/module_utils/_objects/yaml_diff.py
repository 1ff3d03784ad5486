"""`diff_format: yaml`: both sides of a diff as the text that `kubectl diff` compares."""

from __future__ import annotations

from collections.abc import Iterable

from .._runtime.data import Object
from .._runtime.masking.secret_objects import LAST_APPLIED, mask_secret
from .hidden_fields import hide_fields
from .input.yaml_io import dump

_NOISE = (
    "status",
    "metadata.managedFields",
    "metadata.resourceVersion",
    "metadata.generation",
    f"metadata.annotations[{LAST_APPLIED}]",
)


def yaml_sides(before: Object, after: Object, hidden_fields: Iterable[str], masked: bool) -> Object:
    """Return `before` and `after` as text. An object that does not exist is the empty text."""
    hidden = (*hidden_fields, *_NOISE)
    before, after = hide_fields(before, hidden), hide_fields(after, hidden)
    if masked:
        before, after = mask_secret(before, after)
    return {"before": _text(before), "after": _text(after)}


def _text(data: Object) -> str:
    return dump(data, for_diff=True) if data else ""
