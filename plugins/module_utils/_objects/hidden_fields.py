"""The `hidden_fields` option."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from .._runtime.data import Object

_STEP = re.compile(r"\[([^\]]*)\]|([^.\[]+)")
_GONE = object()


def hide_fields(definition: Object, hidden_fields: Iterable[str] | None) -> Object:
    """Return the object without these paths, and without the maps and lists that this leaves empty."""
    paths = [[bracketed or plain for bracketed, plain in _STEP.findall(path)] for path in hidden_fields or ()]
    remains = _without(definition, [path for path in paths if path])
    return {} if remains is _GONE else remains


def _without(value: Any, paths: list[list[str]]) -> Any:
    if not paths:
        return value
    if [] in paths:
        return _GONE
    if not isinstance(value, (dict, list)):
        return value
    children = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {}
    for key, child in children:
        remains = _without(child, [path[1:] for path in paths if path[0] == str(key)])
        if remains is not _GONE:
            kept[key] = remains
    if not kept:
        return _GONE
    return kept if isinstance(value, dict) else list(kept.values())
