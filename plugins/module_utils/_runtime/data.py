"""Small operations on JSON data."""

from __future__ import annotations

import re
from typing import Any

Object = dict[str, Any]

_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def dig(data: object, *keys: str) -> Any:
    """Return the nested value, or None where a step is missing or not a mapping."""
    for key in keys:
        if not isinstance(data, dict):
            return None
        data = data.get(key)
    return data


def dig_list(data: object, *keys: str) -> list[Any]:
    """For a document that the server has not validated yet, where anything but a list counts as an empty one."""
    found = dig(data, *keys)
    return found if isinstance(found, list) else []


def same(left: object, right: object) -> bool:
    """Compare as JSON does: unlike in Python, `true` is not `1`."""
    return left == right and _booleans_agree(left, right)


def _booleans_agree(left: Any, right: Any) -> bool:
    if left is right:
        return True
    if isinstance(left, dict):
        return all(_booleans_agree(value, right[key]) for key, value in left.items() if not isinstance(value, str))
    if isinstance(left, list):
        return all(map(_booleans_agree, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


def deep_merge(base: Object, overlay: Object) -> Object:
    """Return `base` with `overlay` laid over it. Mappings merge; anything else is replaced."""
    merged = dict(base)
    for key, value in overlay.items():
        both_mappings = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = deep_merge(merged[key], value) if both_mappings else value
    return merged


def without_none(data: Object) -> Object:
    return {key: value for key, value in data.items() if value is not None}


def whole_if_possible(text: str) -> float:
    """Read a decimal number. Go writes `2.0` into JSON as `2`, and the server takes only that for an integer."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def safe_as_yaml(json_text: str) -> str:
    """Escape what a YAML parser refuses or takes for a line break. Helm and server-side apply read JSON with one.

    The text must not be ASCII-escaped already: YAML has no surrogate pairs.
    """
    return _UNSAFE_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def as_text(value: Any) -> str:
    """Other collections pass on the dates that their own YAML loaders make."""
    if hasattr(value, "isoformat"):
        return str(value.isoformat())
    raise TypeError(f"it holds a {type(value).__name__}")
